"""Options that several commands share. Command modules import workflows late, to keep `--help` quick."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from isatool.base.registry import SUFFIXES
from isatool.cli import completion

if TYPE_CHECKING:
    from isatool.case.build_options import BuildOptions
    from isatool.measure.plan import Plan

DEFAULT_TIMEOUT = 60.0
DEFAULT_BUDGET = 20.0
DEFAULT_SHRINK_BUDGET, DEFAULT_KEEP = 120.0, 75.0
SOURCES = ", ".join(SUFFIXES)
LISTING = "An ISA listing, a driver log or other text with ISA in it, a dump folder, or - for standard input."

Texts = list[str] | None

_COMPLETIONS = {"GPU": completion.targets, "TOOLCHAIN": completion.toolchains}


def option(usage: str, text: str, panel: str | None = None, least: float | None = None) -> Any:
    """`usage` is as `--help` shows it: `--jobs -j N`. The value's name chooses its shell completion."""
    flags = [word for word in usage.split() if word.startswith("-")]
    value = next((word for word in usage.split() if word not in flags), "")
    complete = _COMPLETIONS.get(value.removesuffix("S"))
    return Option(
        *flags, metavar=value or None, help=text, rich_help_panel=panel, min=least, autocompletion=complete
    )


def case(text: str) -> Any:
    return Argument(help=text, autocompletion=completion.cases)


_build = partial(option, panel="Build options")
_timing = partial(option, panel="Timing")

Json = Annotated[bool, option("--json", "Print the result as one JSON object.")]
Device = Annotated[
    str | None,
    option(
        "--device DEVICE",
        "A number from `isatool devices`, a UUID, a PCI address, part of a name, gpu or cpu.",
    ),
]
Target = Annotated[
    str | None,
    option("--target GPU", "Compile for this GPU, which need not be present: tgl, navi21, a PCI id, ..."),
]
Out = Annotated[Path | None, option("--out DIR", "The folder to save the run in.")]
Timeout = Annotated[float, option("--timeout SECONDS", "The time limit for one driver call.", least=0.1)]
Full = Annotated[bool, option("--full", "Print every figure, all advice and the whole listings.")]
Generation = Annotated[
    str | None,
    option("--generation NAME", "The GPU generation, if the listing omits it: gen9, gen12, xe2, ..."),
]
Html = Annotated[Path | None, option("--html FILE", "Also write an HTML report.")]
ShrinkBudget = Annotated[float, option("--budget SECONDS", "The time limit for shrinking.")]
NoRun = Annotated[bool, option("--no-run", "Analyse the code, but run and emulate nothing.")]

Defines = Annotated[
    Texts,
    _build("-D NAME=VALUE", "Set a define or a case's parameter. left:NAME or right:NAME is for one side."),
]
IncludeDirs = Annotated[list[Path] | None, _build("-I DIR", "Look for includes here.")]
Entry = Annotated[str | None, _build("--entry NAME", "The kernel or entry point, if the source has several.")]
Spec = Annotated[Texts, _build("--spec ID=VALUE", "Set a specialisation constant.")]
Simd = Annotated[int | None, _build("--simd N", "Require this SIMD width.", least=1)]
Robust = Annotated[bool, _build("--robust", "Turn on Vulkan's robust buffer access.")]
ClOptions = Annotated[str, _build("--cl-options TEXT", "Options for the OpenCL or CUDA compiler.")]

Cold = Annotated[bool, _timing("--cold", "Empty the device's caches before each run.")]
MaxTime = Annotated[float | None, _timing("--max-time SECONDS", "The time limit for taking timing samples.")]
Margin = Annotated[float | None, _timing("--margin PERCENT", "Times that differ by less count as equal.")]


@dataclass
class TimingFlags:
    cold: Cold = False
    max_time: MaxTime = None

    def plan(self, margin: float | None = None) -> "Plan":
        from isatool.measure.plan import Plan

        default = Plan()
        return Plan(
            max_seconds=default.max_seconds if self.max_time is None else self.max_time,
            margin=default.margin if margin is None else margin / 100,
            cache="cold" if self.cold else "warm",
        )


@dataclass
class BuildFlags:
    defines: Defines = None
    include_dirs: IncludeDirs = None
    entry: Entry = None
    spec: Spec = None
    simd: Simd = None
    robust: Robust = False
    cl_options: ClOptions = ""

    def options(self) -> "BuildOptions":
        from isatool.case.build_options import BuildOptions

        for assignment in self.spec or []:
            if "=" not in assignment:
                raise BadParameter(f"{assignment!r} has no value. Write ID=VALUE.", param_hint="--spec")
        return BuildOptions(
            defines=_assignments(self.defines),
            include_dirs=tuple(folder.absolute() for folder in self.include_dirs or []),
            entry=self.entry,
            spec=_assignments(self.spec),
            simd=self.simd,
            robust=self.robust,
            cl_options=self.cl_options,
        )


def _assignments(texts: list[str] | None) -> dict[str, str]:
    """A bare name is 1, as it is for a C compiler."""
    parts = (text.partition("=") for text in texts or [])
    return {name.strip(): value.strip() if equals else "1" for name, equals, value in parts}
