"""The conditions of one probe test, in the same words for every API and every log."""

from typing import Literal

from msgspec import Struct

Operation = Literal[
    "copy",  # a copy command: read, write, or buffer to buffer
    "rectangle",  # a copy command over rows
    "image",  # a copy command from or to an image
    "fill",
    "map",
    "unmap",
    "mapped-copy",  # the CPU's memcpy from or to a mapped pointer
    "migrate",  # shared memory, touched by the side that does not hold it
    "stream",  # a kernel that passes over its data once
    "first-use",  # a stream kernel on data that a transfer may just have brought
    "reuse",  # a kernel that reads one working set over and over
    "chase",  # dependent loads
    "mad",
    "launch",  # from submitting a kernel to its start
    "dispatch",  # one of many empty kernels, back to back
    "round-trip",  # from submitting a kernel to seeing it finished
    "other",  # a log's row that no rule compares
]
Direction = Literal["to-device", "to-host", "on-device", "on-host", "peer"]
MemoryKind = Literal[
    "pageable",  # malloc's
    "pinned",  # the API's host memory, cached by the CPU
    "usm",  # host memory of OpenCL's unified shared memory
    "write-combined",  # the API's host memory, not cached by the CPU
    "shared",  # migrates between host and device
    "device",
    "uncached",  # the device's memory, past its caches
    "mappable",  # the device's memory, which the CPU reaches across the bus
    "local",  # a workgroup's
    "image",
]
TRANSFER_QUEUE = "transfer-queue"
"""The `variant` of a copy on a queue that can only copy."""


class Setup(Struct, kw_only=True, frozen=True, omit_defaults=True):
    """None is unknown, or does not apply. JSON leaves those fields out."""

    operation: Operation
    direction: Direction | None = None
    memory: MemoryKind | None = None
    """The host's memory in a transfer, and otherwise the memory that the device works on."""
    size: int | None = None
    """The bytes of one buffer, or of the working set."""
    alignment: int | None = None
    """The largest power of two, up to 4,096, that divides the host's address."""
    blocking: bool | None = None
    data: Literal["random", "zeros"] | None = None
    compressed: bool | None = None
    """Whether a buffer was asked to be compressible."""
    clock: Literal["host", "device"] | None = None
    pattern: str | None = None
    """A stream's read, write, copy, scale or triad; a mad chain's shape; or a peer copy's route."""
    type: str | None = None
    """fp16, fp32, fp64, int32, or another that a log has."""
    width: int | None = None
    """The vector width."""
    row_bytes: int | None = None
    """The width of a rectangle copy."""
    peer: str | None = None
    """The label of the device that is copied to."""
    variant: str | None = None
    """Whatever else sets a row apart, such as its engine. Rules compare only rows that agree in it."""
