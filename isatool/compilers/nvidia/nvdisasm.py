"""NVIDIA's disassembler: the one from its package on PyPI, or else the machine's."""

import shutil
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path

from isatool.apis.binary import UnreadableDump
from isatool.toolchain.compile_cache import cached, stamp

_PACKAGE = "nvidia-cuda-nvdisasm"


def disassemble(code: bytes, architecture: str | None, deadline: float) -> str:
    """A cubin, or bare instructions for an architecture such as `sm_90`. Encodings hold the wait masks."""
    form = ["--binary", architecture.replace("sm_", "SM")] if architecture else ["--print-code"]
    failure = UnreadableDump(f"there is no nvdisasm. Install {_PACKAGE} from PyPI")
    # The package no longer knows Volta, and an old toolkit does not know the newest GPUs.
    for program in programs():
        try:
            return _run(program, [*form, "--print-instruction-encoding"], code, deadline)
        except UnreadableDump as error:
            failure = error
    raise failure


def programs() -> list[Path]:
    files = (file for package in metadata.distributions(name=_PACKAGE) for file in package.files or ())
    found = [str(file.locate()) for file in files if file.name == "nvdisasm"]
    return [Path(program) for program in map(shutil.which, [*found, "nvdisasm"]) if program]


def _run(program: Path, arguments: list[str], code: bytes, deadline: float) -> str:
    def run() -> str:
        with tempfile.NamedTemporaryFile() as file:
            file.write(code)
            file.flush()
            try:
                done = subprocess.run(
                    [program, *arguments, file.name], capture_output=True, errors="replace", timeout=deadline
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise UnreadableDump(f"nvdisasm did not run: {error}") from None
        if done.returncode:
            reason = " ".join(done.stderr.split())[:300].rstrip(".")
            raise UnreadableDump(f"{program} cannot read the code ({reason}). Put one that can on PATH")
        return done.stdout

    return cached((stamp(program), arguments, code), str, run)
