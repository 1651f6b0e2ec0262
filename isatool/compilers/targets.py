"""The GPU models that can be compiled for, present or not."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from isatool.base.errors import InputError
from isatool.results.device import Device

INTEL, NVIDIA, AMD = 0x8086, 0x10DE, 0x1002
DEFAULT_TARGET = "tgl"
DEFAULT_TARGETS = {INTEL: DEFAULT_TARGET, NVIDIA: "sm_90"}
"""A source gets the target of the first vendor that has a compiler for it."""


class Topology(NamedTuple):
    """Compute code depends only on the last two, whose product limits a workgroup's threads."""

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
    """The toolchains that support it, oldest first in each family."""
    vendor: ClassVar[int]

    @property
    @abstractmethod
    def widths(self) -> tuple[int, ...]: ...

    def newest_toolchain(self, family: str) -> str:
        return next(
            (name for name in reversed(self.toolchains) if name.startswith(family)), f"{family}-latest"
        )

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
    """The revision of production chips. Drivers add workarounds for earlier steppings."""
    topology: Topology
    discrete: bool = False
    ocloc_name: str | None = None
    """From Meteor Lake on, ocloc takes the stepping from this name and not from the revision."""
    opencl_32_bit: bool = False
    """True if the OpenCL runtime compiles with 32-bit pointers."""
    heapless: bool = False
    """True if it has no binding tables."""
    force_probe: bool = False
    """True if Mesa takes it only when told to."""
    vendor = INTEL

    @property
    def widths(self) -> tuple[int, ...]:
        return (16, 32) if self.generation in ("xe2", "xe3") else (8, 16, 32)

    @property
    def has_hwconfig(self) -> bool:
        """True if the kernel driver exposes the firmware's hwconfig table."""
        return self.generation.startswith("xe")


@dataclass(frozen=True)
class AmdTarget(Target):
    """Its name is the chip's, and its generation is LLVM's name for the processor."""

    aliases: tuple[str, ...] = ()
    """Other names that a version of Mesa has for the chip."""
    vendor = AMD

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, self.generation, *self.aliases)

    @property
    def widths(self) -> tuple[int, ...]:
        return (32, 64) if self.generation.startswith("gfx1") else (64,)


@dataclass(frozen=True)
class NvidiaTarget(Target):
    """Its name is a compute capability, which NVRTC itself checks."""

    vendor = NVIDIA

    @property
    def widths(self) -> tuple[int, ...]:
        return (32,)

    def newest_toolchain(self, family: str) -> str:
        return "system"


_OLD = ("mesa-22.3", "mesa-25.0", "mesa-latest", "igc-1.0")
_ALL = (*_OLD, "igc-latest")
_NEW = ("mesa-25.0", "mesa-latest", "igc-latest")
_NEWEST = ("mesa-latest", "igc-latest")

TARGETS = {
    target.name: target
    for target in (
        IntelTarget("skl", "gen9", _OLD, 0x1912, "19..|59..|3e..|9b..|87c.", 6, Topology(1, 3, 8, 7)),
        IntelTarget(
            "apl", "gen9", _OLD, 0x5A84, "[015]a8.|318.", 11, Topology(1, 3, 6, 6), opencl_32_bit=True
        ),
        IntelTarget("icl", "gen11", _OLD, 0x8A52, "8a..", 7, Topology(1, 8, 8, 7)),
        IntelTarget("ehl", "gen11", _OLD, 0x4571, "4[5e]..", 1, Topology(1, 4, 8, 7), opencl_32_bit=True),
        IntelTarget("tgl", "gen12", _ALL, 0x9A49, "9a..|4c..|46..|a7..", 1, Topology(1, 6, 16, 7)),
        IntelTarget("dg1", "gen12", _ALL, 0x4905, "49..", 1, Topology(1, 6, 16, 7), discrete=True),
        IntelTarget("dg2", "xe-hpg", _ALL, 0x56A0, "56..|4f8.", 8, Topology(8, 32, 16, 8), discrete=True),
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
        IntelTarget("wcl", "xe3", _NEWEST, 0xFD80, "fd8.", 1, Topology(1, 2, 8, 10), ocloc_name="wcl"),
        IntelTarget("nvl", "xe3", _NEWEST, 0xD740, "d74[0-5]", 4, Topology(1, 2, 8, 10), ocloc_name="nvl-s"),
        IntelTarget(
            "nvl-p",
            "xe3",
            _NEWEST,
            0xD750,
            "d74[ab]|d75.",
            4,
            Topology(2, 12, 8, 10),
            ocloc_name="nvl-p",
            heapless=True,
            force_probe=True,
        ),
    )
}
_OTHER_DIES: dict[str, tuple[int, str | None]] = {
    "569[345]|56a[56]|56b[01a-d]|56c1|4f8[78]": (5, None),  # DG2-G11
    "569[67]|56a[34]|56b[23]|4f8[56]": (0, None),  # DG2-G12
    "b090": (0, "ptl-u"),
    "d74[125]": (4, "nvl-u"),
}
"""Maps PCI ids to the revision and ocloc name of dies whose steppings differ from their family's."""

_AMD_NEW = ("radv-25.0", "radv-latest", "clang-latest")
_AMD_GFX11 = ("radv-22.3", *_AMD_NEW)
_AMD_ALL = ("clang-15.0", *_AMD_GFX11)
# From Mesa 26.0 on, RADV compiles offline only for the chips that its drm-shim describes.
_AMD_NEW_NO_SHIM, _AMD_GFX11_NO_SHIM, _AMD_NO_SHIM = (
    tuple(name for name in names if name != "radv-latest") for names in (_AMD_NEW, _AMD_GFX11, _AMD_ALL)
)

