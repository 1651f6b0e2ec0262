"""Every edit of a kernel, in the order in which to try them."""

from isatool.tuning.edits import (
    byte_conversion,
    constant_scalar,
    device_address,
    fast_math,
    large_registers,
    load_ahead,
    loop_control,
    narrow_index,
    narrow_literal,
    pad_local,
    readonly,
    register_limit,
    restrict,
    simd_width,
    spec_constant,
    unroll,
    unroll_hint,
    workgroup_size,
)
from isatool.tuning.edits.protocol import Context, Draft, Edit
from isatool.tuning.edits.subject import Subject

_MODULES = (
    simd_width,
    register_limit,
    large_registers,
    unroll_hint,
    unroll,
    load_ahead,
    loop_control,
    restrict,
    readonly,
    device_address,
    workgroup_size,
    spec_constant,
    pad_local,
    byte_conversion,
    constant_scalar,
    narrow_index,
    narrow_literal,
    fast_math,
)
IDS = tuple(module.ID for module in _MODULES)
MOST_EDITS = 24
"""A search of 10 s has time to try each once, and the best of them again beside others."""

_LEAST_COST = 0.1
_FINDING_WEIGHT = 3


def every_edit(subject: Subject) -> list[Edit]:
    return [*{edit.label: edit for module in _MODULES for edit in module.propose(subject)}.values()]


def propose(draft: Draft, context: Context) -> list[Edit]:
    """The likeliest to win come first. A finding lifts its remedies by the time that it costs."""
    costs: dict[str, float] = {}
    for finding in context.findings:
        costs.setdefault(finding.id, max(finding.cost[1] if finding.cost else 0, _LEAST_COST))

    def rank(edit: Edit) -> float:
        return edit.promise * (
            1 + _FINDING_WEIGHT * max((costs.get(id, 0) for id in edit.remedies), default=0)
        )

    ranked = sorted(every_edit(Subject(draft, context)), key=rank, reverse=True)
    # The best of each kind stays, however many variations of another kind are ranked above it.
    firsts = {edit.id: edit.label for edit in reversed(ranked)}.values()
    others = [edit.label for edit in ranked if edit.label not in firsts][: MOST_EDITS - len(firsts)]
    return [edit for edit in ranked if edit.label in firsts or edit.label in others]
