"""Checks what is proven from a listing alone against what the emulator does with the same listing.

Run it from the repository's root: python -m benchmarks.values [CASE ...] --target T --toolchain X

Cases are named as for `benchmarks.emulation`. Every request of every emulated thread is checked against the
proven distances between lanes, between messages and between passes.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.emulation import DEADLINE, Built, cases_in, compiled, saved
from isatool.analysis.analyse import facts_of
from isatool.analysis.model.facts import Facts
from isatool.analysis.values.layout import Layout
from isatool.base.errors import IsatoolError
from isatool.emulation.kernel import Kernel
from isatool.emulation.run import emulate
from isatool.emulation.threads import Array, Mask
from isatool.emulation.traffic import Request, TrafficCounter
from isatool.engine.emulation.job import Effort, job_of
from isatool.engine.emulation.side import emulate_side
from isatool.results.profile import Profile

_ADD = TrafficCounter.add
_FACTORS = np.random.default_rng(0).integers(2**63, size=1024)
_EFFORT = Effort(sample=3_000, whole=3_000, needed=30_000)
"""Fewer workgroups are sampled than for a profile, since each request is checked."""


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)


class Audit:
    """Of one launch."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._blocks = {
            index: block for block in facts.flow.blocks for index in range(block.start, block.stop)
        }
        self._latest: dict[tuple[object, ...], tuple[int, Array]] = {}
        self._rows: set[tuple[int, int]] = set()
        self.checked: set[tuple[str, int]] = set()
        self.wrong: set[tuple[str, int]] = set()
        self._inexact: set[int] = set()
        """Messages with a request that lacks lanes or starts within a line, which the figures assume away."""

    def request(self, request: Request, addresses: Array, mask: Mask | None, batch: int) -> None:
        index, facts = request.instruction, self._facts
        message, address = facts.program.instructions[index].message, facts.proven.addresses.get(index)
        if not (address and message and facts.machine) or request.space == "private":
            return
        # The emulator makes several requests of a message with gaps, of a copy, and at a buffer's end.
        if request.size != message.bytes_per_address or request.writes == (message.access.value == "load"):
            self._inexact.add(index)
            return
        marked = np.where(True if mask is None else mask, addresses, -1)
        if address.lanes:
            unit = facts.machine.line_bytes if request.space == "global" else 4
            self._lanes(index, np.array(address.lanes), marked, unit)
        block = self._blocks[index]
        has_step = block.loop and block.loop.depth == 1 and address.step is not None
        if has_step and (moved := self._since((batch, index), index, marked, keeps=True)) is not None:
            self._note("steps", index, not np.any(moved % address.step if address.step else moved))
        moved = self._since(
            (batch, block.start, address.base), index, marked - address.offset * (marked >= 0)
        )
        if moved is not None:
            self._note("offsets", index, not np.any(moved))

    def _lanes(self, index: int, proven: Array, marked: Array, unit: int) -> None:
        rows = np.where(marked < 0, -1, marked - _lowest(marked) // unit * unit)
        hashes, firsts = np.unique(rows @ _FACTORS[: rows.shape[1]], return_index=True)
        new = [
            at for each, at in zip(hashes.tolist(), firsts, strict=True) if (index, each) not in self._rows
        ]
        self._rows.update((index, each) for each in hashes.tolist())
        for row in rows[new]:
            found = row[row >= 0]
            if len(found) == len(proven):
                self._note("lanes", index, np.array_equal(found - found[0], proven)) if len(found) else None
            elif len(proven) == len(row) and len(found):
                self._note("lanes", index, len(set(found - proven[row >= 0])) == 1)
            elif len(found):
                fits = any(set(found - found[0] + each) <= set(proven) for each in proven)
                self._note("lanes", index, fits and len(found) < len(proven))
            if len(found) and (len(found) != len(proven) or found.min() % unit):
                self._inexact.add(index)

    def _since(self, key: tuple[object, ...], index: int, marked: Array, keeps: bool = False) -> Array | None:
        """Returns how far the lanes that took part both times have moved since the request with that key."""
        before, earlier = self._latest.get(key, (index, None))
        if earlier is None or earlier.shape != marked.shape or (before >= index and not keeps):
            self._latest[key] = index, marked
            return None
        self._latest[key] = index, np.where(marked < 0, earlier, marked) if keeps else marked
        moved: Array = (marked - earlier)[(marked >= 0) & (earlier >= 0)]
        return moved

    def _note(self, claim: str, index: int, holds: bool) -> None:
        self.checked.add((claim, index))
        if not holds:
            self.wrong.add((claim, index))

    def finish(self, profile: Profile, counts: Counter[str]) -> None:
        facts, executions = self._facts, profile.executions
        for index, most in facts.proven.active_lanes.items():
            if executions[index] and not facts.program.instructions[index].all_lanes:
                self._note("active lanes", index, profile.active_lanes[index] <= most * executions[index])
        for loop, head, is_plausible in self._trips(executions):
            self._note("trip counts", loop, is_plausible) if head else None
        counts["loops that ran"] += sum(bool(executions[loop.stop - 1]) for loop in facts.flow.loops)
        for each in profile.traffic:
            counts["messages that ran"] += each.space != "private"
            address, ours = (
                facts.proven.addresses.get(each.instruction),
                facts.workload.traffic.get(each.instruction),
            )
            if ours and address and address.lanes and each.space == ours.space:
                is_equal = all(
                    getattr(ours, name) * each.requests == getattr(each, name) * ours.requests
                    for name in ("lines", "sectors", "passes", "collisions")
                )
                if is_equal or each.instruction not in self._inexact:
                    self._note("figures", each.instruction, is_equal)
                else:
                    counts["figures that differ by alignment or idle lanes"] += 1
        counts.update(claim for claim, _ in self.checked)

    def _trips(self, executions: list[int]) -> Iterator[tuple[int, int, bool]]:
        flow = self._facts.flow
        layout = Layout(flow)
        for loop, count in self._facts.proven.trip_counts.items():
            head, inside = flow.blocks[layout.heads[loop]], layout.numbers[loop]
            (last,) = (flow.blocks[each].stop - 1 for each in layout.exits(loop))
            per_entry = count + (not layout.is_past_middle(loop, last))
            before = [flow.blocks[each] for each in head.predecessors if each not in inside]
            entries, rest = divmod(executions[head.start], per_entry)
            most = sum(executions[each.stop - 1] for each in before)
            is_sure = all(len(each.successors) == 1 for each in before)
            yield (
                loop.start,
                executions[head.start],
                not rest and (entries == most if is_sure else entries <= most),
            )


def _lowest(marked: Array) -> Array:
    found: Array = np.where(marked < 0, 2**62, marked).min(axis=1, keepdims=True)
    return found


def check(built: Built, tally: Tally) -> None:
    case, listings, interfaces = built
    for name in listings:
        job = job_of(case, name, listings, interfaces.get(name), _EFFORT, DEADLINE)
        audited: set[str] = set()

        def audit_and_emulate(
            kernel: Kernel, *arguments: Any, job: Any = job, audited: set[str] = audited
        ) -> Profile:
            instructions = kernel.program.instructions
            text = " ".join(each.text for each in instructions[:50]) + str(len(instructions))
            if text in audited or len({each.text for each in job.listings}) > 1:
                return emulate(kernel, *arguments)
            audited.add(text)
            audit = Audit(facts_of(kernel.program, job.listings[0].build.launch))

            def add(self: Any, request: Request, addresses: Array, mask: Mask | None) -> None:
                audit.request(request, addresses, mask, id(self._weights))
                _ADD(self, request, addresses, mask)

            with patch.object(TrafficCounter, "add", add):
                profile = emulate(kernel, *arguments)
            audit.finish(profile, tally.counts)
            tally.counts["listings"] += 1
            for claim, index in sorted(audit.wrong):
                tally.wrong.append(f"{case.name} {job.name}: {claim} at line {instructions[index].line}")
            return profile

        with patch("isatool.engine.emulation.launches.emulate", audit_and_emulate):
            emulate_side(job)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--target", action="append", default=[])
    parser.add_argument("--toolchain", action="append", default=[], help="Sides of other APIs are left out.")
    parser.set_defaults(side=None, define=[])
    arguments, total = parser.parse_args(), Tally()
    for target in arguments.target or ["tgl"]:
        for given in cases_in(arguments.cases):
            tally, start = Tally(), time.process_time()
            try:
                is_saved = Path(given).is_dir()
                check(
                    saved(Path(given))
                    if is_saved
                    else compiled(given, target, arguments.toolchain, arguments),
                    tally,
                )
            except IsatoolError as error:
                print(f"{given}: {str(error).splitlines()[0]}")
            print(f"{target} {given} {time.process_time() - start:.1f} s {dict(tally.counts)}", flush=True)
            print(*(f"WRONG {each}\n" for each in tally.wrong), sep="", end="")
            total.counts += tally.counts
            total.wrong += tally.wrong
    print(f"In all: {dict(total.counts)}. Wrong: {len(total.wrong)}.")


if __name__ == "__main__":
    main()
