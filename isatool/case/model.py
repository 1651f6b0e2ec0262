"""A case with every expression worked out and every override applied. Plain data, with no arrays."""

from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field

from isatool.base.registry import KERNEL_APIS, Api
from isatool.case.build_options import BuildOptions
from isatool.case.value_types import Address, ElementType, Filter, bits_of
from isatool.results.execution import RecordedFrom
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


class DataFile(Struct, frozen=True):
    """A .npy file, or a .bin file of raw bytes."""

    path: Path


class ExpressionFill(Struct, frozen=True):
    text: str


class View(Struct, frozen=True):
    """The array is a part of another buffer's memory, and so starts with what that holds."""

    parent: str
    offset: int


Fill = RandomFill | DataFile | ExpressionFill | View


class DeviceAddress(Struct, frozen=True):
    buffer: str
    offset: int = 0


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
    expect: str | DataFile | None = None
    rtol: float | None = None
    atol: float | None = None
    image: ImageFormat | None = None
    sampled_by: str | None = None
    addresses: tuple[tuple[int, DeviceAddress], ...] = ()
    """Each replaces the 8 bytes of the fill at its offset."""

    @property
    def view(self) -> View | None:
        return self.fill if isinstance(self.fill, View) else None

    @property
    def span(self) -> slice:
        """Returns where its bytes lie in its allocation."""
        start = self.view.offset if self.view else 0
        return slice(start, start + self.nbytes)

    @property
    def files(self) -> list[Path]:
        return [each.path for each in (self.fill, self.expect) if isinstance(each, DataFile)]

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


class Bytes(Struct, frozen=True):
    """A value that is passed as it is, whatever its type."""

    data: bytes


class LocalMemory(Struct, frozen=True):
    nbytes: int


class Sampler(Struct, frozen=True):
    filter: Filter = "nearest"
    address: Address = "edge"
    normalized: bool = True


Argument = Array | Scalar | Bytes | DeviceAddress | LocalMemory | Sampler
Choice = str | Scalar | tuple[str, ...]
"""What a parameter takes: an argument by its name, a value, or an argument for each of its descriptors."""


class EditedFile(Struct, frozen=True):
    """Stands in for a source, a module or an included file, without touching it."""

    path: Path
    """It is `located`."""
    content: bytes


class Launch(Struct, kw_only=True, frozen=True):
    source: Path
    options: BuildOptions
    size: tuple[int, ...]
    in_groups: bool
    """True if `size` counts workgroups and not work-items."""
    group_size: tuple[int, ...] | None
    arguments: dict[str, Choice]
    """The keys are the kernel's parameter names."""
    edits: tuple[EditedFile, ...] = ()

    def work_items(self, workgroup_lanes: int) -> int:
        """`workgroup_lanes` is the kernel's own workgroup size, used where the launch names none."""
        return prod(self.size) * (prod(self.group_size or [workgroup_lanes]) if self.in_groups else 1)


class Side(Struct, kw_only=True, frozen=True):
    """`source`, `options` and `edits` are those of the launch whose ISA is compared."""

    source: Path
    api: Api
    options: BuildOptions
    edits: tuple[EditedFile, ...] = ()
    toolchain: str | None = None
    parameters: dict[str, Number] = field(default_factory=dict)
    flops: float | None = None
    traffic_bytes: float | None = None
    launches: tuple[Launch, ...] = ()
    listed: int = 0
    """The index of the launch whose ISA is compared."""
    arguments: dict[str, Argument] = field(default_factory=dict)
    recording: RecordedFrom | None = None
    binds_by_place: bool = False
    """True from format 2 on, where names such as `set0_binding1` and `offset4` say where an argument goes."""

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: argument for name, argument in self.arguments.items() if isinstance(argument, Array)}

    @property
    def holds_recorded_data(self) -> bool:
        """True if it has files of a program's own data, which may be private."""
        return self.recording is not None and any(array.files for array in self.arrays.values())

    def views_of(self, parent: str) -> dict[str, Array]:
        return {name: each for name, each in self.arrays.items() if each.view and each.view.parent == parent}

    def allocation_of(self, name: str) -> str:
        """Returns a view's parent, and any other array itself."""
        view = self.arrays[name].view
        return view.parent if view else name

    def overlapping(self, name: str) -> list[str]:
        """Returns the other arrays that share some of its bytes."""
        arrays, parent = self.arrays, self.allocation_of(name)
        own, others = arrays[name].span, {parent: arrays[parent], **self.views_of(parent)}
        return [
            other
            for other, array in others.items()
            if other != name and array.span.start < own.stop and own.start < array.span.stop
        ]


class Case(Struct, kw_only=True, frozen=True):
    name: str
    path: Path
    description: str
    target: str | None
    parameters: dict[str, Number]
    """Those of independent sides are named as `-D` takes them: `left:N`."""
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
    def apis(self) -> list[Api]:
        return [api for api in KERNEL_APIS if any(side.api == api for side in self.sides.values())]

    @property
    def independent(self) -> bool:
        """True if the sides are two cases, so that equal names in them mean nothing."""
        return self.document.independent

    @property
    def recording(self) -> RecordedFrom | None:
        """Returns the first side's that has one."""
        return next((side.recording for side in self.sides.values() if side.recording), None)

    @property
    def holds_recorded_data(self) -> bool:
        return any(side.holds_recorded_data for side in self.sides.values())

    @property
    def runnable(self) -> bool:
        return all(side.launches for side in self.sides.values())
