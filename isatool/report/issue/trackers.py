"""Where each compiler's bugs go, and the sections that are asked for there."""

from isatool.report.issue.model import Section, Tracker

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
