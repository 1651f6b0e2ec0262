"""The sections on what was tried beyond the run: other versions, a workaround, and the shrunk source."""

from pathlib import PurePath

from isatool.report.issue.blame import compiler_of, findings_against
from isatool.report.issue.model import PATCH_FILE, Attachment
from isatool.report.markdown.syntax import as_text, fenced, table
from isatool.report.prose.phrases import from_to, listed, sentence
from isatool.report.prose.shrink import inspect_command, kept_in, size_of
from isatool.results.comparison import Comparison
from isatool.results.finding import Finding, SideName, opposite
from isatool.results.shrink import Shrunk
from isatool.results.triage import History, SourceCause, Triage, TriedToolchain, Workaround

_MOST_QUOTED_LINES = 120
_FENCES = {".comp": "glsl", ".glsl": "glsl", ".hlsl": "hlsl", ".cu": "cuda"}
_ANSWERS = {True: "yes", False: "no", None: "not known"}
_VERDICTS = {True: "right", False: "wrong", None: "not verified"}
_WHY_THE_SOURCE = {
    "asked-for": "The compiler does what it is asked for, and that request is what costs the time.",
    "other-side-says-more": "Only {other} tells its compiler this, and {source} does not.",
    "source-decides": "No compiler may make that change by itself.",
    "same-compiler": "One compiler builds both sides, and only {source} asks for what costs the time.",
    "launch": "The sides' workgroups differ in size or in local memory, which no compiler may change.",
}


def version_name(run: Comparison, side: SideName, tried: TriedToolchain) -> str:
    version = tried.version and tried.version.removeprefix("Mesa ")
    return f"{compiler_of(run, side).name} {version}" if version else tried.toolchain


def history_in_brief(run: Comparison, side: SideName, history: History | None) -> str:
    """Returns what a title adds, if anything."""
    if history and history.went:
        return f" (gone in {version_name(run, side, history.went[1])})"
    if history and history.came:
        return f" (regression since {version_name(run, side, history.came[0])})"
    return ""


def where_it_came_and_went(run: Comparison, side: SideName, history: History, how: str) -> str:
    """`how` is the evidence, as in "by estimate"."""

    def names(pair: tuple[TriedToolchain, TriedToolchain]) -> list[str]:
        return [version_name(run, side, each) for each in pair]

    if not history.span:
        return f"Not known: {how}, the nearest packaged version does not show the fault."
    (oldest, newest), (first, last) = history.span, names(history.span)
    if history.came:
        came = "Yes, {}. Last known good: {}. First known bad: {}.".format(how, *names(history.came))
    elif oldest.is_reported:
        came = f"Not known: no version older than {first} could be tried."
    else:
        came = f"No, {how}: it goes back to {first}, the oldest version tried."
    if history.went:
        went = "It is gone in {1}, {2}. The last version tried that has it is {0}.".format(
            *names(history.went), how
        )
    elif spared := [version_name(run, side, each) for each in history.later_without]:
        went = f"It is gone in {listed(spared)}, {how}, but is back in {last}, the newest version tried."
    else:
        went = "" if newest.is_reported else f"It is still there in {last}, the newest version tried."
    return f"{came} {went}".strip()


def versions_tried(run: Comparison, side: SideName, history: History, first: Finding | None) -> list[str]:
    """A wrong result has no `first` finding."""
    rows, stands_in = history.toolchains, "" if history.reproduces else ", nearest to the reported build"
    columns = {
        "Version": [version_name(run, side, each) + stands_in * each.is_reported for each in rows],
        "Has the fault": [_ANSWERS[each.has_fault] if each.version else "does not compile" for each in rows],
        "Time, estimated": ["1" if each.is_reported else from_to(each.ratio or ()) for each in rows],
        "Instructions, counted": [f"{each.instructions:,}" if each.instructions else "" for each in rows],
    }
    if not any(each.ratio for each in rows):
        del columns["Time, estimated"]
    if first and any(each.has_finding is not None for each in rows):
        columns[first.id] = ["" if each.error else _ANSWERS[each.has_finding] for each in rows]
    if any(each.verified is not None for each in rows):
        columns["Result, emulated"] = ["" if each.error else _VERDICTS[each.verified] for each in rows]
    remarks = [f"{each.toolchain}: {each.error}" for each in rows if each.error]
    remarks += [f"Not tried: {listed(history.not_installed)}."] * bool(history.not_installed)
    return [table([*columns], zip(*columns.values(), strict=True)) * (len(rows) > 1), *map(as_text, remarks)]


