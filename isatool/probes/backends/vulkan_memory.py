"""The probes' buffers on Vulkan, and the copies between them, on any queue."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import vulkan as vk

from isatool.apis.vulkan import memory
from isatool.apis.vulkan.device import Device
from isatool.apis.vulkan.images import Image
from isatool.probes.backends.protocol import Bytes, Copy, Memory, Unsupported
from isatool.results.probe_setup import MemoryKind

Recorder = Callable[[Any], None]

_DEVICE_UNCACHED = 0x80
# The flags to look for, and those to avoid.
_TYPES: dict[MemoryKind, tuple[tuple[int, ...], int]] = {
    "device": (memory.ON_DEVICE, 0),
    "pinned": (memory.ON_HOST, 0),
    "write-combined": ((memory.MAPPABLE,), memory.CACHED | memory.LOCAL),
    "mappable": ((memory.MAPPABLE | memory.LOCAL,), memory.CACHED),
    "uncached": ((memory.LOCAL | _DEVICE_UNCACHED,), 0),
}
_NO_POINTERS = "Vulkan works only on its own allocations."


def allocate(device: Device, kind: MemoryKind, nbytes: int) -> Memory:
    if kind not in _TYPES:
        raise Unsupported(_NO_POINTERS)
    wanted, avoided = _TYPES[kind]
    try:
        buffer = memory.Buffer(device, nbytes, vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, wanted, avoided)
    except memory.NoSuchMemoryType:
        raise Unsupported(f"The device has no {kind} memory type.") from None
    return Memory(
        kind, nbytes, buffer, np.frombuffer(buffer.mapped(), np.uint8) if kind == "pinned" else None
    )


@contextmanager
def mapped(block: Memory, nbytes: int, write: bool) -> Iterator[Bytes]:
    if block.kind in ("device", "uncached"):
        raise Unsupported("Vulkan maps only host-visible memory, and moves no data to do so.")
    if block.host is not None:
        yield block.host[:nbytes]
        return
    try:
        yield np.frombuffer(block.handle.mapped(), np.uint8, nbytes)
    finally:
        block.handle.unmap()


def copier(copy: Copy) -> Recorder:
    destination, source = copy.destination.handle, copy.source.handle
    if destination is None or source is None:
        raise Unsupported(_NO_POINTERS)
    if copy.rows:
        raise Unsupported("Vulkan has no rectangle copy between buffers.")
    if isinstance(destination, Image):
        record = destination.record_copy_from if isinstance(source, Image) else destination.record_upload
        return lambda buffer: record(buffer, source)
    if isinstance(source, Image):
        return lambda buffer: source.record_download(buffer, destination)
    from_offset, to_offset = (
        0 if end.host is None else copy.host_offset for end in (copy.source, copy.destination)
    )
    region = vk.VkBufferCopy(srcOffset=from_offset, dstOffset=to_offset, size=copy.nbytes)
    return lambda buffer: vk.vkCmdCopyBuffer(buffer, source.handle, destination.handle, 1, [region])
