"""Builds the test drivers, and the machine that they seem to be in."""

import os
import re
import struct
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from isatool.base.registry import APIS
from isatool.probes.session import code_of
from isatool.toolchain.components import ensure
from isatool.toolchain.environment import Environment
from isatool.workflows.probe import probe

HERE = Path(__file__).parent
LEVEL_ZERO_LOADERS = ["level-zero-1.8", "level-zero-latest"]
XRT_RELEASES = ["xrt-202210.2", "xrt-latest"]

_SWITCH = "pci0000:17/0000:17:00.0/0000:18:00.0"
TREES = {
    "one-switch": [f"{_SWITCH}/0000:19:0{n}.0" for n in range(4)],
    "one-host-bridge": [f"pci0000:17/0000:17:0{n}.0" for n in range(4)],
    "two-host-bridges": [f"pci0000:1{n}/0000:1{n}:00.0" for n in range(4)],
}
_built = TemporaryDirectory(prefix="made-up-")


def headers(component):
    return ensure(component)[0].prefix / "usr/include"


def cc(output, *arguments):
    done = subprocess.run(["cc", "-O2", "-o", output, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return output


def _library(name, *arguments):
    return cc(Path(_built.name, name), "-shared", "-fPIC", *arguments)


@cache
def _machine():
    return _library("machine.so", HERE / "machine.c", "-ldl")


@cache
def _level_zero_driver(loader):
    declared = "".join(file.read_text() for file in headers(loader).glob("level_zero/*_ddi.h"))
    tables = Path(_built.name, f"{loader}.c")
    names = re.findall(r"^(ze\w*ProcAddrTable)\(", declared, re.MULTILINE)
    tables.write_text("".join(f"__attribute__((weak)) int {name}(void) {{ return 0; }}\n" for name in names))
    return _library(f"{loader}.so", "-I", headers(loader), HERE / "level_zero.c", HERE / "kernels.c", tables)


@cache
def _xocl():
    return _library("xocl.so", "-I", headers(XRT_RELEASES[0]), HERE / "xocl.c", "-ldl")


def _settings(root, settings):
    named = {f"MADE_UP_{name.upper()}": str(float(value)) for name, value in settings.items()}
    return Environment(preload=(_machine(),)).with_variables(MADE_UP_ROOT=str(root), **named)


def plug_in(root, tree, count):
    """Each device's folder."""
    links = root / "sys/bus/pci/devices"
    links.mkdir(parents=True)
    folders = [root / "sys/devices" / TREES[tree][n] / f"0000:{0x1A + n:02x}:00.0" for n in range(count)]
    for folder in folders:
        folder.mkdir(parents=True)
        (links / folder.name).symlink_to(Path("../../..", folder.relative_to(root / "sys")))
    return folders


def level_zero_machine(root, loader=LEVEL_ZERO_LOADERS[0], tree="one-switch", devices=1, **settings):
    plug_in(root, tree, devices)
    # Not ZE_ENABLE_HANDLE_LIFETIME: it takes every immediate list for a closed one.
    checked = (
        ensure(loader)[0]
        .environment()
        .with_variables(
            ZE_ENABLE_ALT_DRIVERS=str(_level_zero_driver(loader)),
            ZE_ENABLE_VALIDATION_LAYER="1",
            ZE_ENABLE_PARAMETER_VALIDATION="1",
        )
    )
    return checked + _settings(root, {"devices": devices, **settings})


def xrt_machine(root, release=XRT_RELEASES[0], tree="one-switch", p2p=True, programmed=True, **settings):
    """Two cards, of whose three banks the first is unused and the last is block RAM."""
    banks = [(1, 0, 1 << 20, b"bank0"), (1, 1, 1 << 20, b"bank1"), (2, 1, 128, b"PLRAM[0]")]
    topology = struct.pack("q", len(banks)) + b"".join(struct.pack("BBQ8x16s", *bank) for bank in banks)
    (root / "dev/dri").mkdir(parents=True)
    drivers = root / "sys/bus/pci/drivers/xocl"
    drivers.mkdir(parents=True)
    for number, folder in enumerate(plug_in(root, tree, 2)):
        node = f"renderD{128 + number}"
        files = {
            "vendor": b"0x10ee\n",
            "device": b"0x5001\n",
            "ready": b"0x1\n",
            "kds_numcdmas": b"0\n",
            f"drm/{node}/dev": b"",
            "rom.u.0/VBNV": b"made_up_card\n",
            "icap.u.4/mem_topology": topology * programmed,
            "m2m.u.7/stat": b"",
            "p2p.u.9/config": b"bar:%d\nmax_bar:4096\nexp_bar:4096\n" % (4096 if p2p else 256),
        }
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        (root / "dev/dri" / node).touch()
        (drivers / folder.name).symlink_to(folder)
    environment = ensure(release)[0].environment() + Environment(preload=(_xocl(),))
    return environment.with_variables(XILINX_XRT=None) + _settings(root, settings)


def teach(root, kernels):
    """Lets the Level Zero driver recognise these kernels in the SPIR-V that ocloc makes of them."""
    (root / "kernels").mkdir(exist_ok=True)
    for kernel in kernels:
        name = " ".join([kernel.name, *(str(value) for _, value in kernel.defines)])
        (root / "kernels" / name).write_bytes(code_of(kernel, "opencl-spirv"))


def variables_of(environment):
    """For the real command, whose workers inherit them. The oldest loaders need no C library of their own."""
    return environment.applied_to(dict(os.environ))


def probe_on(environment, api, *probes, **options):
    """A whole run, on a machine whose own drivers are these."""
    with (
        patch.object(APIS[api].load(), "system_environment", lambda: environment),
        TemporaryDirectory() as folder,
    ):
        return probe(probes, apis=[api], out=Path(folder, "run"), **{"max_seconds": 0.03, **options})


def ids_of(findings):
    return {finding.id for finding in findings}


def numbers_in(text):
    """The figures that a message quotes, whatever its wording."""
    return [float(each.replace(",", "")) for each in re.findall(r"(?<![\w.])\d[\d,]*(?:\.\d+)?", text)]
