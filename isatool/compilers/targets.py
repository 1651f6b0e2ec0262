"""The GPU models that can be compiled for, present or not."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from isatool.results.errors import InputError

INTEL, NVIDIA = 0x8086, 0x10DE
DEFAULT_TARGET = "tgl"


class Topology(NamedTuple):
    """Of these, compute code depends only on the last two: their product limits a workgroup's threads."""

    slices: int
    subslices: int
    eus_per_subslice: int
    threads_per_eu: int


@dataclass(frozen=True)
class Target:
    name: str
    generation: str
    """The key of its machine model."""
    pci_id: int
    family_ids: str
    """A pattern for the PCI ids, in hex, of the models whose subslices are like this one's."""
    revision: int
    """That of the chips that were sold. Drivers add workarounds for earlier steppings."""
    topology: Topology
    toolchains: tuple[str, ...]
    """Those that know it."""
    discrete: bool = False
    ocloc_name: str | None = None
    """From Meteor Lake on, ocloc takes the stepping from this name and not from the revision."""
    vendor: int = INTEL

    @property
    def widths(self) -> tuple[int, ...]:
        return (16, 32) if self.generation in ("xe2", "xe3") else (8, 16, 32)

    @property
    def has_hwconfig(self) -> bool:
        """Whether the kernel passes on the firmware's table of the hardware."""
        return self.generation.startswith("xe")

    def unknown_to(self, toolchain: str) -> InputError:
        family = toolchain.partition("-")[0]
        others = [name for name in self.toolchains if name.startswith(family)] or self.toolchains
        if self.name in TARGETS:
            return InputError(
                f"{toolchain} does not know the target {self.name}. These do: {', '.join(others)}."
            )
        return InputError(
            f"{toolchain} does not know the PCI id {self.name}. Check the id; its family is known to "
            f"{', '.join(others)}."
        )


_OLD = ("mesa-22.3", "mesa-25.0", "mesa-latest", "igc-1.0")
_ALL = (*_OLD, "igc-latest")
_NEW = ("mesa-25.0", "mesa-latest", "igc-latest")
_NEWEST = ("mesa-latest", "igc-latest")

TARGETS = {
    target.name: target
    for target in (
        Target("skl", "gen9", 0x1912, "19..|59..|3e..|9b..|87c.", 6, Topology(1, 3, 8, 7), _OLD),
        Target("icl", "gen11", 0x8A52, "8a..", 7, Topology(1, 8, 8, 7), _OLD),
        Target("tgl", "gen12", 0x9A49, "9a..|4c..|46..|a7..", 1, Topology(1, 6, 16, 7), _ALL),
        Target("dg1", "gen12", 0x4905, "49..", 1, Topology(1, 6, 16, 7), _ALL, discrete=True),
        Target("dg2", "xe-hpg", 0x56A0, "56..", 8, Topology(8, 32, 16, 8), _ALL, discrete=True),
        Target("mtl", "xe-hpg", 0x7D55, "7d[5d]5", 8, Topology(2, 8, 16, 8), _NEW, ocloc_name="mtl-h"),
        Target(
            "mtl-u",
            "xe-hpg",
            0x7D45,
            "7d4[015]|7d6[07]|b640",
            8,
            Topology(1, 4, 16, 8),
            _NEW,
            ocloc_name="mtl-u",
        ),
        Target("arl", "xe-hpg", 0x7D51, "7d[5d]1", 3, Topology(2, 8, 16, 8), _NEW, ocloc_name="arl-h"),
        Target("lnl", "xe2", 0x64A0, "64[2ab]0", 4, Topology(2, 8, 8, 8), _NEW, ocloc_name="lnl-m"),
        Target("bmg", "xe2", 0xE20B, "e2..", 0, Topology(5, 20, 8, 8), _NEW, discrete=True),
        Target(
            "ptl", "xe3", 0xB080, "b08[0-7f]|b0[9ab]0", 4, Topology(2, 12, 8, 10), _NEWEST, ocloc_name="ptl-h"
        ),
    )
}


def target_of(pci_id: int) -> Target | None:
    """A model that is not in the table is compiled for with the topology of its family."""
    for target in TARGETS.values():
        if pci_id == target.pci_id:
            return target
        if re.fullmatch(target.family_ids, f"{pci_id:04x}"):
            return replace(target, name=f"0x{pci_id:04x}", pci_id=pci_id)
    return None


def find_target(text: str) -> Target:
    """By name, or by PCI id: `9a49`, `0x9A49` or `8086:9a49`."""
    name = text.strip().lower()
    pci_id = re.fullmatch(r"(?:(?:0x)?8086:)?(?:0x)?([0-9a-f]{4})", name)
    if target := target_of(int(pci_id[1], 16)) if pci_id else TARGETS.get(name):
        return target
    raise InputError(
        f"{text!r} is not a target. The targets are {', '.join(TARGETS)}, and the PCI ids of their families."
    )
