"""Decides which programs to compare, when a log or a folder holds many."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from math import log1p, sqrt
from typing import NamedTuple

from isatool.analysis.model.work import lane_share
from isatool.base.errors import InputError
from isatool.isa.model import Access, Kind, Program, Space

# Below this, two programs that share no name are taken for different kernels.
_LEAST_SIMILARITY = 0.8
_SIMILARITY_OF_WIDTHS = 0.97
_SIMILARITY_OF_A_COPY = 0.995
# Nameless kernels are each tried against this many others, the nearest in the order of the log.
_REACH = 200
_PROGRAMS_LISTED = 8
_FROM_SOURCE = (Access.LOAD, Access.STORE, Access.ATOMIC)
# All compilers agree on how much a work-item stores, so that counts as this many operations.
_WEIGHT_OF_OUTPUT = 8
# A kernel with no name is called by a hash, which older drivers take of each width's own code.
_HASH = re.compile(r" [0-9a-f]{8}$")


class Pairing(NamedTuple):
    pairs: list[tuple[Program, Program]]
    """The pairs come in the order of the left programs."""
    left_only: list[Program]
    right_only: list[Program]


class _Kernel(NamedTuple):
    """The SIMD widths at which one kernel was compiled."""

    variants: list[Program]
    profile: dict[Hashable, float]

    @property
    def name(self) -> str | None:
        return self.variants[0].name


def pair_programs(left: Sequence[Program], right: Sequence[Program]) -> Pairing:
    """Pairs kernels by name, and then by what they do. Of a kernel's widths, the one that runs is paired.

    A kernel that has no partner is reported once, by the width that runs.
    """
    ours, theirs = _kernels(left), _kernels(right)
    if len(ours) == len(theirs) == 1:
        return Pairing([(_running(ours[0]), _running(theirs[0]))], [], [])
    partners: dict[int, int] = {}
    names = {kernel.name for kernel in ours} & {kernel.name for kernel in theirs} - {None}
    by_name = [_positions_by_name(ours), _positions_by_name(theirs)]
    for name in names:
        partners |= _most_similar(ours, theirs, by_name[0][name], by_name[1][name])
    taken = set(partners.values())
    free_ours = [position for position in range(len(ours)) if position not in partners]
    free_theirs = [position for position in range(len(theirs)) if position not in taken]
    partners |= _most_similar(ours, theirs, free_ours, free_theirs)
    taken = set(partners.values())
    return Pairing(
        [(_running(ours[one]), _running(theirs[other])) for one, other in sorted(partners.items())],
        [_running(kernel) for position, kernel in enumerate(ours) if position not in partners],
        [_running(kernel) for position, kernel in enumerate(theirs) if position not in taken],
    )


def choose_pair(programs: Sequence[Program]) -> tuple[Program, Program]:
    """Returns the two programs to compare in one text, in the order of the text."""
    kernels = _kernels(programs)
    if len(kernels) == 2:
        return _running(kernels[0]), _running(kernels[1])
    if len(kernels) == 1 and len(programs) > 1:
        first, second = sorted(programs, key=_preference)[-2:]
        return (first, second) if programs.index(first) < programs.index(second) else (second, first)
    if len(programs) < 2:
        raise InputError(
            f"A diff needs two programs, and this listing has {len(programs)}. "
            "Give a second listing, or use `isatool inspect` for one."
        )
    listed = "; ".join(_describe(_running(kernel)) for kernel in kernels[:_PROGRAMS_LISTED])
    more = "; ..." if len(kernels) > _PROGRAMS_LISTED else ""
    raise InputError(
        f"This listing has {len(kernels)} kernels ({listed}{more}), so it is not clear which two to compare. "
        "Save each of the two in a file of its own, and give both files."
    )


def widths_of_kernels(programs: Sequence[Program]) -> list[list[Program]]:
    """Returns the programs, grouped by the kernel that they were compiled from."""
    return [kernel.variants for kernel in _kernels(programs)]


def _describe(program: Program) -> str:
    width = f" SIMD{program.simd_width}" if program.simd_width else ""
    return f"{program.name or 'unnamed'}{width} at line {program.instructions[0].line}"


def _kernels(programs: Sequence[Program]) -> list[_Kernel]:
    """A compiler prints the widths of a kernel one after another."""
    kernels: list[_Kernel] = []
    for program in programs:
        profile = _profile(program)
        if kernels and _is_another_width(kernels[-1], program, profile):
            kernels[-1].variants.append(program)
        else:
            kernels.append(_Kernel([program], profile))
    return kernels


def _is_another_width(kernel: _Kernel, program: Program, profile: dict[Hashable, float]) -> bool:
    last = kernel.variants[-1]
    if (
        (last.dialect, last.generation) != (program.dialect, program.generation)
        or last.fragment
        or program.fragment
    ):
        return False
    if any(variant.simd_width == program.simd_width for variant in kernel.variants):
        return False
    if last.name is not None and last.name == program.name:
        return True
    nameless = not _has_name(last) and not _has_name(program)
    return nameless and _similarity(kernel.profile, profile) >= _SIMILARITY_OF_WIDTHS


def _has_name(program: Program) -> bool:
    return program.name is not None and not _HASH.search(program.name)


def _running(kernel: _Kernel) -> Program:
    return max(kernel.variants, key=_preference)


def _preference(program: Program) -> tuple[int, int]:
    """Drivers run the widest variant that does not spill, and the narrowest when all do."""
    spills = program.reported.spills or program.reported.spill_bytes
    width = program.simd_width or 0
    return (0, -width) if spills else (1, width)


def _profile(program: Program) -> dict[Hashable, float]:
    """Returns a unit vector of the source's operations, which all compilers and widths share.

    Counts weigh by their logarithm, so that neither unrolling nor a great many mads drown out the rest.
    """
    counts: Counter[Hashable] = Counter()
    stored = 0.0
    for instruction in program.instructions:
        message = instruction.message
        if (
            message
            and message.space not in (Space.SCRATCH, Space.CONSTANT)
            and message.access in _FROM_SOURCE
        ):
            counts[message.access, message.space is Space.LOCAL] += 1
            if message.access is Access.STORE and message.space is Space.GLOBAL:
                stored += (message.bytes_per_address or 0) * lane_share(program, instruction)
        elif (
            not message
            and instruction.kind is not Kind.MOVE
            and any("f" in each.type for each in instruction.sources)
        ):
            counts[instruction.opcode] += 1
    counts["bytes stored", stored] = _WEIGHT_OF_OUTPUT
    weights = {key: log1p(count) for key, count in counts.items()}
    return {key: sqrt(weight / sum(weights.values())) for key, weight in weights.items()}


def _similarity(one: dict[Hashable, float], other: dict[Hashable, float]) -> float:
    return sum(weight * other.get(key, 0) for key, weight in one.items())


def _positions_by_name(kernels: list[_Kernel]) -> dict[str | None, list[int]]:
    positions: dict[str | None, list[int]] = {}
    for position, kernel in enumerate(kernels):
        positions.setdefault(kernel.name, []).append(position)
    return positions


def _least_similarity(one: Program, other: Program) -> float:
    if one.name is not None and one.name == other.name:
        return 0
    # One compiler that gives two names has seen two kernels, unless the source has renamed one.
    named_apart = one.dialect == other.dialect and _has_name(one) and _has_name(other)
    return _SIMILARITY_OF_A_COPY if named_apart else _LEAST_SIMILARITY


def _most_similar(
    left: list[_Kernel], right: list[_Kernel], ours: list[int], theirs: list[int]
) -> dict[int, int]:
    """Among equally similar kernels, those of one width go together, and then those of one size."""
    ranked = []
    for place, one in enumerate(ours):
        level = place * len(theirs) // len(ours)
        for other in theirs[max(0, level - _REACH) : level + _REACH]:
            similarity = _similarity(left[one].profile, right[other].profile)
            pair = _running(left[one]), _running(right[other])
            if similarity >= _least_similarity(*pair):
                widths_differ = pair[0].simd_width != pair[1].simd_width
                sizes_differ = abs(len(pair[0].instructions) - len(pair[1].instructions))
                ranked.append((-round(similarity, 3), widths_differ, sizes_differ, one, other))
    partners: dict[int, int] = {}
    taken = set()
    for *_, one, other in sorted(ranked):
        if one not in partners and other not in taken:
            partners[one] = other
            taken.add(other)
    return partners
