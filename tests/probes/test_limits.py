"""The link, read from a sysfs tree laid out as the kernel does, and the room for buffers."""

from types import SimpleNamespace

import pytest

from isatool.base.errors import EnvironmentFailure
from isatool.case.host_memory import available_host_bytes
from isatool.probes.limits import link_of, max_buffer_bytes

GIB = 1 << 30


def link_through(tmp_path, *hops):
    """Each hop is a PCI function's top speed and present width, from the root port down."""
    folder = tmp_path / "pci0000:00"
    for bus, (speed, lanes) in enumerate(hops):
        folder /= f"0000:0{bus}:00.0"
        folder.mkdir(parents=True)
        for name, text in (("vendor", "0x8086"), ("max_link_speed", speed), ("current_link_width", lanes)):
            (folder / name).write_text(f"{text}\n")
    (tmp_path / folder.name).symlink_to(folder)
    link = link_of(SimpleNamespace(pci_address=folder.name), tmp_path)
    return link and (link.generation, link.lanes, round(link.gbytes_per_second, 1))


GEN1, GEN3, GEN4, GEN5 = (f"{speed} GT/s PCIe" for speed in (2.5, 8.0, 16.0, 32.0))


@pytest.mark.parametrize(
    ("hops", "expected"),
    [
        ([(GEN5, 16), (GEN5, 16)], (5, 16, 63.0)),
        ([(GEN3, 4), (GEN5, 4)], (3, 4, 3.9)),
        ([(GEN5, 16), (GEN4, 16), (GEN1, 1), (GEN1, 1)], (4, 16, 31.5)),
        ([(GEN4, 16), (GEN4, 16), (GEN4, 8), (GEN4, 8)], (4, 8, 15.8)),
        ([("Unknown", 0)], None),
        ([("Unknown", 0), (GEN4, 16)], None),
    ],
    ids=["plain", "slow slot", "arc", "switch", "integrated", "virtual"],
)
def test_the_link_is_the_narrowest_on_the_way(tmp_path, hops, expected):
    assert link_through(tmp_path, *hops) == expected


def test_the_room_follows_the_tightest_limit():
    assert max_buffer_bytes(80 * GIB, 20 * GIB, 120 * GIB) == 4 * GIB
    assert max_buffer_bytes(80 * GIB, 20 * GIB, 3 * GIB) == GIB // 8
    assert max_buffer_bytes(2 * GIB, 20 * GIB, 120 * GIB) == GIB // 8
    assert max_buffer_bytes(80 * GIB, GIB, 120 * GIB) == GIB // 2
    with pytest.raises(EnvironmentFailure, match="16 MiB"):
        max_buffer_bytes(80 * GIB, GIB, 1 << 20)


@pytest.mark.parametrize(("limit", "expected"), [("max", 8 * GIB), (str(GIB), GIB)])
def test_a_container_s_limit_counts(tmp_path, limit, expected):
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/meminfo").write_text("MemFree: 1024 kB\nMemAvailable:    8388608 kB\n")
    (tmp_path / "sys/fs/cgroup").mkdir(parents=True)
    (tmp_path / "sys/fs/cgroup/memory.max").write_text(f"{limit}\n")
    assert available_host_bytes(tmp_path) == expected
