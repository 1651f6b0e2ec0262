"""Options that several commands share. Command modules import workflows late, to keep `--help` quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from isatool.base.registry import SUFFIXES
from isatool.cli import completion

if TYPE_CHECKING:
    from isatool.case.build_options import BuildOptions

DEFAULT_TIMEOUT = 60.0
SOURCES = ", ".join(SUFFIXES)
LISTING = "An ISA listing, a driver log or other text with ISA in it, a dump folder, or - for standard input."

_BUILD = "Build options"

Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Device = Annotated[
    str | None,
    Option(
        "--device",
        metavar="DEVICE",
        help="The device to run on: its number in `isatool devices`, "
        "a UUID, a PCI address, part of its name, gpu or cpu.",
    ),
]
Target = Annotated[
    str | None,
    Option(
        "--target",
        metavar="GPU",
        help="Compile for this GPU, which need not be present: tgl, dg2, navi21, a PCI id, ...",
        autocompletion=completion.targets,
    ),
]
Out = Annotated[Path | None, Option("--out", metavar="DIR", help="The folder to save the run in.")]
Timeout = Annotated[
    float, Option("--timeout", metavar="SECONDS", min=0.1, help="The longest that one driver call may take.")
]
Full = Annotated[bool, Option("--full", help="Print every figure, all advice and the whole listings.")]
Generation = Annotated[
    str | None,
    Option(
        "--generation",
        metavar="NAME",
        help="The GPU generation, for a listing that does not name it: gen9, gen12, xe2, ...",
    ),
]
Html = Annotated[Path | None, Option("--html", metavar="FILE", help="Also write an HTML report.")]
Defines = Annotated[
    list[str] | None,
    Option(
        "-D",
        metavar="NAME=VALUE",
        help="Set a define, or a case's parameter. left:NAME=VALUE or right:NAME=VALUE sets it on one side.",
        rich_help_panel=_BUILD,
    ),
]
IncludeDirs = Annotated[
    list[Path] | None, Option("-I", metavar="DIR", help="Look for includes here.", rich_help_panel=_BUILD)
]
Entry = Annotated[
    str | None,
    Option(
        "--entry",
        metavar="NAME",
        help="The kernel or entry point, if the source has several.",
        rich_help_panel=_BUILD,
    ),
]
Spec = Annotated[
    list[str] | None,
    Option("--spec", metavar="ID=VALUE", help="Set a specialisation constant.", rich_help_panel=_BUILD),
]
Simd = Annotated[
    int | None, Option("--simd", metavar="N", min=1, help="Require this SIMD width.", rich_help_panel=_BUILD)
]
Robust = Annotated[
    bool, Option("--robust", help="Turn on Vulkan's robust buffer access.", rich_help_panel=_BUILD)
]
ClOptions = Annotated[
    str, Option("--cl-options", metavar="TEXT", help="Options for OpenCL's compiler.", rich_help_panel=_BUILD)
]


def case(text: str) -> Any:
    return Argument(help=text, autocompletion=completion.cases)


def toolchain(text: str, *flags: str, metavar: str = "TOOLCHAIN") -> Any:
    return Option(*flags, metavar=metavar, help=text, autocompletion=completion.toolchains)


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
