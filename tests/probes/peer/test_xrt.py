"""The real XRT, over a stand-in for its kernel driver whose DMA carries 1 GB/s."""

import ctypes

import pytest

from isatool.base.errors import EnvironmentFailure
from isatool.probes.backends.xrt import cards, library
from isatool.toolchain.environment import Environment
from tests.probes.made_up.c_facts import function_facts, struct_facts, untrue
from tests.probes.made_up.rig import XRT_RELEASES, headers, ids_of, probe_on, xrt_machine

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    def run(timeout=60, only=(), **settings):
        machine = xrt_machine(tmp_path, **settings)
        result = probe_on(machine, "xrt", "peer", device="1a:00.0", timeout=timeout, only=only)
        return result, {row.setup.pattern: row for row in result.measurements}

    return run


@pytest.mark.parametrize("release", XRT_RELEASES)
def test_every_struct_constant_and_signature_is_the_headers(release):
    constants = {**vars(cards), **vars(library)}
    facts = [
        f"{name} == {value}" for name, value in constants.items() if name[:4] in ("MEM_", "XRT_", "XCL_")
    ]
    facts += [*struct_facts(cards.Bank), *struct_facts(cards.MemTopology)]
    text = "".join(
        file.read_text() for name in ("bo", "device") for file in headers(release).rglob(f"xrt_{name}.h")
    )
    for name, (result, arguments) in library.SIGNATURES.items():
        facts += function_facts(text, name, arguments)
        facts.append(f"sizeof({name}({', '.join('0' * len(arguments))})) == {ctypes.sizeof(result)}")
    assert untrue(facts, release, ["xrt/xrt_device.h", "xrt/xrt_bo.h", "xclbin.h"]) == ""


@pytest.mark.parametrize("release", XRT_RELEASES)
def test_healthy_cards_get_no_finding_and_the_flag_is_explained(run, release):
    result, rows = run(release=release)
    assert result.findings == []
    assert ids_of(result.observations) == {"direct-peer-copy", "unflagged-peer-copy"}
    rates = [rows[name].value for name in ("direct", "staged", "unflagged")]
    assert rates == pytest.approx([0.95, 0.5, 0.5], rel=0.08)
    assert (rows["unflagged"].route.answer, rows["unflagged"].route.proven) == ("staged", True)
    assert (result.devices[0].name, result.devices[0].memory_bytes) == ("made_up_card", 1 << 30)


def test_p2p_across_the_host_bridge_can_lose_to_staging(run):
    result, rows = run(tree="one-host-bridge", peer_gbs=0.35, only=["direct", "staged"])
    (finding,) = result.findings
    assert (finding.id, rows["direct"].route.answer) == ("slow-peer-copy", "direct")
    assert rows["direct"].route.evidence.topology == "one-host-bridge"


def test_xrts_own_fallback_to_the_cpu_is_proven(run):
    result, rows = run(no_peer_dma=True, only=["direct"])
    assert ids_of(result.findings) == {"staged-peer-copy"}
    assert rows["direct"].route.proven


def test_a_refused_copy_never_passes_for_direct(run):
    """XRT 2.25 ignores the kernel driver's error. A release that heeds it falls back on the CPU."""
    _, rows = run(release=XRT_RELEASES[-1], no_peer_dma=True, only=["direct"])
    assert rows["direct"].value is None or rows["direct"].route.answer == "staged"


def test_with_p2p_off_the_row_says_how_to_turn_it_on(run):
    _, rows = run(p2p=False, only=["direct"])
    assert rows["direct"].status == "unsupported"
    assert "--p2p enable -d 0000:1b:00.0" in rows["direct"].reason


def test_a_hang_is_a_row(run):
    assert run(hang=True, timeout=4, only=["direct"])[1]["direct"].status == "timeout"


def test_a_card_with_no_bitstream_says_so(tmp_path):
    with pytest.raises(EnvironmentFailure, match="Load an xclbin"):
        probe_on(xrt_machine(tmp_path, programmed=False), "xrt", "peer")


def test_a_card_without_xrt_says_so(tmp_path):
    machine = xrt_machine(tmp_path)
    with pytest.raises(EnvironmentFailure, match="XRT cannot be loaded"):
        probe_on(Environment(preload=machine.preload, variables=machine.variables), "xrt", "peer")


def test_the_other_probes_run_what_a_card_can_do(tmp_path):
    only = ["copy pageable 16 mib aligned 16", "map", "unmap", "on-device", "launch"]
    result = probe_on(xrt_machine(tmp_path), "xrt", "transfer", "latency", only=only)
    assert {row.status for row in result.measurements} == {"ok", "unsupported"}
    assert {row.setup.operation for row in result.measurements if row.verified} == {"copy", "map", "unmap"}
    assert result.findings == []
