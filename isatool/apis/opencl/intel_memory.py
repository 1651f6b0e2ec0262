"""Unified shared memory and uncached buffers: Intel's extensions, which pyopencl does not bind."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import pyopencl as cl

from isatool.base.errors import EnvironmentFailure

USM = "cl_intel_unified_shared_memory"
BUFFER_PROPERTIES = "cl_intel_create_buffer_with_properties"

# From compute-runtime's cl_ext_private.h.
_MEM_FLAGS_INTEL, _LOCALLY_UNCACHED_RESOURCE = 0x10001, 1 << 18
_STATUS = POINTER(c_int)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "clHostMemAllocINTEL": (c_void_p, c_void_p, c_void_p, c_size_t, c_uint, _STATUS),
    "clSharedMemAllocINTEL": (c_void_p, c_void_p, c_void_p, c_void_p, c_size_t, c_uint, _STATUS),
    "clMemBlockingFreeINTEL": (c_int, c_void_p, c_void_p),
    "clSetKernelArgMemPointerINTEL": (c_int, c_void_p, c_uint, c_void_p),
    "clCreateBufferWithPropertiesINTEL": (
        c_void_p,
        c_void_p,
        c_void_p,
        c_uint64,
        c_size_t,
        c_void_p,
        _STATUS,
    ),
}


class IntelMemory:
    def __init__(self, context: cl.Context) -> None:
        self._context, self._device = context, context.devices[0]

    def host_pointer(self, nbytes: int) -> int:
        return self._create("clHostMemAllocINTEL", None, nbytes, 0)

    def shared_pointer(self, nbytes: int) -> int:
        return self._create("clSharedMemAllocINTEL", self._device.int_ptr, None, nbytes, 0)

    def free(self, pointer: int) -> None:
        self._call("clMemBlockingFreeINTEL", self._context.int_ptr, pointer)

    def set_argument(self, kernel: cl.Kernel, index: int, pointer: int) -> None:
        self._call("clSetKernelArgMemPointerINTEL", kernel.int_ptr, index, pointer)

    def uncached_buffer(self, nbytes: int) -> Any:
        properties = (c_uint64 * 3)(_MEM_FLAGS_INTEL, _LOCALLY_UNCACHED_RESOURCE, 0)
        handle = self._create("clCreateBufferWithPropertiesINTEL", properties, 0, nbytes, None)
        return cl.Buffer.from_int_ptr(handle, retain=False)

    def _create(self, name: str, *arguments: object) -> int:
        status = c_int()
        made = self._function(name)(self._context.int_ptr, *arguments, byref(status))
        if not made:
            raise EnvironmentFailure(f"{name} failed with status {status.value}.")
        return int(made)

    def _call(self, name: str, *arguments: object) -> None:
        if status := self._function(name)(*arguments):
            raise EnvironmentFailure(f"{name} failed with status {status}.")

    def _function(self, name: str) -> Any:
        find = ctypes.CDLL(cl._cl.__file__).clGetExtensionFunctionAddressForPlatform
        find.restype, find.argtypes = c_void_p, (c_void_p, c_char_p)
        address = find(self._device.platform.int_ptr, name.encode())
        if not address:
            raise EnvironmentFailure(f"The driver declares its extension, but has no {name}.")
        return ctypes.CFUNCTYPE(*_SIGNATURES[name])(address)
