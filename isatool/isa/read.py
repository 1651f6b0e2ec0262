"""Text to programs, in whatever dialects it holds."""

from isatool.base.errors import InputError
from isatool.isa.collector import collector_paused
from isatool.isa.dialect import Hints
from isatool.isa.dialects import DIALECTS
from isatool.isa.model import Program
from isatool.isa.paste import diff_mark, lines_of
from isatool.isa.sections import find_sections

MAX_LISTING_BYTES = 256 * 2**20


def read_programs(text: str, generation: str | None = None, name: str | None = None) -> list[Program]:
    """Every program in a listing, log or paste, in the order of the text; none if it holds no ISA.

    `generation` and `name` are used where the text states none. A unified diff gives the programs before
    it, then those that it changed.
    """
    if len(text) > MAX_LISTING_BYTES:
        raise InputError(f"The text is over the limit of {MAX_LISTING_BYTES >> 20} MiB. Split it by shader.")
    lines, hints = lines_of(text), Hints(generation, name)
    programs, has_prefixes = _read_lines(lines, hints)
    if not has_prefixes or not _is_diff(programs, lines):
        return programs
    sides = (["" if diff_mark(line) == dropped else line for line in lines] for dropped in "+-")
    (before, _), (after, _) = (_read_lines(side, hints) for side in sides)
    unchanged = {_lines_used(program) for program in before}
    return before + [program for program in after if _lines_used(program) not in unchanged]


def _read_lines(lines: list[str], hints: Hints) -> tuple[list[Program], bool]:
    """Also whether any instruction had a prefix."""
    parsed: list[Program] = []
    has_prefixes = False
    with collector_paused():
        for section in find_sections(lines, DIALECTS):
            last = parsed[-1] if parsed and section.dialect.inherits_generation else None
            known = hints
            if last and last.dialect == section.dialect.name and not last.generation_inferred:
                known = hints._replace(generation=hints.generation or last.generation)
            parsed.append(section.dialect.parse(section, known))
            has_prefixes |= section.has_prefixes
    # A lone `nop` or `ret` is more likely a word than a program.
    programs = [
        program for program in parsed if any(each.reads or each.writes for each in program.instructions)
    ]
    return programs, has_prefixes


def _is_diff(programs: list[Program], lines: list[str]) -> bool:
    starts = {lines[each.line - 1][:6] for program in programs for each in program.instructions}
    return {"+", "-"} <= set(map(diff_mark, starts))


def _lines_used(program: Program) -> tuple[int, ...]:
    return tuple(line for each in program.instructions for line in (each.line, each.last_line))
