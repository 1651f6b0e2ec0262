"""A first install and the warm path, beside their baselines. Downloads about 400 MB.

The baseline of the install is curl and dpkg-deb on the same packages, one after the other, with no
package lists to read and nothing checked.
"""

import os
import subprocess
import tempfile
import time
import timeit
from pathlib import Path

from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.components import ensure
from isatool.toolchain.debian.archive import Archive
from isatool.toolchain.debian.mirrors import configured_mirrors
from isatool.toolchain.plan import make_plan
from isatool.toolchain.request import parse_request
from isatool.toolchain.resolve import resolve
from isatool.toolchain.store import size_on_disk

FIRST_RUN = ("shaderc", "pocl", "lavapipe", "mesa-22.3", "igc-1.0")


def first_install(folder: Path) -> None:
    start = time.perf_counter()
    ensure(*FIRST_RUN)
    ours = time.perf_counter() - start
    cache = ToolchainCache.locate()
    with Archive(cache.indexes, configured_mirrors()) as archive:
        packages = {
            each for name in FIRST_RUN for each in make_plan(parse_request(name), archive, []).packages
        }
    start = time.perf_counter()
    for package in packages:
        subprocess.run(["curl", "-sSfLo", folder / "one.deb", package.url], check=True)
        subprocess.run(["dpkg-deb", "-x", folder / "one.deb", folder / package.folder_name], check=True)
    baseline = time.perf_counter() - start
    print(
        f"first run: {len(packages)} packages, {sum(each.size for each in packages) / 1e6:.0f} MB and "
        f"{size_on_disk(cache.indexes) / 1e6:.0f} MB of lists, "
        f"{size_on_disk(cache.folder) / 1e6:.0f} MB on disk"
    )
    print(f"install: {ours:.1f} s; curl and dpkg-deb: {baseline:.1f} s")


def warm_path() -> None:
    seconds = min(timeit.repeat(lambda: resolve("mesa-22.3", "mesa"), number=1, repeat=50))
    print(f"warm resolve: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ISATOOL_CACHE"] = scratch
        first_install(Path(scratch))
        warm_path()
