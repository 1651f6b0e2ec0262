"""SASS from a Vulkan pipeline cache.

The format is not documented. It is known from driver 580, so the code is taken only when its length is
the "Binary Size" that the driver reports through VK_KHR_pipeline_executable_properties.
"""

import struct

import zstandard

from isatool.apis import binary
from isatool.apis.binary import UnreadableDump
from isatool.apis.nvml import compute_capability
from isatool.compilers.compiler import Dump
from isatool.compilers.nvidia.cubin import disassemble, with_header
from isatool.compilers.targets import Target
from isatool.emulation.nvidia.constants import Constants
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker

VARIABLE_PREFIXES: tuple[str, ...] = ()

_TAG = b"NVuc"
_SECTION_COUNT = struct.Struct("<8xH22x")
_SECTION = struct.Struct("<IIQ16x")
"""Each section has a type, a size, and an offset from the tag."""
_CODE = 1
_BANKS = {16: 1}
"""The constant bank that a type of section fills."""
_UNKNOWN_FORMAT = "the format of this driver's pipeline cache is not recognised"


def dump_environment() -> Environment:
    return binary.saving("binary").with_variables(__GL_SHADER_DISK_CACHE="0")


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    built = binary.take(worker.folder)
    if built is None or built.device_uuid is None:
        return None
    capability = worker.call(compute_capability, built.device_uuid)
    if capability is None:
        raise UnreadableDump("the driver's libnvidia-ml.so.1 is missing, or does not know this GPU")
    return dump_of(built, entry, "sm_{}{}".format(*capability), worker.deadline)


def machine_code(built: binary.Binary, worker: Worker) -> object:
    """Returns what decides how the build runs, with no call of the disassembler."""
    banks = [data for kind, data in _sections(built.data) if kind in _BANKS]
    return code_in(built.data), banks, [*map(built.statistics.get, ("Register Count", "Shared Memory Size"))]


def dump_of(built: binary.Binary, entry: str, architecture: str, deadline: float) -> Dump:
    code, size = code_in(built.data), built.statistics.get("Binary Size")
    if len(code) != size:
        reported = "no size" if size is None else f"{size:,}"
        raise UnreadableDump(f"{_UNKNOWN_FORMAT}: it has {len(code):,} bytes of code, and reports {reported}")
    text = disassemble(code, architecture, deadline)
    registers = built.statistics.get("Register Count")
    figures = [f"Used {registers} registers"] if registers else []
    constants = Constants(
        banks={_BANKS[kind]: data for kind, data in _sections(built.data) if kind in _BANKS},
        local_bytes=built.statistics.get("Shared Memory Size"),
        # The driver leaves other bits in this figure's high word.
        private_bytes=built.statistics.get("Local Memory Size", 0) & 0xFFFFFFFF or None,
    )
    return Dump(
        entry, with_header(text, entry, architecture, figures), 32, intermediates=constants.as_files()
    )


def code_in(cache: bytes) -> bytes:
    found = [data for kind, data in _sections(cache) if kind == _CODE]
    if len(found) != 1:
        raise UnreadableDump(_UNKNOWN_FORMAT)
    return found[0]


def _sections(cache: bytes) -> list[tuple[int, bytes]]:
    try:
        frame = cache[cache.index(zstandard.FRAME_HEADER) :]
        contents = zstandard.ZstdDecompressor().decompressobj().decompress(frame)
        contents = contents[contents.index(_TAG) :]
        (count,) = _SECTION_COUNT.unpack_from(contents)
        sections = _SECTION.iter_unpack(contents[_SECTION_COUNT.size :][: count * _SECTION.size])
        return [(kind, contents[offset : offset + size]) for kind, size, offset in sections]
    except (ValueError, struct.error, zstandard.ZstdError):
        raise UnreadableDump(_UNKNOWN_FORMAT) from None
