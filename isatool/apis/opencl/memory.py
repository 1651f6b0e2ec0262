"""OpenCL's buffers, images and samplers."""

from typing import Any

import numpy as np
import pyopencl as cl

from isatool.apis.opencl.device import describe
from isatool.apis.opencl.names import ADDRESSING, image_format
from isatool.apis.protocol import PAGE_BYTES, require_aligned
from isatool.base.errors import InputError
from isatool.case.contents import GUARD_BYTES, first_touched, guard_of
from isatool.case.interface import ParameterKind
from isatool.case.model import Array, ImageFormat, Sampler
from isatool.case.steps import Memory
from isatool.case.storage import Raw

# From Battlemage on, Intel's runtime compresses buffers and ANV does not, which would favour OpenCL.
_MEM_UNCOMPRESSED_HINT_INTEL = 1 << 22


class DeviceArray:
    """A buffer or image with no host pointer, which drivers keep in the device's own memory."""

    def __init__(
        self,
        queue: cl.CommandQueue,
        name: str,
        array: Array,
        uses: frozenset[ParameterKind],
        guarded: bool = False,
    ) -> None:
        self._queue, self._array = queue, array
        device = queue.device
        if array.nbytes > device.max_mem_alloc_size:
            raise InputError(
                f"{name} takes {array.nbytes:,} bytes, but {device.name} allows "
                f"{device.max_mem_alloc_size:,} in one buffer. Lower a size with -D."
            )
        self.handle: Any
        self._whole: Any
        """The allocation, with its guards. Sub-buffers may overlap, so all copies go through it."""
        self._region: tuple[int, int] | None = None
        self._guards: list[int] = []
        """The offset of each guard region from the array's start, in bytes."""
        self._lead = 0
        self._views: dict[tuple[int, int], cl.Buffer] = {}
        if array.image is None:
            self._allocate_buffer(guarded)
            return
        self._region = (array.shape[1], array.shape[0])
        flags = cl.mem_flags.READ_WRITE if "storage_image" in uses else cl.mem_flags.READ_ONLY
        try:
            self.handle = self._whole = cl.create_image(
                queue.context, flags, _image_format(array.image), self._region
            )
        except cl.Error as error:
            raise InputError(
                f"{name}: {device.name} has no image of this format and size ({error})."
            ) from None

    def write(self, raw: Raw) -> None:
        cl.enqueue_copy(self._queue, self._whole, raw, is_blocking=True, **self._place("dst_offset"))

    def read(self) -> Raw:
        raw = np.empty(self._array.nbytes, np.uint8)
        cl.enqueue_copy(self._queue, raw, self._whole, is_blocking=True, **self._place("src_offset"))
        return raw

    def enqueue_copy_from(self, source: "DeviceArray", offset: int = 0) -> None:
        place: dict[str, Any] = {"region": self._region, "src_origin": (0, 0), "dest_origin": (0, 0)}
        if self._region is None:
            place = {
                "byte_count": source._array.nbytes,
                "src_offset": source._lead,
                "dst_offset": self._lead + offset,
            }
        cl.enqueue_copy(self._queue, self._whole, source._whole, **place)

    def argument(self, memory: Memory) -> Any:
        """Returns the handle for a kernel. That of a view is a sub-buffer."""
        if memory.window is None:
            return self.handle
        require_aligned(memory, self._queue.device.mem_base_addr_align // 8, self._queue.device.name)
        region = self._lead + memory.window.offset, memory.window.nbytes
        if region not in self._views:
            self._views[region] = self._whole.get_sub_region(*region)
        return self._views[region]

    def overrun(self) -> int | None:
        guard = np.empty(GUARD_BYTES, np.uint8)
        for start in self._guards:
            cl.enqueue_copy(self._queue, guard, self._whole, src_offset=self._lead + start)
            if (index := first_touched(self._array, guard.data, start)) is not None:
                return index
        return None

    def release(self) -> None:
        for handle in (*self._views.values(), self.handle):
            handle.release()
        if self._lead:
            self._whole.release()

    def _allocate_buffer(self, guarded: bool) -> None:
        """Only a CPU has a guard in front too: that takes a sub-buffer, which could slow a GPU."""
        device, nbytes = self._queue.device, self._array.nbytes
        described, flags = describe(device), int(cl.mem_flags.READ_WRITE)
        if described.implementation == "neo":
            flags |= _MEM_UNCOMPRESSED_HINT_INTEL
        if guarded and nbytes + 2 * GUARD_BYTES <= device.max_mem_alloc_size:
            self._guards = [nbytes, -GUARD_BYTES] if described.kind == "cpu" else [nbytes]
        self._lead = -min([0, *self._guards])
        size = max(nbytes + GUARD_BYTES * len(self._guards), PAGE_BYTES if described.kind == "gpu" else 0)
        self._whole = cl.Buffer(self._queue.context, flags, size)
        # A driver may otherwise defer the allocation until the buffer's first use.
        cl.enqueue_fill_buffer(self._queue, self._whole, np.zeros(1, np.uint8), 0, 1)
        for start in self._guards:
            cl.enqueue_copy(self._queue, self._whole, guard_of(self._array), dst_offset=self._lead + start)
        self.handle = self._whole.get_sub_region(self._lead, nbytes) if self._lead else self._whole

    def _place(self, offset_keyword: str) -> dict[str, Any]:
        return {"region": self._region, "origin": (0, 0)} if self._region else {offset_keyword: self._lead}


def create_sampler(context: cl.Context, sampler: Sampler) -> cl.Sampler:
    addressing = getattr(cl.addressing_mode, ADDRESSING[sampler.address])
    return cl.Sampler(
        context, sampler.normalized, addressing, getattr(cl.filter_mode, sampler.filter.upper())
    )


def _image_format(image: ImageFormat) -> cl.ImageFormat:
    order, channel = image_format(image)
    return cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, channel))
