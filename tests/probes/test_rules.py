"""Each rule on made-up figures: one device that has the fault, and near misses that have not."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from isatool.probes.naming import name_of
from isatool.probes.rules import diagnose
from isatool.report.html.sheet import paint_sheet_html
from isatool.report.markdown.sheet import paint_sheet_markdown
from isatool.report.view.sheets.probe import sheet_of_probe
from isatool.results.probe import Link, ProbedDevice, ProbeMeasurement, ProbeRun
from isatool.results.probe_setup import Setup
from tests.probes.made_up.rig import numbers_in

MIB = 1 << 20
LINK = Link(generation=4, lanes=16, gbytes_per_second=31.5)


def row(value, operation="copy", counts="payload", unit="GB/s", status="ok", interval=None, **fields):
    setup = Setup(operation=operation, **{"size": 256 * MIB, **fields})
    return ProbeMeasurement(
        device="gpu",
        test=name_of(setup),
        value=value,
        unit=unit,
        counts=counts,
        status=status,
        probe="any",
        setup=setup,
        interval=interval,
    )


def read(value, **fields):
    return row(value, **{"direction": "to-host", "memory": "pageable", **fields})


def write(value, **fields):
    return read(value, direction="to-device", **fields)


def on_device(value, operation="copy", **fields):
    return row(value, operation, **{"direction": "on-device", "memory": "device", **fields})


def stream(value, **fields):
    return on_device(value, "stream", counts="traffic", **{"pattern": "read", **fields})


def sweep(maker, values):
    return [
        maker(value, alignment=each) for each, value in zip((1, 4, 16, 32, 64, 4096), values, strict=True)
    ]


def diagnosed(rows, **device):
    return diagnose([ProbedDevice(label="gpu", **device)], rows)


def ids(rows, **device):
    return [finding.id for finding in diagnosed(rows, **device)[0]]


def test_a_cliff_is_named_with_its_direction_and_explains_the_readback():
    rows = sweep(read, [1.5, 1.5, 1.5, 1.7, 20, 20]) + sweep(write, [20] * 6)
    cliff, readback = diagnosed(rows)[0]
    assert (cliff.id, readback.id) == ("alignment-cliff", "slow-readback")
    assert numbers_in(cliff.message) == [32, 1.7, 20, 64]
    assert cliff.measurements == list(range(6))
    assert 4 in readback.measurements
    assert numbers_in(readback.advice) == [64]
    assert ids(rows, kind="cpu") == []


def test_the_advice_is_the_alignment_with_the_full_rate():
    (cliff,) = diagnosed(sweep(write, [5, 8, 13, 14, 19, 20]))[0]
    assert numbers_in(cliff.advice)[0] == 64


@pytest.mark.parametrize(
    "values", [[20, 20, 2, 20, 20, 20], [2, 2, 20, 2, 20, 20], [20] * 5 + [2], [12, 12, 13, 14, 19, 20]]
)
def test_a_dip_or_a_slope_is_no_cliff(values):
    assert ids(sweep(read, values)) == []


def test_a_cliff_only_at_odd_addresses_is_an_observation():
    findings, (observation,) = diagnosed(sweep(read, [5] + [20] * 5) + sweep(write, [20] * 6))
    assert (findings, observation.id) == ([], "alignment-cliff")


def test_a_readback_is_compared_with_the_same_write():
    assert ids([read(8), write(21)]) == ["slow-readback"]
    assert ids([read(12), write(21)]) == []
    assert ids([read(21), write(8)]) == []
    assert ids([read(8), write(21, memory="pinned")]) == []
    assert ids([read(1, size=4096), write(3, size=4096)]) == []
    assert ids([read(8, interval=(4, 16)), write(21)]) == []


def test_a_fast_pinned_read_clears_the_link():
    (finding,) = diagnosed([read(8), write(21), read(22, memory="pinned")])[0]
    assert finding.measurements == [0, 1, 2]


def test_a_copy_at_half_the_stream_s_figure_is_healthy():
    findings, (healthy,) = diagnosed([on_device(220), stream(450)], memory_gbytes_per_second=512)
    assert (findings, healthy.id) == ([], "healthy-copy")
    assert numbers_in(healthy.message) == [220, 440, 98, 450, 86, 512]


def test_a_slow_copy_is_judged_in_traffic_against_memory():
    assert ids([on_device(100), stream(450)]) == ["slow-copy"]
    assert ids([on_device(200, counts="traffic"), stream(450)]) == ["slow-copy"]
    assert ids([on_device(220), stream(450), stream(3000, size=4 * MIB)]) == []
    assert ids([on_device(5, size=4096), stream(450)]) == []


def test_rectangles_are_compared_with_plain_copies():
    (finding,) = diagnosed([on_device(220, clock="device"), on_device(70, "rectangle", clock="host")])[0]
    assert numbers_in(finding.message) == [256, 70, 32, 220]
    assert ids([on_device(220), on_device(150, "rectangle")]) == []
    # 150 us on the host's clock is mostly the launch.
    assert ids([on_device(220, clock="device"), on_device(55, "rectangle", size=8 * MIB, clock="host")]) == []


def test_zeros_that_beat_random_or_uncompressed_data_are_flagged():
    assert ids([stream(450, data="random"), stream(1400, data="zeros")]) == ["implausible-result"]
    assert ids([stream(450, data="random"), stream(470, data="zeros")]) == []
    rows = [on_device(220, data="zeros", compressed=False), on_device(700, data="zeros", compressed=True)]
    (finding,), (healthy,) = diagnosed([*rows, stream(450)])
    assert numbers_in(finding.message) == [700, 3.2, 220]
    assert healthy.measurements == [0, 2]


def test_uncached_memory_is_a_fault_only_if_reuse_suffers():
    def rows(reused):
        reuse = [
            on_device(value, "reuse", memory=kind) for value, kind in ((reused, "uncached"), (1600, "device"))
        ]
        return [*reuse, stream(440, memory="uncached"), stream(450)]

    (finding,) = diagnosed(rows(400))[0]
    assert finding.id == "uncached-memory"
    assert numbers_in(finding.message) == [400, 1600, 4, 440, 450]
    assert ids(rows(1500)) == []


def test_pinned_transfers_are_compared_with_the_link():
    findings, (share,) = diagnosed([read(26, memory="pinned"), write(25, memory="pinned")], link=LINK)
    assert findings == []
    assert numbers_in(share.message)[:5] == [25, 26, 79, 83, 31.5]
    assert ids([read(6, memory="pinned"), write(6, memory="pinned")], link=LINK) == ["slow-link"]


def test_what_is_not_a_result():
    for status in ("invalid", "failed", "wrong"):
        assert ids([read(None, status=status)], kind="cpu") == ["implausible-result"]
    assert ids([read(None, status="timeout")]) == ["hang"]
    assert ids([read(None, status="unsupported")]) == []
    assert ids([read(50_000), write(50_000)]) == ["implausible-result"]
    assert ids([stream(900, data="random")], memory_gbytes_per_second=512) == ["implausible-result"]
    assert ids([stream(900, data="random", size=MIB)], memory_gbytes_per_second=512) == []


def test_cache_levels_are_plateaus():
    latencies = [20, 20, 22, 98, 140, 145, 146, 257, 335, 340]
    rows = [on_device(value, "chase", unit="ns", size=32768 << at) for at, value in enumerate(latencies)]
    (levels,) = diagnosed(rows)[1]
    assert numbers_in(levels.message) == [20, 128, 145, 2, 340, 16]
    assert diagnosed(rows[:3]) == ([], [])


@given(st.lists(st.floats(1, 500), max_size=17))
@example([28, 28, 45, 46, 28, 28, 28, 28, 120, 125, 60, 60, 61])
def test_a_disturbed_size_makes_no_level_that_is_slower_than_the_next(latencies):
    rows = [on_device(value, "chase", unit="ns", size=4096 << at) for at, value in enumerate(latencies)]
    for levels in diagnosed(rows)[1]:
        named = [float(each) for each in re.findall(r"([\d.]+) ns", levels.message)]
        assert named == sorted(named)


def test_a_spike_does_not_split_a_cache_level():
    latencies = [28, 28, 45, 28, 29, 28, 28, 120, 125]
    rows = [on_device(value, "chase", unit="ns", size=4096 << at) for at, value in enumerate(latencies)]
    assert numbers_in(diagnosed(rows)[1][0].message) == [28, 256, 125, 1]


def test_a_shape_that_halves_the_peak_is_pointed_out():
    def peaks(slow):
        shapes = {"x*x+c": slow, "x*a+b": 4900}
        return [
            row(value, "mad", None, "GFLOP/s", type="fp32", pattern=shape) for shape, value in shapes.items()
        ]

    assert numbers_in(diagnosed(peaks(2500))[1][0].message) == [4900, 2500]
    assert diagnosed(peaks(4500)) == ([], [])


def maybe(*values):
    return st.sampled_from([None, *values])


@given(
    st.lists(
        st.builds(
            row,
            st.floats(1e-3, 1e7),
            st.sampled_from(
                ["copy", "copy", "rectangle", "image", "stream", "reuse", "chase", "map", "mapped-copy"]
            ),
            direction=maybe("to-host", "to-device", "on-device"),
            memory=maybe("pageable", "device", "uncached"),
            size=maybe(0, 4096, 256 * MIB),
            alignment=maybe(1, 16, 64),
            data=maybe("zeros", "random"),
        ),
        max_size=60,
    )
)
def test_any_rows_can_be_judged_and_painted(rows):
    findings, observations = diagnosed(rows, link=LINK)
    assert all(each.measurements and "None" not in each.message for each in findings + observations)
    run = ProbeRun(
        measurements=rows, findings=findings, observations=observations, devices=[ProbedDevice(label="gpu")]
    )
    sheet = sheet_of_probe(run)
    assert paint_sheet_html(sheet).count("<summary>Evidence") == len(findings + observations)
    assert paint_sheet_markdown(sheet).count("\n- **") == len(findings + observations)


@pytest.mark.parametrize(("queued", "is_remedy"), [(210, True), (20, False)])
def test_the_transfer_queue_is_a_remedy_and_hides_no_slow_copy(queued, is_remedy):
    rows = [stream(440), on_device(60), on_device(queued, variant="transfer-queue"), on_device(10, "image")]
    plain, image = diagnosed(rows)[0]
    assert numbers_in(plain.message) == [60, 120, 27, 440, 2 * queued]
    assert ("transfer queue" in plain.advice) == is_remedy
    assert image.measurements == [1, 3]


def test_the_links_share_takes_the_faster_queue_in_each_direction():
    rows = [write(24, memory="pinned"), read(26, memory="pinned")]
    rows += [maker(25, memory="pinned", variant="transfer-queue") for maker in (write, read)]
    (share,) = diagnosed(rows, link=LINK)[1]
    assert share.measurements == [1, 2]


def test_a_copy_with_no_stream_beside_it_is_given_as_traffic_and_not_judged():
    findings, (said,) = diagnosed([on_device(225)])
    assert not findings
    assert numbers_in(said.message) == [225, 450]
