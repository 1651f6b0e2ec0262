"""All that a worker needs in order to make a compute pipeline."""

from msgspec import Struct

from isatool.case.interface import KernelInterface


class Shader(Struct, kw_only=True, frozen=True):
    name: str
    """Names the source in messages."""
    spirv: bytes
    interface: KernelInterface
    simd: int | None = None
    """The required subgroup size."""
    robust: bool = False
    features: tuple[str, ...] = ()
    warnings: str = ""
    """The warnings of shaderc, or of spirv-val for a SPIR-V file."""
