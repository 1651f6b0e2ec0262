"""What a listing shows that is no fault."""

from isatool.analysis.flow.loads import LoadUse, broadcasts
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.wording import between, describe_loads, sentence
from isatool.base.wording import counted
from isatool.isa.model import Kind

_FAR = 16
"""A load with this many instructions before its first use was issued early on purpose."""


def observations(facts: Facts) -> list[str]:
    loads = [load for load in facts.hot_loads if facts.roles[load.index] is Role.SEND]
    found = [
        _block_loads(facts, loads),
        _broadcast_mads(facts),
        _early_loads(loads),
        _missing_estimate(facts),
    ]
    return [sentence(text) for text in found if text]


def _block_loads(facts: Facts, loads: list[LoadUse]) -> str | None:
    blocks = [load for load in loads if load.block]
    if not blocks:
        return None
    text = f"{facts.hot_name} has {describe_loads(blocks)}"
    if all(load.broadcast for load in blocks):
        return f"{text}, whose data is read by broadcast"
    if len(blocks) == 1 and blocks[0].first_use is None and facts.program.fragment:
        instructions, load = facts.program.instructions, blocks[0].index
        readers = sum(broadcasts(each, instructions[load]) for each in instructions[load + 1 :])
        if readers:
            return (
                f"{text}, and {counted(readers, 'later instruction')} with a broadcast operand from its"
                " destination; lines are left out between them, so the distance is unknown"
            )
    return text


def _broadcast_mads(facts: Facts) -> str | None:
    mads = [facts.program.instructions[index] for index in facts.hot_with_role(Role.MAD)]
    mads = [each for each in mads if each.kind is Kind.MAD]
    count = sum(mad.width > 1 and any(source.broadcast for source in mad.sources) for mad in mads)
    if not count:
        return None
    return f"a broadcast operand, one element for all lanes, feeds {count:,} of {counted(len(mads), 'mad')}"


def _early_loads(loads: list[LoadUse]) -> str | None:
    distances = [load.distance for load in loads if load.distance is not None and load.distance >= _FAR]
    if not distances:
        return None
    return (
        f"{between(distances)} instructions come between issue and first use for"
        f" {len(distances):,} of {counted(len(loads), 'load')}"
    )


def _missing_estimate(facts: Facts) -> str | None:
    if facts.cost or facts.program.fragment or not facts.program.instructions:
        return None
    if facts.model:
        return f"there is no estimate, since a line in {facts.hot_name} is not understood"
    return "there is no estimate, since the listing names no SIMD width and generation that has a cost model"
