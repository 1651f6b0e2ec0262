"""The baseline file. Its format is frozen: a later isatool reads what an earlier one wrote.

So it has types of its own, which do not follow the rows' when those change.
"""

import os
import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.text_file import decode_text
from isatool.base.whole_file import write_whole
from isatool.case.build_options import BuildOptions
from isatool.results.limits import Limits
from isatool.results.part import Trips
from isatool.results.row import Row
from isatool.workflows.check.layout import baseline_text
from isatool.workflows.inputs import unescaped

FORMAT = 1
_MOST_BYTES = 64 << 20

_Amount = Annotated[float, Meta(ge=1e-12, le=1e12)]
_Cycles = Annotated[float, Meta(ge=0, le=1e12)]
_Count = Annotated[int, Meta(ge=1, le=2**32)]


class _Table(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class SavedBuild(_Table, kw_only=True):
    """What was checked, so that the file alone repeats it. Paths are relative to the file."""

    kernels: list[str]
    targets: list[str] = field(default_factory=list)
    toolchains: list[str] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    include_dirs: list[str] = field(default_factory=list)
    entry: str | None = None
    spec: dict[str, str] = field(default_factory=dict)
    simd: int | None = None
    robust: bool = False
    cl_options: str = ""

    def options(self, folder: Path) -> BuildOptions:
        return BuildOptions(
            defines=self.defines,
            include_dirs=tuple((folder / unescaped(each)).resolve() for each in self.include_dirs),
            entry=self.entry,
            spec=self.spec,
            simd=self.simd,
            robust=self.robust,
            cl_options=self.cl_options,
        )


class _Reported(_Table, kw_only=True):
    scheduler: str | None = None
    schedulers_passed_over: list[str] | None = None
    cycles: int | None = None
    spills: int | None = None
    fills: int | None = None
    spill_bytes: int | None = None


class _Counted(_Table, kw_only=True):
    instructions: int | None = None
    sends: int | None = None
    loops: int | None = None
    hot_loop: int | None = None
    hot_loop_depth: int | None = None
    work: dict[str, _Amount] | None = None
    work_items: Annotated[int, Meta(ge=1)] | None = None


class _Part(_Table, kw_only=True):
    depth: int
    passes: _Count
    trips: Trips
    step: _Count | None = None
    stride: str = ""
    bound: str = ""
    bound_inputs: str = ""
    resumes: bool = False
    immediates: int = 0
    work: dict[str, _Amount]
    cycles_per_lane: tuple[_Cycles, _Cycles, _Cycles]
    memory: _Cycles = 0


class _Estimated(_Table, kw_only=True):
    cycles_per_lane: tuple[_Amount, _Amount, _Amount] | None = None
    max_live_registers: int | None = None
    parts: list[_Part] | None = None

    def __post_init__(self) -> None:
        depths = [part.depth for part in self.parts or ()]
        if any(depths[:1]) or not all(0 < depth <= before + 1 for before, depth in pairwise(depths)):
            raise ValueError("The depths of the parts are not those of nested loops")


class _Measured(_Table, kw_only=True):
    device: str
    seconds: _Amount


class SavedKernel(_Table, kw_only=True):
    source: str
    entry: str | None = None
    target: str
    toolchain: str
    version: str
    generation: str | None = None
    simd_width: int | None = None
    code: str
    findings: list[str]
    reported: _Reported
    counted: _Counted
    estimated: _Estimated
    measured: _Measured | None = None

    @classmethod
    def of(cls, row: Row, source: str) -> "SavedKernel":
        return msgspec.convert(replace(row, source=source), cls, from_attributes=True)

    def row(self) -> Row:
        table = msgspec.to_builtins(self) | {"status": "ok"}
        if self.measured:
            table["measured"] |= {"seconds_ci": None, "gflops": None, "matches_listing": False}
        return msgspec.convert(table, Row)


class Baseline(_Table, kw_only=True):
    format: int
    isatool: str
    """The version that wrote it, whose model gave the estimates."""
    build: SavedBuild
    limits: Limits = Limits()
    kernel: list[SavedKernel]


def read_baseline(file: Path) -> Baseline:
    if not file.is_file():
        raise InputError(f"There is no baseline {file}. `isatool check KERNELS --save {file}` writes one.")
    if file.stat().st_size > _MOST_BYTES:
        raise InputError(f"{file} is larger than {_MOST_BYTES >> 20} MiB, which is the limit.")
    try:
        table = tomllib.loads(decode_text(file.read_bytes(), "strict"))
        if isinstance(table.get("format"), int) and table["format"] != FORMAT:
            raise InputError(
                f"{file} has format {table['format']}, and this isatool reads {FORMAT}. Upgrade it."
            )
        return msgspec.convert(table, Baseline)
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{file} is damaged, or is not a baseline: {error}.") from None


def write_baseline(file: Path, baseline: Baseline, *, overwrite: bool) -> None:
    """It appears whole or not at all."""
    if not overwrite:
        require_new(file)
    old = decode_text(file.read_bytes()) if overwrite else None
    write_whole(file, baseline_text(msgspec.to_builtins(baseline), old))


def require_new(file: Path) -> None:
    if os.path.lexists(file):
        raise InputError(f"{file} exists. To replace its figures, use --baseline {file} --update.")
