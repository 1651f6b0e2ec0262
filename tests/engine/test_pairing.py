"""Machines that are not here, as their drivers would describe them."""

import random
from types import SimpleNamespace

import pytest

from isatool.apis import pci
from isatool.apis.opencl import device as opencl
from isatool.apis.timestamps import spans_of
from isatool.compilers.targets import AMD
from isatool.engine.devices.pairing import best_devices, proof_of
from isatool.results.device import Device

BOTH = ["opencl", "vulkan"]


def device(api, name, uuid=None, pci=None, kind="gpu", vendor=0x10DE, driver="", **more):
    return Device(
        api=api,
        name=name,
        kind=kind,
        driver=driver,
        driver_version="",
        vendor_id=vendor,
        uuid=uuid and uuid * 32,
        pci_address=pci and f"0000:{pci}:00.0",
        memory_bytes=2**30,
        **more,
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


def radeons(opencl_address):
    """A Ryzen with graphics, which Vulkan shows first, and a card."""
    rocm = "AMD Accelerated Parallel Processing"
    return [
        device("opencl", "gfx1100", pci=opencl_address, vendor=AMD, driver=rocm),
        device("vulkan", "Radeon Graphics (RADV RAPHAEL_MENDOCINO)", "a", "12", vendor=AMD, driver="radv"),
        device("vulkan", "RX 7900 XTX (RADV NAVI31)", "b", "03", vendor=AMD, driver="radv"),
    ]


@pytest.mark.parametrize("address", ["03", None])
def test_a_card_is_not_paired_with_the_graphics_of_its_processor(address):
    found = [best_devices(radeons(address), BOTH, wanted) for wanted in (None, "gfx1100", "12:00.0")]
    assert found == [{"opencl": 0, "vulkan": 2}, {"opencl": 0, "vulkan": 2}, None]


def test_the_vendors_opencl_comes_before_rusticl_unless_that_is_named():
    devices = [
        device("opencl", "RX 7900 (radeonsi)", "b", "03", vendor=AMD, driver="rusticl"),
        *radeons("03"),
    ]
    assert [best_devices(devices, BOTH, wanted)["opencl"] for wanted in (None, "radeonsi")] == [1, 0]


@pytest.mark.parametrize("uuid", [None, "a"])
@pytest.mark.parametrize("wanted", [None, "0", "0a:00.0"])
def test_twins_that_nothing_tells_apart_are_not_paired(uuid, wanted):
    twins = [device("opencl", "RTX", uuid), *(device("vulkan", "RTX", uuid, bus) for bus in ("0a", "0b"))]
    assert best_devices(twins, BOTH, wanted) is None
    assert best_devices(twins[:2], BOTH, wanted) == {"opencl": 0, "vulkan": 1}


def test_two_drivers_of_one_gpu_are_no_twins():
    views = [device("vulkan", "Radeon", pci="03", vendor=AMD, driver=name) for name in ("radv", "AMDVLK")]
    assert best_devices([device("opencl", "Radeon", vendor=AMD), *views], BOTH, None) == {
        "opencl": 0,
        "vulkan": 1,
    }


def test_no_machine_has_two_of_its_gpus_paired():
    chance = random.Random(0)
    for _ in range(300):
        buses = ["0a", "0b", "0c"][: chance.randint(1, 3)]
        views = []
        for api in BOTH:
            has_address, uuid = chance.random() < 0.6, chance.choice([None, "model", "own"])
            # Vulkan shows every GPU, and OpenCL may lack some.
            for bus in chance.sample(buses, len(buses) if api == "vulkan" else chance.randint(1, len(buses))):
                identity = {None: None, "model": "1", "own": bus[1]}[uuid], bus if has_address else None
                views.append((bus, device(api, "RTX", *identity)))
        wanted = chance.choice([None, str(chance.randrange(len(views)))])
        chosen = best_devices([view for _, view in views], BOTH, wanted)
        assert len({views[index][0] for index in chosen.values()}) == 1 if chosen else len(buses) > 1


@pytest.mark.parametrize(
    ("present", "address"),
    [
        ({}, "0000:c3:00.1"),
        ({"0000": 0x8086, "0002": AMD}, "0002:c3:00.1"),
        ({"0000": AMD, "0001": AMD}, None),
    ],
)
def test_rocm_gives_its_address_with_no_domain(present, address, tmp_path, monkeypatch):
    for domain, vendor in present.items():
        (tmp_path / f"{domain}:c3:00.1").mkdir()
        (tmp_path / f"{domain}:c3:00.1/vendor").write_text(f"{vendor:#06x}\n")
    answers = {("cl_amd_device_attribute_query", 0x4037): bytes([1, *[0] * 20, 0xC3, 0, 1])}
    monkeypatch.setattr(pci, "PCI_DEVICES", tmp_path)
    monkeypatch.setattr(opencl, "_extension_info", lambda _, *query: answers.get(query))
    platform = SimpleNamespace(name="AMD Accelerated Parallel Processing")
    card = SimpleNamespace(
        name="gfx1100", type=4, platform=platform, driver_version="1", vendor_id=AMD, global_mem_size=1
    )
    assert opencl.describe(card).pci_address == address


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
