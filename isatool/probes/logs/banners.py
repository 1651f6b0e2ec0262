"""Reads the lines that name a device. The tools print them so similarly that one reader serves all."""

import re
from collections.abc import Iterator

from isatool.probes.logs.model import Banner, Log, LogLine

_DEVICE = re.compile(r"(?:(?P<api>CUDA|Vulkan|Metal|ROCm|oneAPI) )?Device(?: \d+)? ?: ?(?P<name>.*)", re.I)
_NAME = re.compile(r"name : (.+)", re.I)  # ze_peak, on the line after a bare `Device :`.
_DRIVER = re.compile(r"Driver(?: ?version)? ?: ?(.+)", re.I)
_BACKEND = re.compile(r"Backend: (\w+)|=== (\w+) backend ===", re.I)
_PLATFORM = re.compile(r"(?:OpenCL )?Platform(?: \d+)?: .+", re.I)
_LEVEL_ZERO = re.compile(r"LevelZero driver version: (.+)", re.I)


def read_banners(log: Log) -> Iterator[Banner]:
    api = driver = None
    for index, line in enumerate(log.lines):
        if backend := line.match(_BACKEND):
            api, driver = (backend[1] or backend[2]).lower(), None
        elif line.match(_PLATFORM):
            api, driver = "opencl", None
        elif level_zero := line.match(_LEVEL_ZERO):
            api, driver = "level-zero", level_zero[1]
        elif device := line.match(_DEVICE):
            following = log.lines[index + 1 : index + 3]
            if device["name"]:
                own_api = device["api"].lower() if device["api"] else api
                yield Banner(line.number, device["name"], own_api, _first(_DRIVER, following) or driver)
            elif name := _first(_NAME, following):
                yield Banner(line.number, name, "level-zero")


def names_a_device(line: LogLine) -> bool:
    return line.match(_DEVICE) is not None


def _first(pattern: re.Pattern[str], lines: list[LogLine]) -> str | None:
    return next((found[1] for line in lines if (found := line.match(pattern))), None)
