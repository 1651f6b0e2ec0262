"""Recognises a program that is another one with its registers renamed."""

from isatool.isa.model import Instruction, Program
from isatool.results.diff import Alignment


def is_renaming(left: Program, right: Program, alignment: Alignment) -> bool:
    """True if the programs differ only by a one-to-one renaming of registers and scoreboard tokens."""
    if not {*alignment.left_kind, *alignment.right_kind} <= {"same", "renamed"}:
        return False
    if _facts(left) != _facts(right):
        return False
    names: set[tuple[int, int]] = set()
    tokens: set[tuple[int | None, int | None]] = set()
    for one, other in zip(left.instructions, right.instructions, strict=True):
        ours, theirs = _registers(one), _registers(other)
        our_tokens, their_tokens = _tokens(one), _tokens(other)
        if (len(ours), len(our_tokens), one.targets) != (len(theirs), len(their_tokens), other.targets):
            return False
        names.update(zip(ours, theirs, strict=True))
        tokens.update(zip(our_tokens, their_tokens, strict=True))
    return all(
        len(pairs) == len({ours for ours, _ in pairs}) == len({theirs for _, theirs in pairs})
        for pairs in (names, tokens)
    )


def _facts(program: Program) -> tuple[object, ...]:
    """Returns the facts from the header that bear on the cost."""
    return (
        program.simd_width,
        program.generation,
        program.register_limit,
        program.fragment,
        program.reported.scheduler,
    )


def _registers(instruction: Instruction) -> list[int]:
    operands = filter(None, (instruction.destination, *instruction.sources))
    return [register for operand in operands for register, _ in operand.footprint]


def _tokens(instruction: Instruction) -> list[int | None]:
    sync = instruction.sync
    return [sync.sets, sync.sets_on_read, *sync.waits_for_results, None, *sync.waits_for_sources]
