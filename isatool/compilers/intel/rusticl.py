"""rusticl, Mesa's OpenCL, on an Intel GPU. It is only ever the driver of a present one."""

import re

from isatool.compilers.compiler import ByWidth
from isatool.compilers.intel import mesa
from isatool.compilers.intel.mesa_log import MesaLog
from isatool.compilers.targets import Target
from isatool.worker.process import Worker

VARIABLE_PREFIXES = (*mesa.VARIABLE_PREFIXES, "RUSTICL_")
dump_environment = mesa.dump_environment

_ENTRY_POINT = re.compile(r"^impl __wrapped_(\w+) \{", re.MULTILINE)


def part_for(output: str, entry: str) -> tuple[str, str]:
    """Splits the log into what precedes the kernel's last NIR, and the kernel's own part.

    Every kernel of a program is compiled, and only its NIR has its name. Most are compiled twice, and the
    second variant is the one that runs when a launch has no offset.
    """
    points = list(_ENTRY_POINT.finditer(output))
    last = max((point.start() for point in points if point[1] == entry), default=len(output))
    end = next((point.start() for point in points if point.start() > last), len(output))
    return output[:last], output[last:end]


def read_dump(worker: Worker, entry: str, target: Target | None) -> ByWidth:
    """A kernel with no fixed workgroup size has code for each SIMD width."""
    before, own = part_for(worker.output(), entry)
    log = MesaLog(target, is_shared=False)
    log.feed(before)
    earlier = len(log.dumps)
    log.feed(own)
    log.finish()
    return {dump.simd_width: dump for dump in log.dumps[earlier:]}
