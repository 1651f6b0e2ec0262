"""OpenCL's names for what a case asks for, without their prefixes: pyopencl and C each have their own."""

from isatool.case.model import ImageFormat
from isatool.case.value_types import Address, bits_of

ADDRESSING: dict[Address, str] = {
    "edge": "CLAMP_TO_EDGE",
    "border": "CLAMP",
    "repeat": "REPEAT",
    "mirror": "MIRRORED_REPEAT",
}
_FLOATS = {"float32": "FLOAT", "float16": "HALF_FLOAT"}


def image_format(image: ImageFormat) -> tuple[str, str]:
    """Returns the channel order and the channel type."""
    family = "UNORM" if image.normalized else "UNSIGNED" if image.type.startswith("u") else "SIGNED"
    return "RGBA"[: image.channels], _FLOATS.get(image.type, f"{family}_INT{bits_of(image.type)}")
