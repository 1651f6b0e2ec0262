"""A case with every expression worked out and every override applied. Plain data, with no arrays."""

from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field

from isatool.base.registry import Api
from isatool.case.build_options import BuildOptions
from isatool.case.value_types import Address, ElementType, Filter, bits_of
from isatool.results.finding import SideName

if TYPE_CHECKING:
    from isatool.case.document import Document

Number = int | float


class RandomFill(Struct, frozen=True):
    seed: int
    low: Number
    high: Number
    wide: bool = False
    """Half of the values are divided by a random power of two, so that small ones are common too."""


class FileFill(Struct, frozen=True):
    path: Path


class ExpressionFill(Struct, frozen=True):
    text: str


Fill = RandomFill | FileFill | ExpressionFill


class ImageFormat(Struct, frozen=True):
    channels: int
    type: ElementType
    normalized: bool


class Array(Struct, kw_only=True, frozen=True):
    """A buffer, or a 2D image when `image` is set."""

    type: ElementType
    shape: tuple[int, ...]
    fill: Fill | None
    """With no fill, the array starts as poison."""
    output: bool = False
    scratch: bool = False
    expect: str | None = None
    rtol: float | None = None
    atol: float | None = None
    image: ImageFormat | None = None
    sampled_by: str | None = None

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * bits_of(self.type) // 8


class Scalar(Struct, frozen=True):
    values: tuple[Number, ...]
    """A vector has several."""
    type: ElementType | None = None


class LocalMemory(Struct, frozen=True):
    nbytes: int


class Sampler(Struct, frozen=True):
    filter: Filter = "nearest"
    address: Address = "edge"
    normalized: bool = True


Argument = Array | Scalar | LocalMemory | Sampler
Choice = str | Scalar | tuple[str, ...]
"""What a parameter takes: an argument by its name, a value, or an argument for each of its descriptors."""


class Edit(Struct, frozen=True):
    """Replaces one line of a source, without touching its file."""

    line: int
    before: str
    after: str


class Launch(Struct, kw_only=True, frozen=True):
    source: Path
    options: BuildOptions
    size: tuple[int, ...]
    in_groups: bool
    """True if `size` counts workgroups and not work-items."""
    group_size: tuple[int, ...] | None
    arguments: dict[str, Choice]
    """The keys are the kernel's parameter names."""
    edits: tuple[Edit, ...] = ()

    def work_items(self, workgroup_lanes: int) -> int:
        """`workgroup_lanes` is the kernel's own workgroup size, used where the launch names none."""
        return prod(self.size) * (prod(self.group_size or [workgroup_lanes]) if self.in_groups else 1)


class Side(Struct, kw_only=True, frozen=True):
    """`source`, `options` and `edits` are those of the launch whose ISA is compared."""

    source: Path
    api: Api
    options: BuildOptions
    edits: tuple[Edit, ...] = ()
    toolchain: str | None = None
    parameters: dict[str, Number] = field(default_factory=dict)
    flops: float | None = None
    traffic_bytes: float | None = None
    launches: tuple[Launch, ...] = ()
    listed: int = 0
    """The index of the launch whose ISA is compared."""
    arguments: dict[str, Argument] = field(default_factory=dict)

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: argument for name, argument in self.arguments.items() if isinstance(argument, Array)}


class Case(Struct, kw_only=True, frozen=True):
    name: str
    path: Path
    description: str
    target: str | None
    parameters: dict[str, Number]
    left: Side | None
    right: Side | None
    document: "Document"
    overrides: BuildOptions
    """The options from the command line."""
    confined: bool
    """True for an untrusted case. It reads only its own folder, and must not run on the host's CPU."""
    on_cpu: "Case | None" = None
    """The same case with its `cpu_parameters`, if it has any."""

    @property
    def sides(self) -> dict[SideName, Side]:
        both: dict[SideName, Side | None] = {"left": self.left, "right": self.right}
        return {name: side for name, side in both.items() if side is not None}

    @property
    def runnable(self) -> bool:
        return all(side.launches for side in self.sides.values())
