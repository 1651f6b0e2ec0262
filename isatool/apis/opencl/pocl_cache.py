"""PoCL's cache, which PoCL never trims and never checks: a damaged entry crashes it.

So it gets a folder that ends with its worker, and what it built is kept in isatool's compile cache. It names
files by a hash of what they were built from, so one that does not fit is only ever unused.
"""

import os
import tempfile
from functools import cache
from pathlib import Path

from isatool.base.scratch import Scratch
from isatool.toolchain.cache import cache_root
from isatool.toolchain.compile_cache import load, store

_IN_THE_WORKER = "pocl-cache"


def pocl_folder() -> str:
    """For POCL_CACHE_DIR. PoCL loads its kernels from there as libraries, which a noexec /tmp forbids."""
    if os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOEXEC and os.access(cache_root(), os.W_OK):
        return str(_beside_the_toolchains().path)
    return _IN_THE_WORKER


@cache
def _beside_the_toolchains() -> Scratch:
    return Scratch(cache_root())


class PoclBuilds:
    """Those of one worker. `key` says what it builds."""

    def __init__(self, worker_folder: Path, key: object) -> None:
        self._folder, self._key = worker_folder / _IN_THE_WORKER, (_IN_THE_WORKER, key)
        self._restored: dict[str, bytes] = {}

    def restore(self) -> None:
        self._restored = load(self._key, dict[str, bytes]) or {}
        for name, content in self._restored.items():
            # A worker that is reused may have the file loaded.
            if not (file := self._folder / name).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)

    def keep(self) -> None:
        """Call it after a run, since PoCL finishes a build only when it knows the workgroup's size."""
        built = {str(file.relative_to(self._folder)): file for file in self._folder.glob("??/*/**/*")}
        contents = {name: file.read_bytes() for name, file in built.items() if file.is_file()}
        if contents.keys() - self._restored.keys():
            store(self._key, contents)
