"""The issue that a probe run supports: the findings on one GPU that its driver could be the cause of."""

import re
import shlex

from isatool.base.wording import counted, number
from isatool.report.issue.model import DRIVERS, Claim, Issue, Section, Tracker, title_of
from isatool.report.markdown.sheet import callout_markdown
from isatool.report.markdown.syntax import as_text, fenced, table
from isatool.report.view.sheets.probe import callout_of, describe_device, short_names, unit_of, verdict_of
from isatool.results.probe import ProbedDevice, ProbeFinding, ProbeMeasurement, ProbeRun

_MAX_FINDINGS, _MAX_ROWS = 8, 12
# Findings that are not here are caused by the benchmark or the program, not by the driver.
_EXPECTED = {
    "alignment-cliff": "A transfer's rate depends little on the alignment of the host's buffer.",
    "slow-readback": "Reading from the device is about as fast as writing to it.",
    "slow-copy": "A copy command comes near the rate of the memory or the link, whatever its shape.",
    "slow-link": "Pinned transfers come near the link's limit.",
    "slow-stream": "A kernel reads the device's buffers at the rate of the device's memory.",
    "backend-gap": "A kernel runs about as fast as through the GPU's other back ends.",
    "staged-peer-copy": "A copy between peers does not pass through the host's memory.",
}
_BY_STATUS: dict[str, Claim] = {"wrong": "wrong-results", "timeout": "failure", "failed": "failure"}
_EXPECTED_BY_CLAIM = {"wrong-results": "The data arrives as it was sent.", "failure": "Every test finishes."}


def probe_issue(run: ProbeRun, archive: str) -> Issue:
    faults = [each for each in run.findings if _claim(run, each) != "none"]
    # A log's errors are often the benchmark's own, so there the speed findings come before them.
    order = ["wrong-results", "slower", "failure"] if run.log else ["wrong-results", "failure", "slower"]
    faults.sort(key=lambda each: order.index(_claim(run, each)))
    lead = faults[0] if faults else None
    device = next((each for each in run.devices if lead and each.label == lead.device), None)
    if lead is None or device is None:
        summary = f"{verdict_of(run).text} Nothing in it points at a driver."
        sections: dict[Section, list[str]] = {"summary": [as_text(summary)], "system": [_system(run)]}
        return Issue("No driver fault in this probe run", "none", None, None, sections)
    # Other runs of the same GPU belong in the issue, and other GPUs in their own.
    same = {each.label for each in run.devices if each is device or _is_same_driver(each, device)}
    faults = [each for each in faults if each.device in same][:_MAX_FINDINGS]
    observed = [each for each in run.observations if each.device in same][:_MAX_FINDINGS]
    expected = dict.fromkeys(
        _EXPECTED_BY_CLAIM.get(_claim(run, each)) or _EXPECTED[each.id] for each in faults
    )
    sections = {
        "summary": [as_text(lead.message), as_text(_origin(run))],
        "system": [_system(run)],
        "expected": ["\n".join(f"- {each}" for each in expected)],
        "steps": _steps(run, device, lead, archive),
        "actual": [
            *(block for each in faults for block in _evidence(run, each)),
            *(_finding(run, each) for each in observed),
            *(f"> {as_text(note)}" for note in run.notes),
        ],
    }
    title = title_of(f"{lead.title} on {device.name or device.label}")
    return Issue(title, _claim(run, lead), None, _tracker(device), sections)


def _claim(run: ProbeRun, finding: ProbeFinding) -> Claim:
    if finding.id in _EXPECTED:
        return "slower"
    return next(
        (_BY_STATUS[each.status] for each in run.evidence_for(finding) if each.status in _BY_STATUS), "none"
    )


def _is_same_driver(one: ProbedDevice, other: ProbedDevice) -> bool:
    return one.name is not None and (one.name, one.api) == (other.name, other.api)


def _tracker(device: ProbedDevice) -> Tracker | None:
    for driver in DRIVERS:
        serves = driver.gpu_apis is None or (device.kind != "cpu" and device.api in driver.gpu_apis)
        if serves and re.search(driver.pattern, f"{device.name} {device.driver}"):
            return driver.tracker
    return None


def _origin(run: ProbeRun) -> str:
    if run.log:
        return "The figures are the benchmark's own. isatool read them from its output, and measured nothing."
    return "The figures were measured by isatool's probes. Intervals are at 99% confidence."


def _system(run: ProbeRun) -> str:
    host = run.host
    facts = [f"OS: {host.system}, {host.architecture}", f"Kernel version: {host.kernel}"] if host else []
    facts += map(describe_device, run.devices)
    return "\n".join(f"- {as_text(fact)}" for fact in facts)


def _steps(run: ProbeRun, device: ProbedDevice, lead: ProbeFinding, archive: str) -> list[str]:
    attached = f"The attached `{archive}.zip` has every figure in `run.json`, and plots in `report.html`."
    if run.log:
        return [as_text(f"Run the tests that the findings cite, on {device.label}."), attached]
    probes = dict.fromkeys(each.probe for each in run.evidence_for(lead))
    options = ["--device", device.name or device.label, *(["--api", device.api] if device.api else [])]
    thorough = ["--thorough"] * ("--thorough" in run.command)
    return [fenced(shlex.join(["isatool", "probe", *probes, *options, *thorough]), "sh"), attached]


def _finding(run: ProbeRun, finding: ProbeFinding) -> str:
    return callout_markdown(callout_of(run, finding, short_names(run).get(finding.device)))


def _evidence(run: ProbeRun, finding: ProbeFinding) -> list[str]:
    rows = run.evidence_for(finding)
    head = ("Test", "Result", "Log line" if run.log else "Interval")
    blocks = [_finding(run, finding), table(head, map(_cells, rows[:_MAX_ROWS]))]
    if len(rows) > _MAX_ROWS:
        blocks.append(f"The archive has {counted(len(rows) - _MAX_ROWS, 'more row')}.")
    return blocks


def _cells(row: ProbeMeasurement) -> list[str]:
    result = f"{row.status}: {row.reason}" if row.value is None else f"{number(row.value)} {unit_of(row)}"
    return [row.test, result, str(row.line or " to ".join(map(number, row.interval or ())))]
