"""The hot loop's schedule in one line, such as `load, wait, 4 mads, 8 times over`."""

from collections import Counter
from itertools import groupby
from operator import itemgetter

from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.base.wording import counted
from isatool.isa.model import Access, Kind

_WAIT, _GAP = "wait", "..."
_LOADS = {"load", "block load", "fill"}
_LONGEST_MOTIF = 6
_MOST_WORDS = 10
_MESSAGES = {
    Access.STORE: "store",
    Access.ATOMIC: "atomic",
    Access.BARRIER: "barrier",
    Access.LOAD: "prefetch",
    Access.OTHER: "message",
}

_Stretch = tuple[str, int]


def pattern(facts: Facts) -> str:
    """Names messages and mads only. `wait` follows a load that is waited on at once."""
    events = _events(facts)
    if set(events) <= {_GAP}:
        return "no memory access and no mads"
    phrases = _phrases(_stretches(events))
    if sum(len(motif) for motif, _ in phrases) > _MOST_WORDS:
        return _tally(events, facts)
    texts = []
    for motif, times in phrases:
        counts = [(event, sum(count for _, count in run)) for event, run in groupby(motif, itemgetter(0))]
        words = [event if count == 1 else counted(count, event) for event, count in counts]
        if times > 1:
            words.append("twice over" if times == 2 else f"{times} times over")
        elif len(phrases) == 1 and len(words) > 1 and not {_WAIT, _GAP} & set(words):
            words[-1] = f"then {words[-1]}"
        texts.append(", ".join(words))
    return "; then ".join(texts)


def _events(facts: Facts) -> list[str]:
    loads = {load.index: load for load in facts.hot_loads}
    waits = {load.first_use for load in loads.values() if load.waited_on_at_once}
    events: list[str] = []
    for index in facts.hot.indices:
        instruction, role = facts.program.instructions[index], facts.roles[index]
        if instruction.after_gap and events:
            events.append(_GAP)
        if index in waits:
            events.append(_WAIT)
        if role is Role.MAD:
            events.append("matrix op" if instruction.kind is Kind.MATRIX else "mad")
        elif role is Role.SPILL:
            events.append("fill" if index in loads else "spill")
        elif index in loads:
            events.append("block load" if loads[index].block else "load")
        elif instruction.message and instruction.message.access in _MESSAGES:
            events.append(_MESSAGES[instruction.message.access])
    return events


def _stretches(events: list[str]) -> list[_Stretch]:
    """Runs of one event. The last load before a wait stands apart, since a motif may begin with it."""
    stretches: list[_Stretch] = []
    for event, run in groupby(events):
        if event == _WAIT and stretches and stretches[-1][0] in _LOADS and stretches[-1][1] > 1:
            load, count = stretches.pop()
            stretches += [(load, count - 1), (load, 1)]
        stretches.append((event, 1 if event in (_WAIT, _GAP) else len(list(run))))
    return stretches


def _phrases(stretches: list[_Stretch]) -> list[tuple[list[_Stretch], int]]:
    """Motifs with their number of repeats. What does not repeat is gathered in motifs that occur once."""
    phrases: list[tuple[list[_Stretch], int]] = []
    start = 0
    while start < len(stretches) and len(phrases) <= _MOST_WORDS:
        repeats = {length: _repeats(stretches, start, length) for length in range(2, _LONGEST_MOTIF + 1)}
        length = max(repeats, key=lambda each: each * (repeats[each] - 1))
        if repeats[length] > 1:
            phrases.append((stretches[start : start + length], repeats[length]))
            start += length * repeats[length]
            continue
        if not phrases or phrases[-1][1] > 1 or len(phrases[-1][0]) > _MOST_WORDS:
            phrases.append(([], 1))
        phrases[-1][0].append(stretches[start])
        start += 1
    return phrases


def _repeats(stretches: list[_Stretch], start: int, length: int) -> int:
    motif = stretches[start : start + length]
    events = {event for event, _ in motif}
    # A motif is told from its load on.
    if _GAP in events or (events & _LOADS and motif[0][0] not in _LOADS):
        return 1
    times = 1
    while stretches[start + times * length : start + (times + 1) * length] == motif:
        times += 1
    return times


def _tally(events: list[str], facts: Facts) -> str:
    counts = Counter(event for event in events if event not in (_WAIT, _GAP))
    text = ", ".join(counted(count, event) for event, count in counts.items()) + ", interleaved"
    at_once = sum(load.waited_on_at_once for load in facts.hot_loads)
    return f"{text}; {counted(at_once, 'load')} waited on at once" if at_once else text
