"""The rows of a folder, in order. Each program stays packed unless the caller asks for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from isatool.base.progress import progress
from isatool.engine.rows import DetailedRow, row_of_analysis
from isatool.isa.files import ListingFile
from isatool.report.prose.program import worded_program
from isatool.report.prose.ratios import worded_row
from isatool.results.inspection import FolderInspection, FolderSummary, KernelRow
from isatool.toolchain.compile_cache import cached
from isatool.workflows.inspect.listings import InputFile
from isatool.workflows.inspect.request import Request
from isatool.workflows.quoting import escaped, path_argument


class Kernel(NamedTuple):
    row: KernelRow
    built: DetailedRow | None = None
    file: str | None = None
    """The listing or the source, for the program's `file`."""


@dataclass
class Ranking:
    kernels: list[Kernel]
    summary: FolderSummary

    def __post_init__(self) -> None:
        order = _by_time if self.summary.ranked_by == "recorded-time" else _by_findings
        self.kernels.sort(key=lambda kernel: order(kernel.row))
        for index, kernel in enumerate(each for each in self.kernels if each.built):
            kernel.row.program = index

    def without_programs(self) -> FolderInspection:
        return FolderInspection(
            programs=[], rows=[kernel.row for kernel in self.kernels], summary=self.summary
        )

    def with_programs(self) -> FolderInspection:
        programs = []
        for row, built, file in self.kernels:
            if built:
                program = worded_program(built.program())
                programs.append(replace(program, file=file, name=row.label if row.recorded else program.name))
        return replace(self.without_programs(), programs=programs)


def kernel_of(built: DetailedRow, file: str, **fields: Any) -> Kernel:
    """`fields` are those of the row that the build does not tell."""
    row = KernelRow(**asdict(worded_row(built.row)) | fields)
    if not row.compiled:
        return Kernel(row)
    row.finding_cost = next((finding.cost for finding in built.program().findings), None)
    return Kernel(row, built, file)


def rank_listings(folder: Path, files: Iterable[ListingFile], request: Request, notes: list[str]) -> Ranking:
    """Only one file's instructions are in memory at a time."""
    kernels = []
    with progress().step("Analysing"):
        for file in files:
            name = escaped(Path(file.name).relative_to(folder))
            command = ["isatool", "inspect", path_argument(Path(file.name))]
            command += ["--generation", request.generation] if request.generation else []
            for program, built in zip(file.programs, _analysed(file, request.generation), strict=True):
                entry = program.name if len(file.programs) > 1 else None
                label = f"{name}:{entry or program.instructions[0].line}" if len(file.programs) > 1 else name
                kernels.append(
                    kernel_of(
                        built, escaped(file.name), source=name, entry=entry, label=label, command=command
                    )
                )
    summary = FolderSummary(name=folder_name(folder), ranked_by="findings", options=[], notes=notes)
    return Ranking(kernels, summary)


def folder_name(folder: Path) -> str:
    return escaped(folder.resolve().name)


def _analysed(file: ListingFile, generation: str | None) -> Sequence[DetailedRow]:
    def analyse() -> list[DetailedRow]:
        analyses = map(InputFile(file.name, file.text, file.programs).analyse, file.programs)
        return [DetailedRow.of(row_of_analysis("", each), each) for each in analyses]

    return cached(
        (Path(file.name).name.encode(errors="replace"), file.text, generation), list[DetailedRow], analyse
    )


def _by_findings(row: KernelRow) -> tuple[object, ...]:
    cost = sum(row.finding_cost or ())
    return (
        not row.compiled,
        not row.spills,
        not row.findings,
        -cost,
        -(row.counted.instructions or 0),
        row.label,
    )


def _by_time(row: KernelRow) -> tuple[object, ...]:
    """Where nothing ran, the number of dispatches is all that tells."""
    assert row.recorded
    return row.recorded.seconds is None, -(row.recorded.seconds or 0), -row.recorded.dispatches, row.label
