"""What a listing shows that is no fault."""

from isatool.analysis.flow.loads import LoadUse, broadcasts, grouped
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.isa.model import Kind
from isatool.results.evidence.observation import Observation

_FAR = 16
"""A load with this many instructions before its first use was issued early on purpose."""


def observations(facts: Facts) -> list[Observation]:
    loads = [load for load in facts.hot_loads if facts.roles[load.index] is Role.SEND]
    found = [
        _block_loads(facts, loads),
        _broadcast_mads(facts),
        _early_loads(loads),
        _missing_estimate(facts),
    ]
    return list(filter(None, found))


def _block_loads(facts: Facts, loads: list[LoadUse]) -> Observation | None:
    blocks = [load for load in loads if load.block]
    if not blocks:
        return None
    if all(load.broadcast for load in blocks):
        return Observation("broadcast-block-loads", grouped(blocks))
    if len(blocks) == 1 and blocks[0].first_use is None and facts.program.fragment:
        instructions, load = facts.program.instructions, blocks[0].index
        readers = sum(broadcasts(each, instructions[load]) for each in instructions[load + 1 :])
        if readers:
            return Observation("block-load-read-after-gap", grouped(blocks), readers)
    return Observation("block-loads", grouped(blocks))


def _broadcast_mads(facts: Facts) -> Observation | None:
    mads = [facts.program.instructions[index] for index in facts.hot_with_role(Role.MAD)]
    mads = [each for each in mads if each.kind is Kind.MAD]
    count = sum(mad.width > 1 and any(source.broadcast for source in mad.sources) for mad in mads)
    return Observation("broadcast-mads", count=count, total=len(mads)) if count else None


def _early_loads(loads: list[LoadUse]) -> Observation | None:
    distances = [load.distance for load in loads if load.distance is not None and load.distance >= _FAR]
    if not distances:
        return None
    distance = min(distances), max(distances)
    return Observation("early-loads", count=len(distances), total=len(loads), distance=distance)


def _missing_estimate(facts: Facts) -> Observation | None:
    if facts.cost or facts.program.fragment or not facts.program.instructions:
        return None
    return Observation("not-understood" if facts.model else "no-cost-model")
