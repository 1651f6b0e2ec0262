"""A program's pipelines and launches, in the same words for every API."""

from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import NamedTuple

from isatool.base.registry import Api
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.case.model import LocalMemory
from isatool.case.steps import Size


class CannotRecord(Exception):
    """The message says why, as a sentence about the launch."""


class RecordedDevice(NamedTuple):
    name: str
    driver: str
    is_cpu: bool
    target: str | None


@dataclass(frozen=True, order=True)
class Span:
    """Bytes of a buffer. Spans of different buffers may overlap in one allocation."""

    allocation: int
    start: int
    """In the allocation."""
    size: int
    buffer: int
    offset: int
    """In the buffer."""

    @property
    def extent(self) -> tuple[int, int, int]:
        """Spans with the same extent are the same memory."""
        return self.allocation, self.start, self.size


@dataclass(frozen=True)
class Address:
    """A number in the push constants that points at a span."""

    span: Span


Passed = Span | tuple[Span, ...] | Address | LocalMemory | bytes
"""What a launch gives one parameter. A tuple has a span for each descriptor of an array."""


class Block(NamedTuple):
    """The memory behind one span, or behind several that overlap."""

    start: int
    size: int
    spans: tuple[Span, ...]


@dataclass(eq=False)
class RecordedLaunch:
    size: Size
    """Vulkan counts workgroups, and OpenCL work-items."""
    group_size: Size | None
    arguments: dict[str, Passed]
    """By place: `set0_binding1`, `offset16`, or the position of an OpenCL argument."""
    writable: set[Span]
    indirect: Span | None = None
    """Holds the size, which is known only when the launch has run."""
    addresses: tuple[range, ...] = ()
    """The device addresses of the program's buffers, if the kernel could follow one that it loads."""
    before: dict[Block, str] = field(default_factory=dict)
    """The file that has each block's contents. It is empty for a launch that nothing ran."""
    after: dict[Span, str] = field(default_factory=dict)
    """The file that has each span that the launch changed."""

    def spans(self) -> list[Span]:
        return [span for passed in self.arguments.values() for span in spans_in(passed)]

    @property
    def is_generated(self) -> bool:
        """True if nothing ran it, so that there are no contents."""
        return not self.before and bool(self.spans())

    @property
    def files(self) -> list[str]:
        return [*self.before.values(), *self.after.values()]

    @property
    def merit(self) -> tuple[bool, int]:
        """A launch that changed nothing cannot be verified, and a larger one says more about speed."""
        return bool(self.after), prod(self.size)


@dataclass(eq=False)
class Pipeline:
    """One kernel as one device built it. Every process and handle that has it shares this."""

    api: Api
    name: str
    device: RecordedDevice
    code: bytes
    """SPIR-V, or the text of OpenCL C."""
    options: BuildOptions
    interface: KernelInterface | None = None
    """OpenCL's is asked for once the program has ended."""
    folder: Path | None = None
    """The program's working directory, where OpenCL looks for includes."""
    number: int = 0
    """How many the program had used before it."""
    is_wanted: bool = True
    dispatches: int = 0
    seconds: float | None = None
    launches: list[RecordedLaunch] = field(default_factory=list)
    reasons: dict[str, None] = field(default_factory=dict)
    """Why launches were not recorded."""
    attempts: int = 0
    largest_attempt: int = 0


def spans_in(passed: Passed | None) -> tuple[Span, ...]:
    if isinstance(passed, Span | Address):
        return (passed if isinstance(passed, Span) else passed.span,)
    return passed if isinstance(passed, tuple) else ()


def blocks_of(launch: RecordedLaunch) -> list[Block]:
    groups: list[list[Span]] = []
    end = 0
    for span in sorted(set(launch.spans())):
        if groups and groups[-1][0].allocation == span.allocation and span.start < end:
            groups[-1].append(span)
            end = max(end, span.start + span.size)
        else:
            groups.append([span])
            end = span.start + span.size
    return list(map(_block, groups))


def _block(spans: list[Span]) -> Block:
    """A shared block starts at a multiple of 256, so that its views stay as well aligned as they were."""
    is_shared = len({span.extent for span in spans}) > 1
    start = spans[0].start - spans[0].start % (256 if is_shared else 1)
    return Block(start, max(span.start + span.size for span in spans) - start, tuple(spans))
