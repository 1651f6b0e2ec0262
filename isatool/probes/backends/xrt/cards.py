"""The cards, as the xocl kernel driver shows them. XRT's C interface exposes none of this."""

import ctypes
import re
from ctypes import Structure, c_char, c_int32, c_uint8, c_uint64
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from isatool.results.device import Device

CARDS = Path("/sys/bus/pci/drivers/xocl")
MEM_DDR3, MEM_DDR4, MEM_DRAM, MEM_HBM = 0, 1, 2, 6


class Bank(Structure):
    """struct mem_data"""

    _fields_ = (
        ("m_type", c_uint8),
        ("m_used", c_uint8),
        ("m_size", c_uint64),  # KiB
        ("m_base_address", c_uint64),
        ("m_tag", c_char * 16),
    )


class MemTopology(Structure):
    """struct mem_topology"""

    _fields_ = (("m_count", c_int32), ("m_mem_data", Bank * 1))


@dataclass(frozen=True)
class Card:
    address: str

    def banks(self) -> dict[int, int]:
        """Returns the size of each memory bank that the bitstream uses, by index. It is empty without one."""
        topology, size = self._read("icap*/mem_topology"), ctypes.sizeof(Bank)
        starts = range(MemTopology.m_mem_data.offset, len(topology) - size + 1, size)
        return {
            index: bank.m_size * 1024
            for index, bank in enumerate(Bank.from_buffer_copy(topology, start) for start in starts)
            if bank.m_used
            and bank.m_type in (MEM_DDR3, MEM_DDR4, MEM_DRAM, MEM_HBM)
            # Block RAM and the window on the host's memory pass for DRAM in some bitstreams.
            and not bank.m_tag.startswith((b"PLRAM", b"HOST"))
        }

    def p2p_state(self) -> Literal["enabled", "disabled", "reboot", "not supported"]:
        """Decides as xbutil does, from the current, requested and expected sizes of the P2P BAR."""
        sizes = {name: int(size) for name, size in re.findall(rb"(\w+): *(-?\d+)", self._read("p2p*/config"))}
        if b"bar" not in sizes:
            return "not supported"
        if sizes.get(b"rbar", 0) > sizes[b"bar"]:
            return "reboot"
        return "enabled" if sizes.get(b"exp_bar") == sizes[b"bar"] else "disabled"

    def is_usable(self) -> bool:
        """In a container, /sys also shows the cards that were not passed in."""
        nodes = (CARDS / self.address).glob("drm/renderD*")
        is_passed_in = any(Path("/dev/dri", node.name).exists() for node in nodes)
        return is_passed_in and self._number("ready") == 1 and bool(self.banks())

    def describe(self) -> Device:
        version = Path("/sys/module/xocl/version")
        return Device(
            api="xrt",
            name=self._read("rom*/VBNV").decode(errors="replace").strip() or "Xilinx card",
            kind="gpu",
            driver="xocl",
            driver_version=version.read_text().partition(",")[0].strip() if version.exists() else "unknown",
            vendor_id=self._number("vendor"),
            pci_id=self._number("device"),
            uuid=None,
            pci_address=self.address,
            memory_bytes=sum(self.banks().values()),
        )

    def _number(self, name: str) -> int:
        return int(self._read(name) or b"0", 16)

    def _read(self, pattern: str) -> bytes:
        """Each subdevice has a folder with a number in its name, such as `p2p.u.12`."""
        return b"".join(file.read_bytes() for file in sorted((CARDS / self.address).glob(pattern))[:1])


def usable_cards() -> list[Card]:
    return [card for card in (Card(path.name) for path in sorted(CARDS.glob("*:*"))) if card.is_usable()]
