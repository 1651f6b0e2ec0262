"""OpenCL's buffers, images and samplers."""

from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from isatool.apis.opencl.device import describe
from isatool.apis.opencl.names import ADDRESSING, image_format
from isatool.apis.protocol import PAGE_BYTES
from isatool.base.errors import InputError
from isatool.case.contents import GUARD_BYTES, first_touched, guard_of
from isatool.case.interface import ParameterKind
from isatool.case.model import Array, ImageFormat, Sampler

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
        self._region: tuple[int, int] | None = None
        self._guards: list[int] = []
        """The offset of each guard region from the array's start, in bytes."""
        if array.image is None:
            self._allocate_buffer(guarded)
            return
        self._region = (array.shape[1], array.shape[0])
        flags = cl.mem_flags.READ_WRITE if "storage_image" in uses else cl.mem_flags.READ_ONLY
        try:
            self.handle = cl.create_image(queue.context, flags, _image_format(array.image), self._region)
        except cl.Error as error:
            raise InputError(
                f"{name}: {device.name} has no image of this format and size ({error})."
            ) from None

    def write(self, values: NDArray[Any]) -> None:
        cl.enqueue_copy(self._queue, self.handle, values, is_blocking=True, **self._whole("origin"))

    def read(self) -> NDArray[Any]:
        values = np.empty(self._array.shape, self._array.type)
        cl.enqueue_copy(self._queue, values, self.handle, is_blocking=True, **self._whole("origin"))
        return values

    def enqueue_copy_from(self, source: "DeviceArray") -> None:
        whole = self._whole("src_origin", "dest_origin") or {"byte_count": self._array.nbytes}
        cl.enqueue_copy(self._queue, self.handle, source.handle, **whole)

    def overrun(self) -> int | None:
        guard = np.empty(GUARD_BYTES, np.uint8)
        for start in self._guards:
            cl.enqueue_copy(self._queue, guard, self._guarded, src_offset=self._lead + start)
            if (index := first_touched(self._array, guard.data, start)) is not None:
                return index
        return None

    def release(self) -> None:
        self.handle.release()
        if self._lead:
            self._guarded.release()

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
        self._guarded = cl.Buffer(self._queue.context, flags, size)
        # A driver may otherwise defer the allocation until the buffer's first use.
        cl.enqueue_fill_buffer(self._queue, self._guarded, np.zeros(1, np.uint8), 0, 1)
        for start in self._guards:
            cl.enqueue_copy(self._queue, self._guarded, guard_of(self._array), dst_offset=self._lead + start)
        self.handle = self._guarded.get_sub_region(self._lead, nbytes) if self._lead else self._guarded

    def _whole(self, *origins: str) -> dict[str, Any]:
        return {} if self._region is None else {"region": self._region, **dict.fromkeys(origins, (0, 0))}


def create_sampler(context: cl.Context, sampler: Sampler) -> cl.Sampler:
    addressing = getattr(cl.addressing_mode, ADDRESSING[sampler.address])
    return cl.Sampler(
        context, sampler.normalized, addressing, getattr(cl.filter_mode, sampler.filter.upper())
    )


def _image_format(image: ImageFormat) -> cl.ImageFormat:
    order, channel = image_format(image)
    return cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, channel))