def workaround_section(triage: Triage) -> list[str]:
    if (found := triage.workaround) is None:
        return ["None of the edits that `isatool tune` knows is estimated to help."] * triage.searched_edits
    steps = (
        " ".join(
            [sentence(each.label), *[f"It assumes that {each.assumes}."] * bool(each.assumes), *each.changes]
        )
        for each in found.edits
    )
    return [
        as_text(_effect(found)),
        "\n".join(f"- {as_text(each)}" for each in steps),
        _quoted(found.patch.rstrip("\n"), "diff", PATCH_FILE) if found.patch else "",
    ]


def _effect(found: Workaround) -> str:
    edits = "this edit" if len(found.edits) == 1 else "these edits"
    verb = "was measured to take" if found.origin == "measured" else "is estimated to take"
    closed = found.gap_closed
    share = (
        "" if closed is None else f", which closes {'all' if closed >= 0.995 else f'{closed:.0%}'} of the gap"
    )
    check = "Its results were verified." if found.verified else "Its results were not verified."
    return f"With {edits}, the kernel {verb} {found.ratio:.2f}x the time{share}. {check}"


def why_the_source(run: Comparison, side: SideName, cause: SourceCause, edit: Workaround | None) -> str:
    source, other = (PurePath(run.sides[name].build.source).name for name in (side, opposite(side)))
    names = (source, other) if source != other else (f"the {side} side", f"the {opposite(side)} side")
    why = _WHY_THE_SOURCE[cause.reason].format(source=names[0], other=names[1])
    shown = "The first finding is estimated to explain most of the gap."
    if edit and not cause.finding:
        verb = "was measured" if edit.origin == "measured" else "is estimated"
        shown = f"One edit {verb} to close most of the gap."
    is_one_file = run.sides["left"].files.source == run.sides["right"].files.source
    is_option = edit and edit.edits[0].edit == "simd-width" and run.sides[side].build.simd
    where = f"the options for {source}" if is_one_file or is_option else source
    advice = next((each.advice for each in findings_against(run, side) if each.id == cause.finding), "")
    said = as_text(f"The cause is in {where}, and not in the compiler. {shown} {why} {advice}")
    return f"**Do not file this.** {said}"


def shrunk_section(shrunk: Shrunk, attachment: Attachment) -> list[str]:
    unlike = " It does not compute what the original does." * bool(shrunk.finding)
    commands = [*attachment.shrunk_steps, "# With isatool and no GPU:"] if attachment.shrunk_steps else []
    commands.append(inspect_command(shrunk))
    origin = "Estimated" if shrunk.finding else "Emulated"
    return [
        as_text(f"{size_of(shrunk)} {origin}, with {shrunk.toolchain}: {kept_in(shrunk)}{unlike}"),
        _quoted(shrunk.text.rstrip("\n"), _FENCES.get(PurePath(shrunk.source).suffix, "c"), shrunk.source),
        f"Its listing is `{shrunk.listing}`. To get that again, in the archive's folder:",
        fenced("\n".join(commands), "sh"),
    ]


def _quoted(text: str, language: str, file: str) -> str:
    return fenced(text, language) if text.count("\n") < _MOST_QUOTED_LINES else f"It is in `{file}`."
