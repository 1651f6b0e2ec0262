from pathlib import Path

import pytest

from isatool.probes.compare import compare_runs
from isatool.probes.logs.read import read_log
from isatool.probes.logs.values import result_of_number
from isatool.probes.rules.kernels import IN_HOST_MEMORY
from tests.probes.logs.printed import BANNER, FORMATS, HEADER, clpeak, row

COPY = row("CopyBuffer(api=ocl size=256MB contents=Zeros compressedSource=0 compressedDestination=0)", 150)
MARKDOWN, PAGEABLE, FAST, SLOW = (
    (Path(__file__).parent / "data" / f"{name}.txt").read_text()
    for name in ("markdown", "pageable", "fast", "slow")
)


def found(text):
    return [(each.id, each.lines) for each in read_log(text, "log").findings]


@pytest.mark.parametrize("name", FORMATS)
def test_a_healthy_log_has_no_finding(name):
    assert found(FORMATS[name]) == []


def test_of_two_runs_only_the_slow_one_is_flagged():
    run = read_log(f"Before:\n{clpeak(read=2)}After:\n{clpeak()}", "log")
    assert [(each.id, each.device, each.lines) for each in run.findings] == [
        ("slow-readback", run.devices[0].label, [15, 16])
    ]
    assert len({each.label for each in run.devices}) == 2


@pytest.mark.parametrize(("mapping", "ids"), [(500_000, []), (29, ["slow-readback"])])
def test_a_read_at_the_rate_of_memcpy_is_healthy_only_without_a_link(mapping, ids):
    more = f"  enqueueMapBuffer(for read) : {mapping:.2f}\n  memcpy from mapped ptr : 10.10\n"
    assert [name for name, _ in found(clpeak(write=30, read=10, more=more))] == ids


def test_a_cpu_is_not_judged_on_speed():
    assert found(clpeak(read=2, name="pthread-Acme 8-Core Processor")) == []


def test_a_copy_at_half_the_streams_figure_is_called_healthy():
    run = read_log(COPY + row("StreamMemory(api=ocl type=Triad size=256MB)", 296), "log")
    assert (run.findings, [each.id for each in run.observations]) == ([], ["healthy-copy"])


@pytest.mark.parametrize(("size", "expected"), [("256:1024:1024", [("slow-copy", [1, 2])]), ("256:16:1", [])])
def test_slow_rectangles_unless_they_are_too_small_to_tell(size, expected):
    assert found(COPY + row(f"CopyBufferRect(api=ocl region={size})", 50, "[CPU] [GB/s]")) == expected


def test_zeros_that_compression_flatters():
    flattered = COPY.replace("Source=0", "Source=1").replace("150.", "480.")
    assert found(COPY + flattered) == [("implausible-result", [1, 2])]


def test_rows_that_are_not_results_are_flagged():
    text = "".join(row(f"UsmFill(api=l0 size={n}MB)", value) for n, value in enumerate(["inf", 0, -1, 5], 1))
    assert found(text + "UsmFill(api=l0 size=9MB)  ERROR\n") == [
        ("implausible-result", [1, 2, 3]),
        ("implausible-result", [5]),
    ]


@pytest.mark.parametrize(("between", "ids"), [("", ["slow-readback"]), (f"On my machine:\n{HEADER}", [])])
def test_another_persons_excerpt_is_not_compared_with_the_table_before_it(between, ids):
    write, read = (row(f"UsmCopy(api=l0 {ends} size=512MB)", rate) for ends, rate in (
        ("src=Host dst=Device", 24), ("src=Device dst=Host", 3),
    ))  # fmt: skip
    assert [name for name, _ in found(BANNER + HEADER + write + between + read)] == ids


def test_two_gpus_of_one_model_in_a_file():
    assert len(read_log(FORMATS["csv"] + FORMATS["csv"].partition("\n")[2], "log").devices) == 2


@pytest.mark.parametrize("infinity", ["inf", "1.#J"])
def test_an_infinite_map_is_no_result_and_no_fault_of_the_device(infinity):
    run = read_log(clpeak(more=f"      enqueueUnmap(after write) : {infinity}\n"), "log")
    (finding,) = run.findings
    assert finding.id == "implausible-result"
    (unmap,) = run.evidence_for(finding)
    assert (unmap.setup.operation, unmap.status) == ("unmap", "invalid")
    assert unmap.reason != result_of_number(infinity).reason


