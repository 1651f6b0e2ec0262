"""Data: whose a compiler or a driver is, where its bugs go, and the sections that are asked for there."""

from isatool.base.registry import Api
from isatool.report.issue.model import Compiler, Driver, Section, Tracker

# After Mesa's "Bug Report" template, which wants what is done, expected and seen under one heading.
MESA = Tracker(
    "https://gitlab.freedesktop.org/mesa/mesa/-/issues/new",
    {
        "system": "### System information",
        "summary": "### Describe the issue",
        "steps": "#### Steps to reproduce",
        "expected": "#### Expected",
        "actual": "#### Actual",
        "evidence": "#### ISA",
        "regression": "### Regression",
    },
)

# IGC has no template. These follow the form of compute-runtime, the OpenCL driver that ships it.
_IGC_HEADINGS: dict[Section, str] = {
    "summary": "### Issue Description",
    "system": "### System Information",
    "actual": "### Actual Behavior",
    "expected": "### Expected Behavior",
    "steps": "### Steps to Reproduce",
    "regression": "### Regression Information",
    "evidence": "### ISA",
}
IGC = Tracker("https://github.com/intel/intel-graphics-compiler/issues/new", _IGC_HEADINGS)
COMPUTE_RUNTIME = Tracker("https://github.com/intel/compute-runtime/issues/new/choose", _IGC_HEADINGS)

USUAL_HEADINGS = MESA.headings
"""For an issue that has no tracker."""

RUSTICL = Compiler("Mesa", MESA, "rusticl: ")
COMPILERS: dict[tuple[str, Api], Compiler] = {
    ("mesa", "vulkan"): Compiler("Mesa", MESA, "anv: "),
    ("mesa", "opencl"): RUSTICL,
    ("iga", "opencl"): Compiler("IGC", IGC, runtime="compute-runtime"),
    ("amdgcn", "vulkan"): Compiler("Mesa", MESA, "radv: "),
    ("amdgcn", "opencl"): Compiler("clang", None),
}
"""By the listing's dialect and the API."""

DRIVERS = (
    Driver(r"(?i)\b(?:Mesa|rusticl|radv|llvmpipe)\b", MESA),
    Driver(r"Intel.*\b(?:Graphics|Arc|GPU)\b", COMPUTE_RUNTIME, gpu_apis=("opencl", "level-zero", "oneapi")),
)
"""The first that fits a probed device is its driver."""
