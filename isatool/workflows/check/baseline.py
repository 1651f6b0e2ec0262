"""The baseline file. Its format is frozen: a later isatool reads what an earlier one wrote."""

import os
import tomllib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from isatool.base.errors import InputError
from isatool.base.text_file import decode_text
from isatool.base.whole_file import write_whole
from isatool.case.build_options import BuildOptions
from isatool.results.limits import Limits
from isatool.results.metrics import COST, ROW_METRICS
from isatool.results.program import Reported
from isatool.results.row import Counts, Estimates, Measured, Row
from isatool.workflows.check.layout import baseline_text
from isatool.workflows.quoting import unescaped

FORMAT = 1
_MOST_BYTES = 64 << 20

# A kernel's table always has these. It has another figure only if a limit names that, so that an older
# isatool can read every baseline whose limits it knows, unless a kernel of it was emulated.
_ALWAYS_SAVED = {
    "reported": ("scheduler", "schedulers_passed_over", "cycles", "spills", "fills", "spill_bytes"),
    "counted": ("instructions", "sends", "loops", "hot_loop", "hot_loop_depth", "work", "work_items"),
    "estimated": ("cycles_per_lane", "max_live_registers", "model", "parts", "launch"),
    "measured": ("device", "seconds"),
}


class SavedBuild(Struct, kw_only=True, omit_defaults=True):
    """What was checked, so that the file alone can repeat the check. Paths are relative to the file."""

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


class SavedKernel(Struct, kw_only=True, omit_defaults=True):
    source: str
    entry: str | None = None
    target: str
    toolchain: str
    version: str
    generation: str | None = None
    simd_width: int | None = None
    code: str
    findings: list[str]
    reported: Reported
    counted: Counts
    estimated: Estimates
    measured: Measured | None = None

    def __post_init__(self) -> None:
        """Rejects values that no program has, since ratios divide by them."""
        parts = self.estimated.parts or []
        depths = [part.depth for part in parts]
        if any(depths[:1]) or not all(0 < depth <= before + 1 for before, depth in pairwise(depths)):
            raise ValueError("The depths of the parts are not those of nested loops")
        amounts = [self.counted.work_items, self.measured.seconds if self.measured else None]
        amounts += [*(self.counted.work or {}).values(), *(self.estimated.cycles_per_lane or ())]
        amounts += [each for part in parts for each in (part.passes, part.step, *part.work.values())]
        amounts += [each for part in parts for each in (*part.cycles_per_lane, part.memory) if each]
        if launch := self.estimated.launch:
            totals = (*launch.cycles, *launch.work.values(), *filter(None, [launch.memory]))
            amounts += [launch.lanes, *(each / max(launch.lanes, 1) for each in totals)]
        if wrong := [each for each in amounts if each is not None and not 1e-12 <= each <= 1e12]:
            raise ValueError(f"{wrong[0]} is out of range for a count, a time or a number of cycles")

    @classmethod
    def of(cls, row: Row, source: str) -> "SavedKernel":
        return msgspec.convert(replace(row, source=source), cls, from_attributes=True)

    def row(self) -> Row:
        return Row(**asdict(self), status="ok")


class Baseline(Struct, kw_only=True, omit_defaults=True):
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
        baseline = msgspec.convert(table, Baseline)
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{file} is damaged, or is not a baseline: {error}.") from None
    if unknown := next(_unknown_keys(table, baseline), None):
        raise InputError(f"{file} is damaged, or is not a baseline: it has the unknown key `{unknown}`.")
    return baseline


def _unknown_keys(written: Any, read: object) -> Iterator[str]:
    """The structs of results ignore unknown keys, but here a mistyped key would switch a check off."""
    if isinstance(read, list):
        for pair in zip(written, read, strict=True):
            yield from _unknown_keys(*pair)
    elif isinstance(read, Struct):
        for key, value in written.items():
            yield from _unknown_keys(value, getattr(read, key)) if key in read.__struct_fields__ else [key]


def write_baseline(file: Path, baseline: Baseline, *, overwrite: bool) -> None:
    """The file is written whole or not at all."""
    if not overwrite:
        require_new(file)
    old = decode_text(file.read_bytes()) if overwrite else None
    limited = [ROW_METRICS[name].path.partition(".") for name in baseline.limits.most if name != COST.key]
    table = msgspec.to_builtins(baseline)
    for kernel in table["kernel"]:
        for origin in _ALWAYS_SAVED.keys() & kernel:
            names = [*_ALWAYS_SAVED[origin], *(name for group, _, name in limited if group == origin)]
            kernel[origin] = {
                name: kernel[origin][name] for name in names if kernel[origin][name] is not None
            }
        # Line numbers would change with every edit.
        for part in kernel["estimated"].get("parts", ()):
            part.pop("lines", None)
    write_whole(file, baseline_text(table, old))


def require_new(file: Path) -> None:
    if os.path.lexists(file):
        raise InputError(f"{file} exists. To replace its figures, use --baseline {file} --update.")
