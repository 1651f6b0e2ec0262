"""The loader's functions, which raise when they fail."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, byref, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from functools import cache
from typing import Any, TypeVar

from isatool.base.errors import EnvironmentFailure
from isatool.probes.backends.level_zero import LOADER_SONAME, types
from isatool.probes.backends.level_zero.types import Tagged, ZeResult

T = TypeVar("T", bound=Tagged)
Handle = int


_P, _OUT, _U32, _SIZE = c_void_p, POINTER(c_void_p), c_uint32, c_size_t
_COUNT, _REGION = POINTER(c_uint32), POINTER(types.CopyRegion)
_EVENTS = _P, _U32, _P
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "zeInit": (_U32,),
    "zeDriverGet": (_COUNT, _OUT),
    "zeDriverGetApiVersion": (_P, _COUNT),
    "zeDriverGetProperties": (_P, POINTER(types.DriverProperties)),
    "zeDeviceGet": (_P, _COUNT, _OUT),
    "zeDeviceGetProperties": (_P, POINTER(types.DeviceProperties)),
    "zeDeviceGetModuleProperties": (_P, POINTER(types.ModuleProperties)),
    "zeDeviceGetImageProperties": (_P, POINTER(types.ImageProperties)),
    "zeDeviceGetMemoryAccessProperties": (_P, POINTER(types.MemoryAccessProperties)),
    "zeDeviceGetMemoryProperties": (_P, _COUNT, POINTER(types.MemoryProperties)),
    "zeDeviceGetCommandQueueGroupProperties": (_P, _COUNT, POINTER(types.QueueGroupProperties)),
    "zeDevicePciGetPropertiesExt": (_P, POINTER(types.PciProperties)),
    "zeDeviceGetGlobalTimestamps": (_P, POINTER(c_uint64), POINTER(c_uint64)),
    "zeDeviceCanAccessPeer": (_P, _P, POINTER(c_uint8)),
    "zeContextCreate": (_P, POINTER(types.ContextDesc), _OUT),
    "zeMemAllocDevice": (_P, POINTER(types.DeviceAllocDesc), _SIZE, _SIZE, _P, _OUT),
    "zeMemAllocHost": (_P, POINTER(types.HostAllocDesc), _SIZE, _SIZE, _OUT),
    "zeMemAllocShared": (
        *(_P, POINTER(types.DeviceAllocDesc), POINTER(types.HostAllocDesc)),
        *(_SIZE, _SIZE, _P, _OUT),
    ),
    "zeMemFree": (_P, _P),
    "zeImageCreate": (_P, _P, POINTER(types.ImageDesc), _OUT),
    "zeImageDestroy": (_P,),
    "zeModuleCreate": (_P, _P, POINTER(types.ModuleDesc), _OUT, _OUT),
    "zeModuleBuildLogGetString": (_P, POINTER(_SIZE), _P),
    "zeModuleBuildLogDestroy": (_P,),
    "zeKernelCreate": (_P, POINTER(types.KernelDesc), _OUT),
    "zeKernelSetGroupSize": (_P, _U32, _U32, _U32),
    "zeKernelSetArgumentValue": (_P, _U32, _SIZE, _P),
    "zeEventPoolCreate": (_P, POINTER(types.EventPoolDesc), _U32, _OUT, _OUT),
    "zeEventPoolDestroy": (_P,),
    "zeEventCreate": (_P, POINTER(types.EventDesc), _OUT),
    "zeEventDestroy": (_P,),
    "zeEventHostSynchronize": (_P, c_uint64),
    "zeEventHostReset": (_P,),
    "zeEventQueryKernelTimestamp": (_P, POINTER(types.TimestampResult)),
    "zeCommandListCreateImmediate": (_P, _P, POINTER(types.QueueDesc), _OUT),
    "zeCommandListDestroy": (_P,),
    "zeCommandListAppendBarrier": (_P, *_EVENTS),
    "zeCommandListAppendMemoryCopy": (_P, _P, _P, _SIZE, *_EVENTS),
    "zeCommandListAppendMemoryCopyRegion": (_P, _P, _REGION, _U32, _U32, _P, _REGION, _U32, _U32, *_EVENTS),
    "zeCommandListAppendMemoryFill": (_P, _P, _P, _SIZE, _SIZE, *_EVENTS),
    "zeCommandListAppendImageCopy": (_P, _P, _P, *_EVENTS),
    "zeCommandListAppendImageCopyToMemory": (_P, _P, _P, _P, *_EVENTS),
    "zeCommandListAppendImageCopyFromMemory": (_P, _P, _P, _P, *_EVENTS),
    "zeCommandListAppendLaunchKernel": (_P, _P, POINTER(types.GroupCount), *_EVENTS),
}


class LevelZeroError(EnvironmentFailure):
    def __init__(self, function: str, status: int, log: str = "") -> None:
        name = (
            f"ZE_RESULT_ERROR_{ZeResult(status).name}" if status in set(ZeResult) else f"status {status:#x}"
        )
        super().__init__(f"{function} returned {name}. {log}".strip())
        self.function, self.status, self.log = function, status, log

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.function, self.status, self.log)

    @property
    def is_unsupported(self) -> bool:
        """True if the driver lacks the feature, which is not a fault."""
        return self.status in (
            ZeResult.UNSUPPORTED_FEATURE,
            ZeResult.UNSUPPORTED_VERSION,
            ZeResult.UNSUPPORTED_SIZE,
            ZeResult.UNSUPPORTED_IMAGE_FORMAT,
        )


@cache
def function(name: str) -> Callable[..., Any]:
    """Binds a function at its first use, since an old loader lacks the newer ones."""
    try:
        bound = _library()[name]
    except AttributeError:
        raise LevelZeroError(name, ZeResult.UNSUPPORTED_VERSION) from None

    def check(status: Any, *_: object) -> Any:
        if status:
            raise LevelZeroError(name, status)

    bound.argtypes, bound.restype, bound.errcheck = SIGNATURES[name], c_uint32, check
    return bound


def call(name: str, *arguments: object) -> None:
    function(name)(*arguments)


def create(name: str, *arguments: object) -> Handle:
    """Calls a function whose last argument receives the new handle or address."""
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle.value or 0


def query(name: str, handle: Handle, answer: T) -> T:
    call(name, handle, answer)
    return answer


def enumerate_all(name: str, element: Any, *arguments: object) -> list[Any]:
    """Calls an enumerating function twice: once for the count, and once for the items."""
    count = c_uint32()
    call(name, *arguments, count, None)
    answers = (element * count.value)(*(element() for _ in range(count.value)))
    if count.value:
        call(name, *arguments, count, answers)
    return answers[: count.value]  # type: ignore[no-any-return]


@cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(LOADER_SONAME)
    except OSError as error:
        raise EnvironmentFailure(f"The loader cannot be loaded: {error}.") from None
