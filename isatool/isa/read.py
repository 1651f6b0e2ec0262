"""Text to programs, in whatever dialects it holds."""

from bisect import bisect_left

from isatool.base.errors import InputError
from isatool.isa.collector import collector_paused
from isatool.isa.dialect import Hints
from isatool.isa.dialects import DIALECTS
from isatool.isa.footer import Footer, take_footers
from isatool.isa.model import Program
from isatool.isa.paste import diff_mark, lines_of
from isatool.isa.sections import find_sections

MAX_LISTING_BYTES = 256 * 2**20


def read_programs(text: str, generation: str | None = None, name: str | None = None) -> list[Program]:
    """Returns every program in a listing, log or paste, in the order of the text; none if it holds no ISA.

    `generation` and `name` are used where the text states none. A unified diff gives the programs before
    it, then those that it changed.
    """
    if len(text) > MAX_LISTING_BYTES:
        raise InputError(f"The text is over the limit of {MAX_LISTING_BYTES >> 20} MiB. Split it by shader.")
    lines, hints = lines_of(text), Hints(generation, name)
    footers = take_footers(lines)
    programs, has_prefixes = _read_lines(lines, hints, footers)
    if not has_prefixes or not _is_diff(programs, lines):
        return programs
    sides = (["" if diff_mark(line) == dropped else line for line in lines] for dropped in "+-")
    (before, _), (after, _) = (_read_lines(side, hints, footers) for side in sides)
    unchanged = {_lines_used(program) for program in before}
    return before + [program for program in after if _lines_used(program) not in unchanged]


def _read_lines(lines: list[str], hints: Hints, footers: dict[int, Footer]) -> tuple[list[Program], bool]:
    """Returns the programs, and whether any instruction had a prefix."""
    parsed: list[Program] = []
    with collector_paused():
        sections = list(find_sections(lines, DIALECTS))
        starts = [section.statements[0][0] for section in sections]
        # A footer belongs to the program just above it.
        footer_of = {bisect_left(starts, line) - 1: footer for line, footer in footers.items()}
        for position, section in enumerate(sections):
            footer = footer_of.get(position)
            generation = hints.generation or (footer.generation if footer else None)
            last = parsed[-1] if parsed and section.dialect.inherits_generation else None
            if last and last.dialect == section.dialect.name and not last.generation_inferred:
                generation = generation or last.generation
            parsed.append(section.dialect.parse(section, hints._replace(generation=generation)))
            if footer:
                parsed[-1].stated_launch = footer.launch
    # A lone `nop` or `ret` is more likely a word than a program.
    programs = [
        program for program in parsed if any(each.reads or each.writes for each in program.instructions)
    ]
    return programs, any(section.has_prefixes for section in sections)


def _is_diff(programs: list[Program], lines: list[str]) -> bool:
    starts = {lines[each.line - 1][:6] for program in programs for each in program.instructions}
    return {"+", "-"} <= set(map(diff_mark, starts))


def _lines_used(program: Program) -> tuple[int, ...]:
    return tuple(line for each in program.instructions for line in (each.line, each.last_line))
