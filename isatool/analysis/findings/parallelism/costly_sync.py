"""Barriers and fences that order nothing, and exchanges that a subgroup does faster."""

from isatool.analysis.findings.cause import Cause, Rule, costliest, worthwhile_cause
from isatool.analysis.findings.memory.accesses import access_of, with_addresses
from isatool.analysis.findings.parallelism.exchanges import local_trees, shuffle_chains
from isatool.analysis.findings.parallelism.hazards import needless_barriers, needless_fences
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access
from isatool.results.evidence.parallelism import CostlySync, SyncShape

_WORTHWHILE = 0.1
_WORTHWHILE_TO_DELETE = 0.05


def costly_sync(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    if facts.cost is None:
        return None
    instructions, executions = facts.program.instructions, facts.workload.executions
    messages = [index for index, each in enumerate(instructions) if each.message and executions[index]]
    syncs = [index for index in messages if access_of(facts, index) in (Access.BARRIER, Access.FENCE)]
    causes = [_by_shuffles(facts)]
    if syncs:
        causes += [
            _deleted(facts, "needless barrier", *needless_barriers(facts, messages)),
            _deleted(facts, "wide fence", needless_fences(facts, messages), []),
            _through_local_memory(facts, messages),
        ]
    found = costliest(*causes)
    return (
        found if found and not found.is_minor else costliest(found, _more_than_the_other_side(facts, syncs))
    )


def _more_than_the_other_side(facts: Facts, syncs: list[int]) -> Cause | None:
    share, workload = facts.other_side.barriers, facts.workload
    if share is None:
        return None
    barriers = [index for index in syncs if access_of(facts, index) is Access.BARRIER]
    passed = sum(workload.executions[index] for index in barriers) / workload.threads
    evidence = CostlySync(shape="many barriers", count=round(passed), other_count=round(passed * share))
    kept = dict.fromkeys(with_addresses(facts, syncs), share)
    return worthwhile_cause(facts, evidence, barriers, Change(kept=kept), _WORTHWHILE)


def _deleted(facts: Facts, shape: SyncShape, found: list[int], companions: list[int]) -> Cause | None:
    if not found:
        return None
    kept = dict.fromkeys(with_addresses(facts, [*found, *companions]), 0)
    evidence = CostlySync(shape=shape, count=len(found))
    return worthwhile_cause(facts, evidence, found, Change(kept=kept), _WORTHWHILE_TO_DELETE)


def _through_local_memory(facts: Facts, messages: list[int]) -> Cause | None:
    """A shuffle replaces a round's loads, and one round remains to join the workgroup's threads."""
    kept: dict[int, float] = {}
    trees = list(local_trees(facts, messages))
    for tree in trees:
        kept |= dict.fromkeys(with_addresses(facts, tree.messages), 1 / tree.rounds)
        for index in tree.messages:
            kept[index] = 1 / 2 if index in tree.loads else 1 / tree.rounds
    if not trees:
        return None
    longest = max(trees, key=lambda tree: tree.rounds)
    evidence = CostlySync(shape="local exchange", count=round(longest.rounds) if longest.is_counted else None)
    shown = [index for tree in trees for index in tree.messages]
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept), _WORTHWHILE)


def _by_shuffles(facts: Facts) -> Cause | None:
    """One exchange stands for the subgroup operation. The arithmetic stays, as it may take as many steps."""
    chains = list(shuffle_chains(facts))
    if not chains:
        return None
    gone = {index for chain in chains for index in chain[1:]}
    kept = dict.fromkeys(facts.idioms.graph.serving_only(gone, lambda _: True), 0)
    evidence = CostlySync(shape="shuffles", count=max(map(len, chains)))
    shown = [index for chain in chains for index in chain]
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept), _WORTHWHILE)


RULE = Rule("costly-sync", costly_sync, origin="counted")
