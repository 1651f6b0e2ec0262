"""The GPU models that can be compiled for, present or not."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from isatool.results.errors import InputError

INTEL, NVIDIA, AMD = 0x8086, 0x10DE, 0x1002
DEFAULT_TARGET = "tgl"


class Topology(NamedTuple):
    """Of these, compute code depends only on the last two: their product limits a workgroup's threads."""

    slices: int
    subslices: int
    eus_per_subslice: int
    threads_per_eu: int


@dataclass(frozen=True)
class Target(ABC):
    name: str
    generation: str
    """The key of its machine model."""
    toolchains: tuple[str, ...]
    """Those that know it."""
    vendor: ClassVar[int]

    @property
    @abstractmethod
    def widths(self) -> tuple[int, ...]: ...

    def unknown_to(self, toolchain: str) -> InputError:
        family = toolchain.partition("-")[0]
        others = [name for name in self.toolchains if name.startswith(family)] or self.toolchains
        if not self.name.startswith("0x"):
            return InputError(
                f"{toolchain} does not know the target {self.name}. These do: {', '.join(others)}."
            )
        return InputError(
            f"{toolchain} does not know the PCI id {self.name}. Check the id; its family is known to "
            f"{', '.join(others)}."
        )


@dataclass(frozen=True)
class IntelTarget(Target):
    pci_id: int
    family_ids: str
    """A pattern for the PCI ids, in hex, of the models whose subslices are like this one's."""
    revision: int
    """That of the chips that were sold. Drivers add workarounds for earlier steppings."""
    topology: Topology
    discrete: bool = False
    ocloc_name: str | None = None
    """From Meteor Lake on, ocloc takes the stepping from this name and not from the revision."""
    vendor = INTEL

    @property
    def widths(self) -> tuple[int, ...]:
        return (16, 32) if self.generation in ("xe2", "xe3") else (8, 16, 32)

    @property
    def has_hwconfig(self) -> bool:
        """Whether the kernel passes on the firmware's table of the hardware."""
        return self.generation.startswith("xe")


@dataclass(frozen=True)
class AmdTarget(Target):
    """Its name is the chip's, and its generation is LLVM's name for the processor."""

    vendor = AMD

    @property
    def widths(self) -> tuple[int, ...]:
        return (64,) if self.generation.startswith("gfx9") else (32, 64)


_OLD = ("mesa-22.3", "mesa-25.0", "mesa-latest", "igc-1.0")
_ALL = (*_OLD, "igc-latest")
_NEW = ("mesa-25.0", "mesa-latest", "igc-latest")
_NEWEST = ("mesa-latest", "igc-latest")

TARGETS = {
    target.name: target
    for target in (
        IntelTarget("skl", "gen9", _OLD, 0x1912, "19..|59..|3e..|9b..|87c.", 6, Topology(1, 3, 8, 7)),
        IntelTarget("icl", "gen11", _OLD, 0x8A52, "8a..", 7, Topology(1, 8, 8, 7)),
        IntelTarget("tgl", "gen12", _ALL, 0x9A49, "9a..|4c..|46..|a7..", 1, Topology(1, 6, 16, 7)),
        IntelTarget("dg1", "gen12", _ALL, 0x4905, "49..", 1, Topology(1, 6, 16, 7), discrete=True),
        IntelTarget("dg2", "xe-hpg", _ALL, 0x56A0, "56..", 8, Topology(8, 32, 16, 8), discrete=True),
        IntelTarget("mtl", "xe-hpg", _NEW, 0x7D55, "7d[5d]5", 8, Topology(2, 8, 16, 8), ocloc_name="mtl-h"),
        IntelTarget(
            "mtl-u",
            "xe-hpg",
            _NEW,
            0x7D45,
            "7d4[015]|7d6[07]|b640",
            8,
            Topology(1, 4, 16, 8),
            ocloc_name="mtl-u",
        ),
        IntelTarget("arl", "xe-hpg", _NEW, 0x7D51, "7d[5d]1", 3, Topology(2, 8, 16, 8), ocloc_name="arl-h"),
        IntelTarget("lnl", "xe2", _NEW, 0x64A0, "64[2ab]0", 4, Topology(2, 8, 8, 8), ocloc_name="lnl-m"),
        IntelTarget("bmg", "xe2", _NEW, 0xE20B, "e2..", 0, Topology(5, 20, 8, 8), discrete=True),
        IntelTarget(
            "ptl", "xe3", _NEWEST, 0xB080, "b08[0-7f]|b0[9ab]0", 4, Topology(2, 12, 8, 10), ocloc_name="ptl-h"
        ),
    )
}

_AMD_NEW = ("radv-25.0", "radv-latest", "clang-latest")
_AMD_GFX11 = ("radv-22.3", *_AMD_NEW)
_AMD_ALL = ("clang-15.0", *_AMD_GFX11)

AMD_TARGETS = {
    target.name: target
    for target in (
        AmdTarget("vega10", "gfx900", _AMD_ALL),
        AmdTarget("vega20", "gfx906", _AMD_ALL),
        AmdTarget("renoir", "gfx90c", _AMD_ALL),
        AmdTarget("navi10", "gfx1010", _AMD_ALL),
        AmdTarget("navi21", "gfx1030", _AMD_ALL),
        AmdTarget("vangogh", "gfx1033", _AMD_ALL),
        AmdTarget("rembrandt", "gfx1035", _AMD_ALL),
        AmdTarget("navi31", "gfx1100", _AMD_GFX11),
        AmdTarget("navi33", "gfx1102", _AMD_GFX11),
        AmdTarget("phoenix", "gfx1103", _AMD_NEW),
        AmdTarget("strix1", "gfx1150", _AMD_NEW),
        AmdTarget("navi48", "gfx1201", _AMD_NEW),
    )
}
"""The chips that RADV can stand in for."""


def target_of(pci_id: int) -> IntelTarget | None:
    """A model that is not in the table is compiled for with the topology of its family."""
    for target in TARGETS.values():
        if pci_id == target.pci_id:
            return target
        if re.fullmatch(target.family_ids, f"{pci_id:04x}"):
            return replace(target, name=f"0x{pci_id:04x}", pci_id=pci_id)
    return None


def target_named_in(device_name: str) -> AmdTarget | None:
    """RADV ends a GPU's name with its chip: `AMD Radeon RX 6800 (RADV NAVI21)`."""
    words = set(re.findall(r"\w+", device_name.lower()))
    return next((each for each in AMD_TARGETS.values() if {each.name, each.generation} & words), None)


def find_target(text: str) -> Target:
    """By name, by Intel's PCI id (`9a49`, `0x9A49` or `8086:9a49`), or by AMD's processor (`gfx1030`)."""
    name = text.strip().lower()
    pci_id = re.fullmatch(r"(?:(?:0x)?8086:)?(?:0x)?([0-9a-f]{4})", name)
    amd = next((each for each in AMD_TARGETS.values() if name in (each.name, each.generation)), None)
    if target := amd or (target_of(int(pci_id[1], 16)) if pci_id else TARGETS.get(name)):
        return target
    chips = ", ".join(f"{each.name} ({each.generation})" for each in AMD_TARGETS.values())
    raise InputError(
        f"{text!r} is not a target. The targets are {', '.join(TARGETS)}, and the PCI ids of their families; "
        f"for AMD, {chips}."
    )


def intel_target(target: Target, purpose: str) -> IntelTarget:
    if not isinstance(target, IntelTarget):
        raise InputError(f"{purpose} is only for Intel targets, and {target.name} is not one.")
    return target
