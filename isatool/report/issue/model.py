"""The parts of an issue, the trackers that it can go to, and its Markdown."""

from dataclasses import dataclass, field
from textwrap import shorten
from typing import Literal, NamedTuple

from isatool.base.registry import Api
from isatool.report.markdown.syntax import as_text
from isatool.report.plain import printable
from isatool.results.finding import SideName

Claim = Literal[
    "slower", "regression", "fixed", "missed-optimisation", "wrong-results", "failure", "source", "none"
]
Section = Literal[
    "system", "summary", "shrunk", "steps", "expected", "actual", "workaround", "regression", "evidence"
]

PATCH_FILE = "workaround.patch"

# GitLab's limit. GitHub takes one more.
_LONGEST_TITLE = 255


class Tracker(NamedTuple):
    address: str
    headings: dict[Section, str]
    """They follow the order and the wording of the tracker's template."""


class CompilerProject(NamedTuple):
    name: str
    tracker: Tracker | None
    title_prefix: str = ""
    runtime: str | None = None
    """The runtime whose version a build on a present GPU reports in place of the compiler's."""


class DriverProject(NamedTuple):
    pattern: str
    """It is searched for in the names of the device and its driver."""
    tracker: Tracker
    gpu_apis: tuple[str, ...] | None = None
    """It is set for a driver that serves only GPUs, and only through these APIs."""


class Steps(NamedTuple):
    """One side's standalone program. The commands are for the archive's top folder."""

    build: str
    dump: str | None
    """It is None for a driver that has no variables for it."""
    run: str | None
    """It is None if the program only builds the kernel."""
    offline: str | None
    """The command that gives the listing with no GPU."""


class Attachment(NamedTuple):
    name: str
    """The archive's name, without its suffix."""
    steps: dict[SideName, Steps]
    toolchains: dict[SideName, str]
    """The toolchains that `compare` will use for the archive."""
    pci_id: int | None
    confined: bool
    """True if `compare` accepts the archive as an untrusted case."""
    generated_inputs: bool = False
    """True if the run was made on a program's own data, which the archive does not have."""
    shrunk_steps: tuple[str, ...] = ()
    """The commands that give the shrunk kernel's listing without isatool."""


@dataclass(frozen=True)
class Issue:
    title: str
    claim: Claim
    side: SideName | None
    tracker: Tracker | None
    sections: dict[Section, list[str]] = field(default_factory=dict)
    """Each section is a list of Markdown blocks."""


def title_of(text: str) -> str:
    return shorten(printable(text), _LONGEST_TITLE, placeholder="...")


# After Mesa's "Bug Report" template, which wants what is done, expected and seen under one heading.
MESA = Tracker(
    "https://gitlab.freedesktop.org/mesa/mesa/-/issues/new",
    {
        "system": "### System information",
        "summary": "### Describe the issue",
        "shrunk": "#### Reduced kernel",
        "steps": "#### Steps to reproduce",
        "expected": "#### Expected",
        "actual": "#### Actual",
        "evidence": "#### ISA",
        "workaround": "#### Workaround",
        "regression": "### Regression",
    },
)

# IGC has no template. These follow the form of compute-runtime, the OpenCL driver that ships it.
_IGC_HEADINGS: dict[Section, str] = {
    "summary": "### Issue Description",
    "system": "### System Information",
    "actual": "### Actual Behavior",
    "expected": "### Expected Behavior",
    "shrunk": "### Reduced Kernel",
    "steps": "### Steps to Reproduce",
    "workaround": "### Workaround",
    "regression": "### Regression Information",
    "evidence": "### ISA",
}
IGC = Tracker("https://github.com/intel/intel-graphics-compiler/issues/new", _IGC_HEADINGS)
COMPUTE_RUNTIME = Tracker("https://github.com/intel/compute-runtime/issues/new/choose", _IGC_HEADINGS)


RUSTICL = CompilerProject("Mesa", MESA, "rusticl: ")
COMPILERS: dict[tuple[str, Api], CompilerProject] = {
    ("mesa", "vulkan"): CompilerProject("Mesa", MESA, "anv: "),
    ("mesa", "opencl"): RUSTICL,
    ("iga", "opencl"): CompilerProject("IGC", IGC, runtime="compute-runtime"),
    ("amdgcn", "vulkan"): CompilerProject("Mesa", MESA, "radv: "),
    ("amdgcn", "opencl"): CompilerProject("clang", None),
}
"""The keys are a listing's dialect and an API."""

DRIVERS = (
    DriverProject(r"(?i)\b(?:Mesa|rusticl|radv|llvmpipe)\b", MESA),
    DriverProject(
        r"Intel.*\b(?:Graphics|Arc|GPU)\b", COMPUTE_RUNTIME, gpu_apis=("opencl", "level-zero", "oneapi")
    ),
)
"""The first that fits a probed device is its driver."""


_NOT_A_BUG: dict[Section, str] = {
    "summary": "### The cause",
    "workaround": "### What helps",
    "actual": "### Findings",
}


def paint_issue(issue: Issue) -> str:
    """Returns Markdown whose first line is the title. An issue with no tracker gets Mesa's headings."""
    blocks = [f"# {as_text(issue.title)}"]
    headings = _NOT_A_BUG if issue.claim == "source" else (issue.tracker or MESA).headings
    for section, heading in headings.items():
        if body := [block for block in issue.sections.get(section, []) if block]:
            blocks += [heading, *body]
    return "\n\n".join(blocks) + "\n"
