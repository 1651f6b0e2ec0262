"""A tuning: what was won, how sure that is, and what to change."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePath

from isatool.base.wording import counted
from isatool.report.prose.phrases import from_to, listed, sentence
from isatool.report.view.model import Statement, Tone
from isatool.report.view.sheets.model import Bullets, Cell, Column, Sheet, Snippet, Table
from isatool.report.view.sheets.wording import change, first_lines
from isatool.report.view.wording import duration
from isatool.results.finding import opposite
from isatool.results.tune import EditStatus, TriedEdit, Tuning

PATCH_FILE, CHANGES_FILE = "tune.patch", "changes.txt"

_PATCH_LINES = 30
_OUTCOMES: dict[EditStatus, str] = {
    "no-gain": "did not beat the best",
    "same-code": "changed no code",
    "wrong": "gave a wrong result",
    "unsafe": "could not be shown to be safe",
    "failed": "did not build or run",
    "no-estimate": "got no estimate",
    "untried": "went untried",
}
_STOPS = {
    "budget": "The time ran out before every edit was tried beside the best. Raise --budget.",
    "interrupt": "The search was interrupted.",
    "hang": "The search ended early, since a variant hung the device or crashed its driver.",
}


def sheet_of_tuning(result: Tuning) -> Sheet:
    applied, offered = result.with_status("applied"), result.with_status("offered")
    refused = [Statement(f"{each.label}: {each.reason}") for each in result.with_status("refused")]
    explained = (each for each in result.edits if each.reason and each.status != "refused")
    reasons = [f"{each.label}: {first_lines(each.reason)}" for each in explained]
    preposition = "on" if result.origin == "measured" else "for"
    return Sheet(
        title=f"Tuning of {result.name}",
        subtitle=f"{PurePath(result.source).name} {preposition} {result.where}",
        statements=[_verdict(result), *_verification(result), *_gap(result)],
        sections=[
            _edits(
                "Edits",
                applied,
                result,
                "the time with it, against the same edits without it, in the search.",
            ),
            Bullets(
                "What to change besides the patch" if result.patch else "What to change",
                [*map(Statement, _steps(applied))],
            ),
            Snippet("Patch", [*map(_patch_line, result.patch.splitlines())], _PATCH_LINES),
            _edits("More, if you can assume it", offered, result, "what it would add by itself."),
            Bullets(
                "What those would need", [*map(Statement, _steps(offered))], 0 if len(offered) > 2 else None
            ),
            Bullets("Refused", refused),
            _others(result),
            Bullets("Why", [*map(Statement, reasons)], 0),
            Snippet("Next", [*map(Cell, _commands(result))]),
        ],
        records=result.edits,
        notes=[*_notes(result)],
    )


def changes_text(result: Tuning) -> str:
    """Says what a patch cannot: the options, the pipeline's settings, and what is assumed."""
    lines = [_verdict(result).text, *(each.text for each in _verification(result)), ""]
    for edit in result.with_status("applied"):
        facts = {
            "Assumes": edit.assumes,
            "In the source": edit.source_change,
            "In the program": edit.host_change,
        }
        lines += [f"- {edit.label}", *(f"  {name}: {text}" for name, text in facts.items() if text)]
    if result.patch:
        lines += ["", f"{PATCH_FILE} applies with `patch -p1` in {result.patch_root}."]
    return "\n".join(lines) + "\n"


def patch_command(result: Tuning) -> str:
    root, patch = result.patch_root or ".", str(Path(result.folder or "", PATCH_FILE))
    return f"patch -p1 -d {shlex.quote(root)} < {shlex.quote(patch)}"


