"""Does what an issue's steps say, as someone would who has a C compiler and a driver, and no isatool."""

import os
import re
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import pyopencl

from isatool.compilers.intel.igc_dumps import read_folder
from isatool.compilers.intel.mesa_log import MesaLog
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.toolchain.cache import ToolchainCache, cache_root
from isatool.toolchain.components import cpu_driver, ensure, validation_layer
from isatool.toolchain.debian.archive import Archive
from isatool.toolchain.debian.mirrors import configured_mirrors
from isatool.toolchain.environment import Environment
from isatool.toolchain.resolve import resolve


@cache
def development_files():
    """Debian's headers, and a loader to link for each API. They are not installed on the machine."""
    folder = cache_root() / "test-headers"
    toolchains = ToolchainCache.locate()
    with toolchains.locked():
        if not folder.is_dir():
            draft = Path(tempfile.mkdtemp(dir=cache_root()))
            with Archive(toolchains.indexes, configured_mirrors()) as debian:
                for name in ("libvulkan-dev", "opencl-c-headers"):
                    (draft / "deb").write_bytes(debian.download(debian.suite("bookworm").newest(name)))
                    subprocess.run(["dpkg-deb", "--extract", draft / "deb", draft], check=True)
            (draft / "deb").unlink()
            draft.rename(folder)
    return folder / "usr/include"


class Maintainer:
    def __init__(self, bug, folder):
        with ZipFile(bug.archive) as archive:
            archive.extractall(folder)
        self.folder = folder / Path(bug.archive).stem
        self.commands = "".join(re.findall(r"```sh\n(.*?)```", bug.text, re.DOTALL)).splitlines()
        self._libraries = folder / "libraries"
        self._libraries.mkdir()
        opencl = next((Path(pyopencl.__file__).parent / ".libs").glob("libOpenCL*"))
        vulkan = ensure("vulkan-loader")[0].main_file
        for name, library in {"libOpenCL.so": opencl, opencl.name: opencl, "libvulkan.so": vulkan}.items():
            (self._libraries / name).symlink_to(library)

    def build(self, side):
        paths = {"CPATH": str(development_files()), "LIBRARY_PATH": str(self._libraries)}
        command = f"{self.command(f'^cc -o {side} ')} -Wall -Werror"
        subprocess.run(command, shell=True, check=True, cwd=self.folder, env=os.environ | paths)

    def dump(self, side, build):
        """The listing that the real driver prints for the program, on the stand-in GPU."""
        toolchain = resolve(build.toolchain, "igc" if build.api == "opencl" else "mesa")
        target = find_target(build.target)
        done = self.execute(self.command(rf"\./{side} .*# dumps"), toolchain.environment + stand_in(target))
        if build.api == "opencl":
            return self.dumped(side, build.entry)
        log = MesaLog(target, is_shared=False)
        log.feed(done.stderr)
        log.finish()
        return log.dumps[-1].text

    def dumped(self, side, entry):
        (text,) = [dump.text for _, dump in read_folder(self.folder / f"{side}-dump") if dump.name == entry]
        return text

    def run_on_cpu(self, side, api):
        """Each output's printed index, element and sum."""
        environment = cpu_driver(api) + (validation_layer() if api == "vulkan" else Environment())
        printed = self.execute(self.command(rf"\./{side} .*# runs"), environment).stdout
        assert "Validation" not in printed, printed
        rows = re.findall(r"^(.*)\[(\d+)\] = (\S+), sum = (\S+)$", printed, re.MULTILINE)
        return {name: (int(index), float(value), float(total)) for name, index, value, total in rows}

    def command(self, pattern):
        (line,) = [line for line in self.commands if re.search(pattern, line)]
        return line

    def execute(self, line, environment, program=None):
        words = shlex.split(line, comments=True)
        first = next(index for index, word in enumerate(words) if "=" not in word)
        variables = dict(word.split("=", 1) for word in words[:first])
        environment += Environment(library_dirs=(self._libraries,))
        done = subprocess.run(
            environment.command(str(program or self.folder / words[first]), *words[first + 1 :]),
            cwd=self.folder,
            env=environment.applied_to(dict(os.environ)) | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr[-2000:]
        return done
