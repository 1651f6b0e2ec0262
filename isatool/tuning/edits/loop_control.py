"""The unroll hints of a SPIR-V module. A module has no lines, so a loop is told by what it does."""

from collections.abc import Iterator
from functools import partial

from isatool.tuning.edits.hot_loops import PRESSURE, REMEDIES
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.edits.wording import listed
from isatool.tuning.spirv.loops import DONT_UNROLL, UNROLL, ModuleLoop, loops_of, with_control

ID = "loop-control"

_MOST_LOOPS = 3
_NEXT_LOOP = 0.75


def propose(subject: Subject) -> Iterator[Edit]:
    loops = loops_of(subject.module) if subject.module else []
    total, live = len(loops), subject.module.live_blocks(subject.constants) if subject.module else set()
    loops = [each for each in loops if each.header in live]
    loops.sort(
        key=lambda each: (
            not each.is_constant,
            not each.has_barrier,
            bool(each.bindings),
            len(each.span) << each.depth,
        ),
        reverse=True,
    )
    plain = [each for each in loops if not each.control & UNROLL]
    marked = [each for each in loops if each.control & UNROLL]
    for control, chosen, promise in ((UNROLL, plain, 0.8), (DONT_UNROLL, marked, 0.6)):
        for rank, each in enumerate(chosen[:_MOST_LOOPS]):
            yield _edit(
                [each],
                control,
                f"loop {each.number} of {total}",
                _described(each),
                promise * _NEXT_LOOP**rank,
            )
    groups = (
        (UNROLL, [each for each in plain if each.is_constant], "every loop of constant length"),
        (
            UNROLL,
            [each for each in plain if not each.is_constant and not each.has_barrier],
            "every loop of unknown length that has no barrier",
        ),
        (
            DONT_UNROLL,
            [each for each in marked if not each.is_constant],
            "every marked loop of unknown length",
        ),
    )
    for control, chosen, name in groups:
        if len(chosen) > 1:
            yield _edit(chosen, control, name, name, 0.7)
    for each in [each for each in plain if not each.control][:1]:
        yield _edit([each], DONT_UNROLL, f"loop {each.number} of {total}", _described(each), 0.2)


def _edit(loops: list[ModuleLoop], control: int, name: str, description: str, promise: float) -> Edit:
    is_unrolled = control == UNROLL
    return Edit(
        id=ID,
        label=f"mark {name} {'' if is_unrolled else 'not '}to be unrolled",
        # The later slot wins, so an edit of one loop overrides that of all.
        slot=f"all loops: {name}" if loops[1:] else f"loop {loops[0].number}",
        remedies=(*REMEDIES, "private-array") if is_unrolled else PRESSURE,
        promise=promise,
        source_change=f"Put `[[{'unroll' if is_unrolled else 'dont_unroll'}]]` on {description}.",
        rewrite_module=partial(with_control, merges={each.merge for each in loops}, control=control),
    )


def _described(loop: ModuleLoop) -> str:
    if loop.line:
        return f"the loop at line {loop.line}"
    signs = [
        f"is inside {loop.depth} other{'s' * (loop.depth > 1)}" if loop.depth else "is inside no other",
        "has a constant bound" if loop.is_constant else "has a bound that is known only at run time",
        f"uses binding{'s' * (len(loop.bindings) > 1)} {listed(loop.bindings)}"
        if loop.bindings
        else "uses no buffer",
        *["has a barrier"] * loop.has_barrier,
        *["has `[[unroll]]` now"] * bool(loop.control & UNROLL),
    ]
    return f"the loop that {listed(signs)}. With calls inlined, it is loop {loop.number}"
