"""What a run showed of the results, in sentences."""

from collections.abc import Mapping
from typing import NamedTuple

from isatool.base.wording import counted
from isatool.report.view.model import Statement
from isatool.results.finding import SideName
from isatool.results.verification import Status, Verification

_MOST_OF_ONE_CAUSE = 2
REFERENCES = {"left": "each other", "numpy": "numpy", "recorded": "the recorded output"}


class Fault(NamedTuple):
    claim: str
    expected: str
    """What a bug report asks for."""


FAULTS: dict[Status, Fault] = {
    "differs": Fault("The results differ", "The outputs agree, within the case's tolerances."),
    "unwritten": Fault("An output is not wholly written", "Every element of each output is written."),
    "unchanged": Fault("An output is left as it was filled", "Each output is written."),
    "not-finite": Fault("An output is not finite", "The outputs are finite."),
    "out-of-bounds": Fault("A kernel goes out of bounds", "Nothing outside the buffers is accessed."),
}


def verification_statement(
    verification: Verification, device: str | None, titles: Mapping[SideName, str]
) -> Statement:
    if failures := verification.failures:
        first_of_each = {check.status: check.message for check in reversed(failures)}
        details = (first_of_each[status] for status in dict.fromkeys(check.status for check in failures))
        claim = f"{FAULTS[failures[0].status].claim}, so there is no verdict on speed."
        return Statement(claim, "measured", "bad", " ".join(details))
    across = [verification.across.message] if verification.across else []
    if not verification.passed:
        reasons = doubt_messages(verification) or [str(verification.reason)]
        return Statement(
            "Not verified.", detail=" ".join([*reasons, *_matches_with_expect(verification, titles), *across])
        )
    used = {check.against for check in verification.checks}
    references = [name for key, name in REFERENCES.items() if key in used]
    claim = f"The results agree with {' and with '.join(references)}"
    if across and "left" not in used:
        claim = "Each side agrees with its own expected output"
    return Statement(f"{claim}, on {device}.", "measured", "good", "".join(across))


def doubt_messages(verification: Verification) -> list[str]:
    """Every cause is given, but one that holds for many outputs is not repeated for each."""
    said = []
    for cause in dict.fromkeys(doubt.cause for doubt in verification.doubts):
        messages = list(dict.fromkeys(each.message for each in verification.doubts if each.cause == cause))
        said += messages[:_MOST_OF_ONE_CAUSE]
        if rest := len(messages[_MOST_OF_ONE_CAUSE:]):
            said[-1] += f" (run.json has {counted(rest, 'more reason')} of this kind.)"
    return said


def _matches_with_expect(verification: Verification, titles: Mapping[SideName, str]) -> list[str]:
    """A match that is itself in doubt shows nothing, and is left out."""
    sentences = []
    for side, title in titles.items():
        own = verification.of_side(side)
        doubted = {doubt.output for doubt in own.doubts}
        outputs = [
            each.output for each in own.checks if each.against != "left" and each.output not in doubted
        ]
        if outputs and None not in doubted:
            sentences.append(f"{title} does match the expected {', '.join(outputs)}.")
    return sentences
