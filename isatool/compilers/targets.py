"""The GPU models that can be compiled for, present or not."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from isatool.results.errors import InputError

INTEL = 0x8086


class Topology(NamedTuple):
    """Of these, compute code depends only on the last two: their product limits a workgroup's threads."""

    slices: int
    subslices: int
    eus_per_subslice: int
    threads_per_eu: int


@dataclass(frozen=True)
class Target:
    name: str
    description: str
    pci_id: int
    family_ids: str
    """A pattern for the PCI ids, in hex, of the models whose subslices are like this one's."""
    revision: int
    """That of the chips that were sold. Drivers add workarounds for earlier steppings."""
    topology: Topology
    toolchains: tuple[str, ...]
    """Those that know it."""
    widths: tuple[int, ...] = (8, 16, 32)
    discrete: bool = False
    has_hwconfig: bool = False
    """Whether the kernel passes on the firmware's table of the hardware, as from Gfx12.5."""
    vendor: int = INTEL


_OLD = ("mesa-22.3", "mesa-25.0", "mesa-latest", "igc-1.0")
_ALL = (*_OLD, "igc-latest")
_NEW = ("mesa-25.0", "mesa-latest", "igc-latest")
_NEWEST = ("mesa-latest", "igc-latest")
_XE2_WIDTHS = (16, 32)

TARGETS = {
    target.name: target
    for target in (
        Target("skl", "HD Graphics 530", 0x1912, "19..|59..|3e..|9b..|87c.", 6, Topology(1, 3, 8, 7), _OLD),
        Target("icl", "Iris Plus Graphics", 0x8A52, "8a..", 7, Topology(1, 8, 8, 7), _OLD),
        Target("tgl", "Iris Xe Graphics", 0x9A49, "9a..|4c..|46..|a7..", 1, Topology(1, 6, 16, 7), _ALL),
        Target("dg1", "Iris Xe MAX", 0x4905, "49..", 1, Topology(1, 6, 16, 7), _ALL, discrete=True),
        Target("dg2", "Arc A770", 0x56A0, "56..", 8, Topology(8, 32, 16, 8), _ALL, discrete=True, has_hwconfig=True),
        Target("mtl", "Arc (Meteor Lake)", 0x7D55, "7d..|b640", 8, Topology(2, 8, 16, 8), _NEW, has_hwconfig=True),
        Target("lnl", "Arc 140V", 0x64A0, "64..", 4, Topology(2, 8, 8, 8), _NEW, _XE2_WIDTHS, has_hwconfig=True),
        Target("bmg", "Arc B580", 0xE20B, "e2..", 0, Topology(5, 20, 8, 8), _NEW, _XE2_WIDTHS, discrete=True, has_hwconfig=True),
        Target("ptl", "Arc B390", 0xB080, "b0..|fd8.", 4, Topology(2, 12, 8, 10), _NEWEST, _XE2_WIDTHS, has_hwconfig=True),
    )
}  # fmt: skip
DEFAULT_TARGET = "tgl"


def find_target(text: str) -> Target:
    """By name, or by PCI id: `9a49`, `0x9A49` or `8086:9a49`."""
    name = text.strip().lower()
    if name in TARGETS:
        return TARGETS[name]
    if pci := re.fullmatch(r"(?:(?:0x)?8086:)?(?:0x)?([0-9a-f]{4})", name):
        pci_id = int(pci[1], 16)
        for target in TARGETS.values():
            if pci_id == target.pci_id:
                return target
            if re.fullmatch(target.family_ids, pci[1]):
                return replace(
                    target, name=f"0x{pci[1]}", description=f"a relative of {target.name}", pci_id=pci_id
                )
    raise InputError(
        f"{text!r} is not a target. The targets are {', '.join(TARGETS)}, and the PCI ids of their families."
    )
