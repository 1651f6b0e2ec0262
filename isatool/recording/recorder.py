"""Decides which launches are worth copying, and keeps the best two of each pipeline."""

import re
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from isatool.recording.model import CannotRecord, Pipeline, RecordedLaunch, Span, blocks_of
from isatool.recording.store import Content, Store, name_of

KEPT_LAUNCHES = 2
# A launch is copied again only if it is this much larger, so the copies cost a fixed multiple of the largest.
_GROWTH = 4
# While no launch has changed anything or could be recorded, ever later ones are tried.
_MOST_ATTEMPTS = 6
_NEVER = 2**63
# The layers' answer has room for this many, and each snapshot that is under way takes an allocation.
_MOST_COPIES, _MOST_UNDER_WAY = 250, 1024


@dataclass(eq=False)
class Snapshot:
    """The copies that a layer makes around one launch, one after another in one buffer."""

    pipeline: Pipeline
    launch: RecordedLaunch
    before: list[Span]
    after: list[Span]

    @property
    def offsets(self) -> list[int]:
        """Where each copy starts, and then where the last ends."""
        return [0, *accumulate(-(-span.size // 16) * 16 for span in (*self.before, *self.after))]


class Recorder:
    """Shared by the threads that listen to a program's processes."""

    def __init__(self, store: Store, names: Sequence[str], runs_kernels: bool) -> None:
        self.store, self.runs_kernels = store, runs_kernels
        self._patterns = [
            re.compile(".*".join(map(re.escape, name.split("*"))), re.IGNORECASE | re.DOTALL)
            for name in names
        ]
        self._pipelines: dict[Hashable, Pipeline] = {}
        self._under_way: set[Snapshot] = set()
        self._lock = threading.RLock()
        self.notes: dict[str, None] = {}

    @property
    def pipelines(self) -> list[Pipeline]:
        """Those that were launched, the one that took the most time first."""
        launched = (each for each in self._pipelines.values() if each.dispatches)
        return sorted(launched, key=lambda each: (-(each.seconds or 0), -each.dispatches))

    def pipeline(self, key: Hashable, make: Callable[[], Pipeline]) -> Pipeline:
        with self._lock:
            if key not in self._pipelines:
                made = self._pipelines[key] = make()
                made.number = len(self._pipelines) - 1
                made.is_wanted = not self._patterns or any(each.search(made.name) for each in self._patterns)
            return self._pipelines[key]

    def count(self, pipeline: Pipeline, dispatches: int = 0, seconds: float | None = None) -> None:
        with self._lock:
            pipeline.dispatches += dispatches
            if seconds is not None and self.runs_kernels:
                pipeline.seconds = (pipeline.seconds or 0) + seconds

    def pass_over_inherited(self) -> list[int]:
        """Returns the answer for a launch with handles that were made before a fork, and so are not known."""
        self.notes["A forked child launched kernels with its parent's handles. Those are not recorded."] = (
            None
        )
        return [_NEVER, _NEVER, 0, 0]

    def plan(
        self, pipeline: Pipeline, number: int, size: int, describe: Callable[[], RecordedLaunch]
    ) -> tuple[Snapshot | None, list[int]]:
        """Returns the snapshot to take of a handle's `number`th launch, and the answer that the layer reads.

        The answer says at which launch, or above which size, to ask again. Then it lists any copies.
        """
        with self._lock:
            snapshot, is_larger = None, size >= _GROWTH * pipeline.largest_attempt
            if pipeline.is_wanted and (self._lacks_launches(pipeline) or is_larger):
                pipeline.attempts += 1
                pipeline.largest_attempt = max(pipeline.largest_attempt, size, 1)
                try:
                    snapshot = self._snapshot(pipeline, describe())
                except CannotRecord as reason:
                    pipeline.reasons[str(reason)] = None
            if not pipeline.is_wanted:
                return None, [_NEVER, _NEVER, 0, 0]
            again = 2 * number if pipeline.attempts < _MOST_ATTEMPTS else _NEVER
            answer = [again, min(_GROWTH * pipeline.largest_attempt - 1, _NEVER), 0, 0]
        if snapshot and self.runs_kernels:
            *starts, answer[2] = snapshot.offsets
            answer[3] = len(snapshot.before)
            for span, start in zip((*snapshot.before, *snapshot.after), starts, strict=True):
                answer += [span.buffer, span.offset, start, span.size]
        return snapshot, answer

    def keep(self, snapshot: Snapshot, copies: bytes | None) -> None:
        """`copies` is None for a launch that nothing ran."""
        pipeline, launch = snapshot.pipeline, snapshot.launch
        try:
            contents = {} if copies is None else _read(snapshot, memoryview(copies))
            with self._lock:
                self._keep_if_better(pipeline, launch, contents)
        except CannotRecord as reason:
            pipeline.reasons[str(reason)] = None
        self.release(snapshot)

    def release(self, snapshot: Snapshot, reason: str | None = None) -> None:
        """With no reason, its launch was never submitted, so another may take its place."""
        with self._lock:
            if snapshot in self._under_way and reason:
                snapshot.pipeline.reasons[reason] = None
            self._under_way.discard(snapshot)

    def _lacks_launches(self, pipeline: Pipeline) -> bool:
        under_way = sum(each.pipeline is pipeline for each in self._under_way)
        useful = sum(bool(launch.after) or not self.runs_kernels for launch in pipeline.launches)
        if pipeline.attempts < KEPT_LAUNCHES:
            # One launch of every pipeline is worth more than a second of some.
            return not (useful + under_way) or self.store.size <= self.store.limit / 2
        return not (useful + under_way) and pipeline.attempts < _MOST_ATTEMPTS

    def _snapshot(self, pipeline: Pipeline, launch: RecordedLaunch) -> Snapshot:
        before = [*dict.fromkeys(filter(None, [*launch.spans(), launch.indirect]))]
        snapshot = Snapshot(pipeline, launch, before, sorted(launch.writable))
        if self.runs_kernels:
            self.store.require_room(sum(block.size for block in blocks_of(launch)))
            if len(snapshot.offsets) > _MOST_COPIES:
                raise CannotRecord(f"It binds more than {_MOST_COPIES // 2} buffers.")
            waiting = sum(each.offsets[-1] for each in self._under_way)
            if len(self._under_way) >= _MOST_UNDER_WAY or waiting > 2 * self.store.limit:
                raise CannotRecord(
                    "Too many copies were waiting for the device. Choose kernels with --kernel."
                )
        elif launch.indirect:
            raise CannotRecord("Its size is in a buffer, which nothing filled.")
        self._under_way.add(snapshot)
        return snapshot

    def _keep_if_better(
        self, pipeline: Pipeline, launch: RecordedLaunch, contents: dict[str, Content]
    ) -> None:
        if any(_is_same(launch, other) for other in pipeline.launches):
            return
        ranked = sorted([*pipeline.launches, launch], key=lambda each: each.merit, reverse=True)
        # Beside one that changed something, a launch that changed nothing is only a repeat.
        kept = [each for each in ranked[:KEPT_LAUNCHES] if each.after or not ranked[0].after]
        kept = kept if ranked[0].after or not self.runs_kernels else kept[:1]
        if launch in kept:
            self.store.add(contents, launch.files)
            self.store.remove(name for each in pipeline.launches if each not in kept for name in each.files)
            pipeline.launches = kept


def _is_same(one: RecordedLaunch, other: RecordedLaunch) -> bool:
    def facts(launch: RecordedLaunch) -> object:
        values = [each for each in launch.arguments.values() if isinstance(each, bytes)]
        return (
            launch.size,
            launch.group_size,
            values,
            [span.size for span in launch.spans()],
            sorted(launch.files),
        )

    return facts(one) == facts(other)


def _read(snapshot: Snapshot, copies: memoryview) -> dict[str, Content]:
    """Fills in the launch's files, and returns their contents."""
    launch, starts = snapshot.launch, iter(snapshot.offsets)
    before, after = (
        {span: copies[start : start + span.size] for span, start in zip(spans, starts, strict=False)}
        for spans in (snapshot.before, snapshot.after)
    )
    if launch.indirect:
        launch.size = tuple(before[launch.indirect].cast("I"))
    if not all(launch.size):
        raise CannotRecord("It has no workgroups.")
    contents: dict[str, Content] = {}
    for block in blocks_of(launch):
        content: Content = before[block.spans[0]]
        if len(content) != block.size:
            content = bytearray(block.size)
            for span in block.spans:
                content[span.start - block.start : span.start - block.start + span.size] = before[span]
        _require_no_addresses(content, block.start, launch.addresses)
        launch.before[block] = name = name_of(content)
        contents[name] = content
    for span, content in after.items():
        if not np.array_equal(np.frombuffer(content, np.uint8), np.frombuffer(before[span], np.uint8)):
            launch.after[span] = name = name_of(content)
            contents[name] = content
    return contents


def _require_no_addresses(content: Content, start: int, addresses: Sequence[range]) -> None:
    """What such an address leads to was not copied, and in a replay it would lead nowhere."""
    skipped = -start % 8
    if addresses and len(content) >= skipped + 8:
        words = np.frombuffer(content, np.uint64, (len(content) - skipped) // 8, skipped)
        low, high = (
            np.array(ends, np.uint64)
            for ends in zip(*sorted((r.start, r.stop) for r in addresses), strict=True)
        )
        words = words[(words >= low[0]) & (words < high.max())]
        if (words < np.maximum.accumulate(high)[np.searchsorted(low, words, "right") - 1]).any():
            raise CannotRecord(
                "One of its buffers holds a device address, and only those in push constants are followed."
            )
