"""What a shrunk source is, and what it keeps."""

import shlex

from isatool.base.wording import counted
from isatool.report.prose.phrases import from_to, listed
from isatool.results.shrink import FindingSize, Shrunk


def size_of(result: Shrunk) -> str:
    lines, code = counted(result.lines_after, "line"), counted(result.instructions_after, "instruction")
    before = result.lines_before, result.instructions_before
    return f"{lines} of source, from {before[0]:,}. They compile to {code}, from {before[1]:,}."


def kept_in(result: Shrunk) -> str:
    before, after = result.size_before, result.size_after
    if not (before and after):
        return f"Its result is still wrong. {result.mismatch} It is right on {listed(result.right_on)}."
    now, then = (_in_words(each, before.is_counted) for each in (after, before))
    return f"It keeps {result.finding}: {now}. The original has {then}."


def inspect_command(result: Shrunk) -> str:
    return shlex.join(["isatool", "inspect", result.case, *["--no-run"] * (result.basis == "workgroup")])


def _in_words(size: FindingSize, is_counted: bool) -> str:
    ends = from_to((100 * end for end in size.cost or ()), ".0f")
    amount = (
        counted(size.cited, "instruction") if is_counted else f"a hot loop of {size.hot_loop:,} instructions"
    )
    return f"{ends}% of the time in {amount}" if ends else amount
