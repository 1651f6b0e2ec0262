"""Unrolls a loop and makes the loads of several passes together, so that their latencies overlap."""

from collections.abc import Iterator

from isatool.tuning.edits.hot_loops import named
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.restrict import why_overlap
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.buffers import Buffer
from isatool.tuning.syntax.directives import hint_support
from isatool.tuning.syntax.effects import Use
from isatool.tuning.syntax.grammar import SHADERS, text_of
from isatool.tuning.syntax.loads import early_loads
from isatool.tuning.syntax.loops import Loop, counter_of
from isatool.tuning.syntax.unrolling import unrolled

ID = "load-ahead"

_FACTORS = {4: 0.8, 8: 0.65, 16: 0.4}
_MOST_LOOPS = 2
_MOST_IN_FLIGHT = 32
_WHERE_HINTS_WORK = 0.6


def propose(subject: Subject) -> Iterator[Edit]:
    buffers = [
        each for each in subject.buffers if isinstance(each, Buffer) and not subject.writes(each.parameter)
    ]
    scale = 1 if subject.language in SHADERS else _WHERE_HINTS_WORK
    for hot in [each for each in subject.loops.long if each.is_innermost][:_MOST_LOOPS]:
        if not (counter := counter_of(hot.loop)) or not (early := early_loads(hot.loop, counter, buffers)):
            continue
        may_store = _may_store(subject, hot.loop)
        for factor, promise in _FACTORS.items():
            if hot.fits(factor) and factor * len(early.loads) <= _MOST_IN_FLIGHT:
                yield Edit(
                    id=ID,
                    label=f"load {factor} passes ahead in {named([hot])}",
                    slot=hot.slot,
                    remedies=("exposed-load-latency", "serialised-loads"),
                    promise=promise * hot.weight * scale,
                    assumes=f"nothing that {named([hot])} writes overlaps what it loads"
                    if may_store
                    else None,
                    contradicted=why_overlap(subject) if may_store else None,
                    splices=(
                        *hint_support(hot.loop.kernel.source),
                        unrolled(hot.loop, counter, factor, early),
                    ),
                )


def _may_store(subject: Subject, loop: Loop) -> bool:
    """False only if it names no buffer that is written, and the kernel has no other way to reach memory."""
    interface, buffers = (
        subject.draft.interface,
        [each for each in subject.buffers if isinstance(each, Buffer)],
    )
    known = [each.parameter for each in buffers]
    others = [
        each for each in interface.parameters if each.used and each not in known and each.kind != "local"
    ]
    if any(each.writable or (each.kind == "scalar" and not each.dtype) for each in others):
        return True
    if subject.language in SHADERS:
        has_pointers = "PhysicalStorageBufferAddresses" in interface.capabilities
    else:
        pointers = loop.kernel.nodes(
            "pointer_declarator", "abstract_pointer_declarator", "pointer_expression"
        )
        made = (node for _, node in pointers if not text_of(node).startswith("&"))
        has_pointers = any(made) or any(Use.ESCAPED in each.uses for each in buffers)
    return has_pointers or any(
        x.name in loop.words for each in buffers if each.uses != {Use.READ} for x in each.names
    )