AMD_TARGETS = {
    target.name: target
    for target in (
        AmdTarget("polaris10", "gfx803", _AMD_ALL),
        AmdTarget("polaris11", "gfx803", _AMD_NO_SHIM),
        AmdTarget("polaris12", "gfx803", _AMD_ALL),
        AmdTarget("vegam", "gfx803", _AMD_NO_SHIM),
        AmdTarget("vega10", "gfx900", _AMD_ALL),
        AmdTarget("raven", "gfx902", _AMD_ALL),
        AmdTarget("vega12", "gfx904", _AMD_NO_SHIM),
        AmdTarget("vega20", "gfx906", _AMD_ALL),
        AmdTarget("raven2", "gfx909", _AMD_ALL),
        AmdTarget("renoir", "gfx90c", _AMD_ALL),
        AmdTarget("navi10", "gfx1010", _AMD_ALL),
        AmdTarget("navi12", "gfx1011", _AMD_NO_SHIM),
        AmdTarget("navi14", "gfx1012", _AMD_NO_SHIM),
        AmdTarget("navi21", "gfx1030", _AMD_ALL),
        AmdTarget("navi22", "gfx1031", _AMD_NO_SHIM),
        AmdTarget("navi23", "gfx1032", _AMD_NO_SHIM),
        AmdTarget("vangogh", "gfx1033", _AMD_ALL),
        AmdTarget("navi24", "gfx1034", _AMD_NO_SHIM),
        AmdTarget("rembrandt", "gfx1035", _AMD_ALL),
        AmdTarget("raphael_mendocino", "gfx1036", _AMD_ALL),
        AmdTarget("navi31", "gfx1100", _AMD_GFX11),
        AmdTarget("navi32", "gfx1101", _AMD_GFX11_NO_SHIM),
        AmdTarget("navi33", "gfx1102", _AMD_GFX11),
        AmdTarget("phoenix", "gfx1103", _AMD_NEW, ("gfx1103_r1",)),
        AmdTarget("phoenix2", "gfx1103", _AMD_NEW_NO_SHIM, ("gfx1103_r2",)),
        AmdTarget("strix1", "gfx1150", _AMD_NEW),
        AmdTarget("strix_halo", "gfx1151", _AMD_NEW_NO_SHIM),
        AmdTarget("krackan1", "gfx1152", _AMD_NEW_NO_SHIM),
        AmdTarget("gfx1153", "gfx1153", ("clang-latest",)),
        AmdTarget("navi44", "gfx1200", _AMD_NEW_NO_SHIM),
        AmdTarget("navi48", "gfx1201", _AMD_NEW),
    )
}
"""RADV can compile offline for these chips."""
TOOLCHAINS = {*_ALL, *_AMD_ALL}
"""The tables above say which targets these toolchains support."""


def target_of(pci_id: int) -> IntelTarget | None:
    """A model that is not in the table is compiled for with the topology of its family."""
    digits = f"{pci_id:04x}"
    for target in TARGETS.values():
        if pci_id == target.pci_id:
            return target
        if re.fullmatch(target.family_ids, digits):
            dies = (die for ids, die in _OTHER_DIES.items() if re.fullmatch(ids, digits))
            revision, ocloc_name = next(dies, (target.revision, target.ocloc_name))
            return replace(
                target, name=f"0x{digits}", pci_id=pci_id, revision=revision, ocloc_name=ocloc_name
            )
    return None


def target_of_device(device: Device) -> Target | None:
    if device.architecture:
        return find_target(device.architecture)
    return target_of_gpu(device.vendor_id, device.pci_id, device.name) if device.kind == "gpu" else None


def target_of_gpu(vendor_id: int, pci_id: int | None, name: str) -> Target | None:
    """Mesa puts an AMD chip in the device's name, `RX 6800 (RADV NAVI21)`, and ROCm its processor."""
    if vendor_id == INTEL:
        return target_of(pci_id or 0)
    return _amd_target(set(re.findall(r"\w+", name.lower()))) if vendor_id == AMD else None


def _amd_target(words: set[str]) -> AmdTarget | None:
    return next((each for each in AMD_TARGETS.values() if words.intersection(each.names)), None)


def find_target(text: str | int) -> Target:
    """Takes a name, Intel's PCI id (`8086:9a49`), or AMD's or NVIDIA's processor (`gfx1030`, `sm_90`)."""
    name = text.strip().lower() if isinstance(text, str) else f"{text:04x}"
    if capability := re.fullmatch(r"(?:sm|compute)_?(\d{2,3})([af]?)", name, re.ASCII):
        return NvidiaTarget(f"sm_{capability[1]}{capability[2]}", f"sm_{capability[1]}", ("system",))
    pci_id = re.fullmatch(r"(?:(?:0x)?8086:)?(?:0x)?([0-9a-f]{4})", name)
    if target := _amd_target({name}) or (target_of(int(pci_id[1], 16)) if pci_id else TARGETS.get(name)):
        return target
    chips = ", ".join(f"{each.name} ({each.generation})" for each in AMD_TARGETS.values())
    raise InputError(
        f"{text!r} is not a target. The targets are {', '.join(TARGETS)}, and the PCI ids of their families; "
        f"for AMD, {chips}; for CUDA, a compute capability such as sm_90."
    )


def intel_target(target: Target, purpose: str) -> IntelTarget:
    if not isinstance(target, IntelTarget):
        raise InputError(f"{purpose} is only for Intel targets, and {target.name} is not one.")
    return target