def _verdict(result: Tuning) -> Statement:
    if not (applied := result.with_status("applied")):
        offers = " that assumes nothing" * bool(result.with_status("offered"))
        if not result.edits:
            return Statement("Nothing found: none of the known edits applies to this kernel.")
        if all(each.status in ("untried", "refused") for each in result.edits):
            return Statement("Nothing found: no edit was tried.")
        verb = "made it" if result.origin == "measured" else "is estimated to make it clearly"
        return Statement(f"Nothing found: no edit{offers} {verb} faster.", result.origin)
    edits, source = counted(len(applied), "edit"), PurePath(result.source).name
    if result.origin == "estimated":
        times = from_to(result.ratio_range or [result.ratio])
        claim = f"Candidate: with {edits}, {source} is estimated to take {times}x the time."
        return Statement(claim, "estimated", detail="Nothing was timed, so this is not proven.")
    bounds = result.ratio_range
    interval = f" (99% interval {bounds[0]:.3f} to {bounds[1]:.3f})" if bounds else ""
    claim = f"with {edits}, {source} takes {result.ratio:.3f}x the time{interval}."
    detail = "That figure is the search's own, and may owe something to luck."
    if result.seconds:
        before, after = map(duration, result.seconds)
        detail = f"Timed afresh, it took {after} against {before}."
    detail += "" if result.on_gpu else " A CPU's times say nothing about a GPU."
    lead = "Proven" if result.proven else "Not proven"
    return Statement(f"{lead}: {claim}", "measured", "good" if result.proven else "plain", detail)


def _verification(result: Tuning) -> Iterator[Statement]:
    if result.checked_on:
        yield Statement(f"Its results were verified on {'; on '.join(result.checked_on)}.")
    if result.doubt:
        yield Statement("It is not fully verified.", tone="bad", detail=result.doubt)
    if assumed := [*dict.fromkeys(each.assumes for each in result.with_status("applied") if each.assumes)]:
        yield Statement(f"It assumes that {'; and that '.join(assumed)}.")


def _gap(result: Tuning) -> Iterator[Statement]:
    if result.gap:
        before, after = result.gap
        other = opposite(result.side)
        text = f"It takes {after:.2f}x the time of the {other} side"
        yield Statement(text + (f", down from {before:.2f}x." if result.case else "."), result.origin)


def _edits(title: str, edits: list[TriedEdit], result: Tuning, meaning: str) -> Table:
    columns = [
        Column("Edit"),
        Column("What it does"),
        Column("Time", result.origin, True, definition=meaning),
    ]
    rows = [[Cell(each.edit, strong=True), Cell(each.label), _effect(each)] for each in edits]
    return Table(title, columns, rows)


def _steps(edits: list[TriedEdit]) -> Iterator[str]:
    for each in edits:
        assumption = each.assumes and each.status == "offered" and sentence(f"it assumes that {each.assumes}")
        if steps := [text for text in (assumption, each.source_change, each.host_change) if text]:
            yield f"{each.edit}: {' '.join(steps)}"


def _effect(edit: TriedEdit) -> Cell:
    return Cell(change((edit.ratio, edit.ratio)) if edit.ratio else "-")


def _patch_line(line: str) -> Cell:
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    is_heading = line.startswith(("+++ ", "--- ", "@@ "))
    return Cell(line, "plain" if is_heading else tones.get(line[:1], "plain"), quiet=is_heading)


def _others(result: Tuning) -> Table:
    rows = [
        [Cell(each.label), Cell(_OUTCOMES[each.status]), _effect(each)]
        for each in result.edits
        if each.status in _OUTCOMES
    ]
    return Table(
        "Left out", [Column("Edit"), Column("Outcome"), Column("Time", result.origin, True)], rows, 0
    )


def _commands(result: Tuning) -> Iterator[str]:
    folder = Path(result.folder or "")
    if result.patch:
        yield patch_command(result)
    if result.pair:
        yield shlex.join(["isatool", "compare", str(folder / PurePath(result.pair).name)])


def _notes(result: Tuning) -> Iterator[str]:
    counts = Counter(each.status for each in result.edits)
    outcomes = [f"{counts[status]} {words}" for status, words in _OUTCOMES.items() if counts[status]]
    if result.edits:
        others = f" Of the other edits, {listed(outcomes, len(outcomes))}: --full lists them." * bool(
            outcomes
        )
        yield f"It tried {counted(result.tries, 'variant')} in {result.search_seconds:.1f} s.{others}"
    if offered := dict.fromkeys(each.edit for each in result.with_status("offered")):
        yield f"If the assumptions hold in your program, run it again with --assume {','.join(offered)}."
    failures = result.with_status("failed")
    if failures and not any(each.ratio for each in result.edits):
        yield f"No variant could be judged. The first failed with: {first_lines(failures[0].reason)}"
    if counts["no-estimate"]:
        yield "With no emulation, the model cannot compare loops that an edit has reshaped. A GPU can."
    if result.stopped_by in _STOPS:
        yield _STOPS[result.stopped_by]
    yield from result.notes