def test_a_slow_memcpy_does_not_excuse_a_read_at_a_tenth_of_the_write():
    more = "  enqueueMapBuffer(for read) : 500000.00\n  memcpy from mapped ptr : 1.40\n"
    assert [name for name, _ in found(clpeak(write=13, read=1.3, more=more))] == ["slow-readback"]


def test_numbered_bold_headings_are_read_and_each_back_end_has_its_own_gap():
    run = read_log(MARKDOWN, "log")
    assert (len(run.measurements), run.notes) == (13, [])
    gaps = {each.device: [run.measurements[at].value for at in each.measurements] for each in run.findings}
    assert gaps == {run.devices[0].label: [880, 6000], run.devices[1].label: [1450, 523]}


def test_a_star_between_two_numbers_makes_no_value():
    assert 2122.5 not in [
        each.value for each in read_log(clpeak().replace("12.25", "2*122.50"), "log").measurements
    ]


def backend(api, name, *rates):
    rows = "".join(
        f"      {kind} : {rate:.2f}\n" for kind, rate in zip(("float", "float4"), rates, strict=False)
    )
    return f"Backend: {api}\n  Device 0: {name}\n    Single-precision compute (GFLOPS)\n{rows}"


@pytest.mark.parametrize(
    ("others", "gaps"),
    [
        ([("Vulkan", "Acme(tm) GPU (A1)", 2100, 2100)], 1),
        ([("Vulkan", "Acme(TM) GPU", 1900, 1900)], 0),
        ([("Vulkan", "Acme(TM) GPU", 2100)], 1),
        ([("Vulkan", "Acme(TM) GPU", 100, 1000)], 0),
        ([("Vulkan", "Acme(TM) GPU 2", 2100, 2100)], 0),
        ([("OpenCL", "Acme(TM) GPU", 2100, 2100)], 0),
        ([("Vulkan", "Acme GPU (A1)", 2100, 2100), ("Vulkan", "Acme GPU (B2)", 1000, 1000)], 0),
    ],
)
def test_only_back_ends_of_one_gpu_whose_peaks_are_far_apart_have_a_gap(others, gaps):
    text = backend("OpenCL", "Acme(TM) GPU", 1000, 1000) + "".join(backend(*each) for each in others)
    assert [name for name, _ in found(text)] == ["backend-gap"] * gaps


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", [("pageable-memory", [2, 3])]),
        (" 9.", "12.", []),
        ("dst=non-USM size=512MB", "dst=non-USM size=16MB", []),
    ],
)
def test_pageable_memory_against_a_like_pinned_copy(old, new, expected):
    assert found(PAGEABLE.replace(old, new)) == expected


def test_a_stream_at_the_rate_of_a_link():
    assert (found(SLOW), found(FAST)) == ([("slow-stream", [11, 16])], [])
    assert found(SLOW.replace(" 4.10", "24.10")) == []
    assert [name for name, _ in found(FAST + SLOW)] == ["slow-stream", "backend-gap"]


@pytest.mark.parametrize(("name", "notes"), [("TITAN V", 1), ("Other GPU", 0)])
def test_a_comparison_points_at_the_hosts_memory_only_for_one_gpu(name, notes):
    streams_only = SLOW.partition("Single")[0].replace("TITAN V", name)
    assert len(compare_runs(read_log(FAST, "fast"), read_log(streams_only, "slow")).notes) == notes


def test_a_comparison_names_the_hosts_memory_once():
    compared = compare_runs(read_log(FAST, "fast"), read_log(SLOW, "slow"))
    texts = [*compared.notes, *(each.finding.message for each in compared.changes)]
    assert (len(compared.notes), " ".join(texts).count(IN_HOST_MEMORY)) == (1, 1)


def test_vulkans_slow_readback_is_not_laid_to_malloc():
    rows = "Transfer bandwidth (GBPS)\n    h2d : 20.00\n    d2h : 2.00\n"
    (finding,) = read_log(f"Backend: Vulkan\n  Device 0: Acme GPU\n{rows}", "log").findings
    assert "malloc" not in finding.message
    assert "Align" not in finding.advice
