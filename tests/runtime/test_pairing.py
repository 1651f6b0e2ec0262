"""Machines that are not here, as their drivers would describe them."""

import pytest

from isatool.results.device import Device
from isatool.runtime.pairing import best_devices, proof_of
from isatool.runtime.timestamps import spans_of

BOTH = ["opencl", "vulkan"]


def device(api, name, uuid=None, pci=None, kind="gpu", vendor=0x10DE):
    return Device(
        api=api,
        name=name,
        kind=kind,
        driver="",
        driver_version="",
        vendor_id=vendor,
        uuid=uuid and uuid * 32,
        pci_address=pci and f"0000:{pci}:00.0",
        memory_bytes=2**30,
    )


TWO_CARDS = [
    device("opencl", "pthread", kind="cpu"),
    device("opencl", "RTX 4090", "a", "0a"),
    device("opencl", "RTX 4090", "b", "0b"),
    device("vulkan", "llvmpipe", "c", kind="cpu"),
    device("vulkan", "RTX 4090", "b", "0b"),
    device("vulkan", "RTX 4090", "a", "0a"),
]


@pytest.mark.parametrize(
    ("wanted", "indices"),
    [
        (None, (1, 5)),
        ("4", (2, 4)),
        ("4090", (1, 5)),
        ("0B:00.0", (2, 4)),
        ("00000000:0B:00.0", (2, 4)),
        ("GPU-bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb", (2, 4)),
        ("cpu", (0, 3)),
        ("LLVM", (0, 3)),
    ],
)
def test_identical_cards_are_told_apart(wanted, indices):
    assert tuple(best_devices(TWO_CARDS, BOTH, wanted).values()) == indices


def test_an_index_of_the_other_api_names_the_same_gpu():
    assert best_devices(TWO_CARDS, ["vulkan"], "2") == {"vulkan": 4}


@pytest.mark.parametrize("wanted", ["6", "radeon"])
def test_an_unknown_device_matches_nothing(wanted):
    assert best_devices(TWO_CARDS, BOTH, wanted) is None


def test_a_gpu_is_never_paired_with_a_cpu_or_with_another_gpu():
    assert best_devices(TWO_CARDS[:4], BOTH, None) == {"opencl": 0, "vulkan": 3}
    assert best_devices([TWO_CARDS[1], TWO_CARDS[4]], BOTH, None) is None
    assert best_devices([device("opencl", "Arc", vendor=0x8086), TWO_CARDS[4]], BOTH, None) is None


def test_a_gpu_without_identity_is_used_but_not_proven():
    old = device("opencl", "RTX 4090")
    assert best_devices([old, *TWO_CARDS[::3], TWO_CARDS[4]], BOTH, None) == {"opencl": 0, "vulkan": 3}
    assert proof_of(old, TWO_CARDS[4]) is None


@pytest.mark.parametrize(
    ("one", "other", "proof"),
    [
        (("a", None), ("a", "01"), "uuid"),
        (("a", "01"), ("b", "01"), "pci"),
        (("a", "01"), ("a", "02"), None),
        (("0", None), ("0", None), None),
    ],
)
def test_proof(one, other, proof):
    assert proof_of(device("opencl", "", *one), device("vulkan", "", *other)) == proof


def test_timestamps_honour_the_period_and_wrap_at_their_valid_bits():
    spans = spans_of([2**36 - 10, 20, 100, 130], 1.0, nanoseconds_per_tick=52.083, valid_bits=36)
    assert spans.dispatches == pytest.approx([30 * 52.083e-9] * 2)
    assert spans.first_to_last == pytest.approx(140 * 52.083e-9)
