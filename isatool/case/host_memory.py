"""How much memory this machine can spare. Linux grants more, and then kills the process that uses it."""

import re
from contextlib import suppress
from pathlib import Path

from isatool.base.errors import TooLarge

_NOT_WORTH_ASKING = 16 << 20


def available_host_bytes(root: Path = Path("/")) -> int:
    """Returns the available memory, capped by a container's limit."""
    available = re.search(r"MemAvailable:\s*(\d+) kB", (root / "proc/meminfo").read_text())
    assert available is not None
    limits = [int(available[1]) << 10]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int((root / "sys/fs/cgroup" / name).read_text()))
    return min(limits)


def require_host_memory(nbytes: int, what: str) -> None:
    if nbytes > _NOT_WORTH_ASKING and nbytes > (available := available_host_bytes()):
        raise TooLarge(
            f"{what} needs {nbytes / 2**30:.1f} GiB, and this machine has {available / 2**30:.1f} GiB of "
            "memory to spare. Lower a size with -D."
        )
