import json

import pytest

from isatool.base.errors import InputError
from isatool.probes.logs.read import read_log
from isatool.results.probe_setup import Setup
from tests.probes.logs import printed
from tests.probes.logs.printed import FORMATS, HEADER, clpeak, row

ZE_CSV = "DEVICE-TO-HOST BANDWIDTH AND LATENCY\nTransfer_size,Bandwidth_(GBPS),Latency_(usec)\n"


def rows(text):
    return read_log(text, "log").measurements


def facts(text):
    return [(each.test, each.value, each.unit, each.counts, each.setup) for each in rows(text)]


def test_clpeak_rows_say_what_they_measure_and_count():
    run = read_log(clpeak(), "log")
    assert [
        (each.line, each.value, each.unit, each.counts, each.setup.operation) for each in run.measurements
    ] == [
        (7, 300.5, "GB/s", "traffic", "stream"),
        (8, 310.25, "GB/s", "traffic", "stream"),
        (11, 5000.75, "GFLOP/s", None, "mad"),
        (14, 12.25, "GB/s", "payload", "copy"),
        (15, 11.75, "GB/s", "payload", "copy"),
        (17, 8.5, "us", None, "launch"),
    ]
    assert [(each.name, each.api, each.driver) for each in run.devices] == [
        ("Acme GPU", "opencl", "7.1 (Linux x64)")
    ]


@pytest.mark.parametrize("name", ["xml", "old xml", "json", "csv", "old csv"])
def test_clpeak_files_give_what_its_text_gives(name):
    assert facts(FORMATS[name]) == facts(clpeak())
    assert [(each.name, each.api) for each in read_log(FORMATS[name], "log").devices] == [
        ("Acme GPU", "opencl")
    ]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(json.loads(FORMATS["json"]), indent=2),
        json.dumps(json.loads(FORMATS["json"])),
        FORMATS["xml"].replace("\n", ""),
        FORMATS["csv"].partition("\n")[2],
        FORMATS["csv"].replace(",", ";").replace(".", ","),
        FORMATS["csv"].replace(",", "\t").replace('"', ""),
        clpeak().replace(".", ","),
        clpeak().replace("5000.75", "5,000.75"),
        clpeak().replace("\n", "\r"),
        clpeak().upper(),
        clpeak().replace("11.75", "**11.75**  <-- here, was 20.00"),
        clpeak().replace(" : 300.50", " : 300.50  (was 150.25, +100.0%)"),
    ],
)
def test_clpeak_saved_in_other_ways(text):
    assert facts(text) == facts(clpeak())


def test_clpeak_2_has_backends_statuses_and_tests_of_its_own():
    run = read_log(
        "Backend: CUDA\n  Device 0: Acme GPU\n    Toolkit          : 13.20\n\n"
        "    Tensor peak (TFLOPS)\n      What it is for: matrices.\n\n      fp16     : 80.50\n"
        "                 A note on the row.\n      fp8      : [unsupported] too old\n\n"
        "    Transfer bandwidth (GBPS)\n      d2h_pinned : 24.00\n\n"
        "    Local memory bandwidth (GBPS)\n      [error] no memory\n"
        "Backend: CPU\n  Device 0: Acme 9\n    DRAM bandwidth (GBPS)\n      triad    : 40.00\n",
        "log",
    )
    assert [(each.test, each.value, each.unit, each.status, each.reason) for each in run.measurements] == [
        ("Tensor peak: fp16", 80.5, "TFLOP/s", "ok", None),
        ("Tensor peak: fp8", None, "TFLOP/s", "unsupported", "too old"),
        ("d2h_pinned", 24, "GB/s", "ok", None),
        ("Local memory bandwidth", None, "GB/s", "failed", "no memory"),
        ("Global memory bandwidth: triad", 40, "GB/s", "ok", None),
    ]
    assert [(each.api, each.kind) for each in run.devices] == [("cuda", None), ("cpu", "cpu")]


@pytest.mark.parametrize(
    ("value", "status"),
    [
        *((each, "invalid") for each in ("inf", "1.#J", "-nan(ind)", "0.00", "-3.50", "1e999")),
        ("clEnqueueReadBuffer (-5)", "failed"),
        ("^C", "timeout"),
        ("", "timeout"),
    ],
)
def test_what_is_not_a_result_has_no_value(value, status):
    (only,) = rows(f"  enqueueReadBuffer  : {value}\n")
    assert (only.status, only.value) == (status, None)
    assert only.reason


def test_bare_infinity_in_json():
    assert rows(FORMATS["json"].replace("11.75", "inf"))[4].status == "invalid"


@pytest.mark.parametrize(("value", "status"), [("0.00", "skipped"), ("95.00", "skipped"), ("13.00", "ok")])
def test_a_map_that_moves_nothing_has_no_rate_and_is_no_fault(value, status):
    run = read_log(clpeak(more=f"      enqueueMapBuffer(for read) : {value}\n"), "log")
    assert (run.measurements[5].status, run.findings) == (status, [])


@pytest.mark.parametrize("gap", ["...\n", "```\n", "  float : 1.00\n", "  half : 1.00\n", "Rays (GRAYS)\n"])
def test_rows_that_lost_their_heading_are_left_out_and_counted(gap):
    run = read_log(f"Global memory bandwidth (GBPS)\n  float : 300.00\n{gap}  float2 : 5000.00\n", "log")
    assert [each.value for each in run.measurements] == [300]
    assert len(run.notes) == 1


@pytest.mark.parametrize(
    "text",
    [
        "enqueueReadBuffer : 1500.00 MB/s\n",
        "UsmCopy(api=l0 size=1MB)  1 200.000  1.000  1%  1.000  1.000  [GPU]  [GB/s]\n",
        row("", 19, "[CPU] Total [GB/s]"),
        '{"device": "a", "test": "b", "metric": null, "unit": "us", "value": 1}',
        "platform,device,driver,test,metric,unit,value\na,b,c,d,e,gbps,11,7500\n",
    ],
)
def test_a_row_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match="Rows are left out"):
        read_log(text, "log")


def test_other_programs_output_does_not_join_a_section():
    assert (
        len(rows("Global memory bandwidth (GBPS)\n  float : 300.00\n$ cat cpuinfo\nbogomips : 4800.00\n"))
        == 1
    )


def test_a_device_without_rows_is_noted():
    (note,) = read_log(clpeak() + "  Device: Other GPU\n", "log").notes
    assert "line 18" in note


@pytest.mark.parametrize(("unit", "memory"), [("GB/s", "pinned"), ("GBPS", None)])
def test_ze_peak(unit, memory):
    run = read_log(printed.ze_peak(unit), "log")
    assert [(each.name, each.api) for each in run.devices] == [("Acme GPU", "level-zero")]
    assert [(each.value, each.unit, each.setup.operation) for each in run.measurements] == [
        (300.512, "GB/s", "stream"),
        (305, "GB/s", "stream"),
        (1200.5, "GIOP/s", "mad"),
        (12.2561, "GB/s", "copy"),
        (11.7512, "GB/s", "copy"),
        (3.5, "GB/s", "other"),
        (6.25, "us", "launch"),
        (14, "us", "other"),
    ]
    assert run.measurements[4].setup.memory == memory


def test_ze_bandwidth_keeps_devices_apart_and_totals_from_the_rules():
    run = read_log(
        printed.ze_bandwidth("Host->Device", 20, 5) + printed.ze_bandwidth("Device->Host", 21, 5), "log"
    )
    by_device = [[each.value for each in run.measurements if each.device == one.label] for one in run.devices]
    assert (by_device, run.findings) == ([[20, 21], [5, 5], [25, 26]], [])
    assert run.measurements[2].setup.operation == "other"


@pytest.mark.parametrize(
    "text",
    [
        printed.ze_bandwidth("Device->Host", 12.5, size=1024),
        "Device->Host[      1024]:  BW = 12.500000 GBPS  Latency =  0.08 usec\n",
        f"{ZE_CSV}1024,12.5,0.08\n",
        f"{ZE_CSV}1024,12.5,0.08\n".replace(",", "\t"),
        f"{ZE_CSV}{'-' * 80}\nDevice->Host\n1024,12.5,0.08\n1024,12.4,0.08\n{'-' * 80}\n",
    ],
)
def test_ze_bandwidth_old_new_and_csv(text):
    (only,) = rows(text)
    assert only.value == 12.5
    assert only.setup == Setup(
        operation="copy", direction="to-host", memory="pinned", size=1024, clock="host"
    )


def test_ze_bandwidth_does_not_carry_a_direction_into_the_next_block():
    run = read_log(printed.ze_bandwidth("Host->Device", 20) + printed.ze_bandwidth("", 5), "log")
    assert ([each.value for each in run.measurements], len(run.notes)) == ([20], 1)


@pytest.mark.parametrize(("group", "findings"), [(1, ["slow-readback"]), (0, [])])
def test_ze_bandwidth_compares_only_one_engine_with_itself(group, findings):
    text = f"$ ./ze_bandwidth -t h2d -g 1\n{printed.ze_bandwidth('Host->Device', 20)}"
    text += f"$ ./ze_bandwidth -t d2h -g {group}\n{printed.ze_bandwidth('Device->Host', 5)}"
    assert [each.id for each in read_log(text, "log").findings] == findings


@pytest.mark.parametrize("between", ["   ", ",", ";", "\t", " | "])
def test_compute_benchmarks_with_any_separator(between):
    test = "ReadBuffer(api=ocl size=64MB contents=Random compressed=0 useEvents=0 reuse=Misaligned)"
    (only,) = rows(row(test, 7.125, "[CPU] [GB/s]", between))
    assert (only.test, only.value, only.counts) == (test, 7.125, "payload")
    assert only.setup == Setup(
        operation="copy", direction="to-host", memory="pageable", size=64 << 20, alignment=4, data="random",
        compressed=False, clock="host",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("test", "counts", "fields"),
    [
        (
            "StreamMemory(type=Scale size=1GB)",
            "traffic",
            {"operation": "stream", "pattern": "scale", "size": 1 << 30},
        ),
        ("StreamMemory(type=Read size=1GB memory=Host)", None, {"operation": "other"}),
        ("StreamMemory(type=Read size=1GB multiplier=4)", None, {"operation": "other"}),
        ("UsmCopy(src=Shared dst=Device size=1MB)", "payload", {"operation": "other"}),
        (
            "UsmCopy(src=Host dst=Device forceBlitter=1)",
            "payload",
            {"memory": "usm", "variant": "forceblitter=1"},
        ),
        ("CopyBufferRect(size=1GB region=64:8:2)", "payload", {"size": 1024, "row_bytes": 64}),
        ("CopyEntireImage(size=64:64:1)", "payload", {"size": None, "variant": "size=64:64:1"}),
        ("ReadBufferMisaligned(size=16MB misalignment=0)", "payload", {"alignment": 64}),
        ("ReadBufferMisaligned(size=16MB misalignment=12)", "payload", {"alignment": 4}),
        ("CopyBuffer(compressedSource=0 compressedDestination=1)", "payload", {"compressed": True}),
    ],
)
def test_compute_benchmarks_meanings(test, counts, fields):
    (only,) = rows(row(test, 10))
    assert (only.counts, {key: getattr(only.setup, key) for key in fields}) == (counts, fields)


def test_compute_benchmarks_labels_statuses_and_failures():
    failure = (
        "[  FAILED  ] UsmFillTest/UsmFillTest.Test/3\nFAILED assertion ASSERT_CL_SUCCESS(clFinish(queue))\n"
        "\tvalue: -5 (CL_OUT_OF_RESOURCES)\n"
    )
    text = (
        HEADER
        + f"Blits(api=l0 n=2)\r{' ' * 20}\r"
        + row("Blits(api=l0 n=2)", 20, "[GPU] BCS [GB/s]")
        + row("", 19, "[CPU] Total (Cpu) [GB/s]")
        + "UsmFill(api=l0 size=1MB)   NO_SUPPORT (API)\nUsmFill(api=l0 size=2MB)   VERIF_FAIL\n"
        + "Launch(api=l0 n=1)  2.000  5.000  90.00%  -25.000  6.000  [GPU]  [us]\n"
        + row("Faults(api=l0 n=1)", 0, "[CPU] [count]")
        + failure * 2
    )
    assert [(each.line, each.test, each.value, each.status) for each in rows(text)] == [
        (2, "Blits(api=l0 n=2) BCS", 20, "ok"),
        (3, "Blits(api=l0 n=2) Total (Cpu)", 19, "ok"),
        (4, "UsmFill(api=l0 size=1MB)", None, "unsupported"),
        (5, "UsmFill(api=l0 size=2MB)", None, "wrong"),
        (6, "Launch(api=l0 n=1)", None, "invalid"),
        (7, "Faults(api=l0 n=1)", 0, "ok"),
        (8, "UsmFillTest/UsmFillTest.Test/3", None, "failed"),
    ]
    assert rows(text)[-1].reason == "clFinish returned -5 (CL_OUT_OF_RESOURCES)."


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("", "empty"),
        ("It is slow: 5 GB/s.\nDevice: Acme GPU\nsend(a=1) failed\n", "Expected"),
        (clpeak().encode("utf-16").decode(errors="replace"), "UTF-16"),
        ("  float4 : 300.00\n", "no heading"),
        ("\n" * 200_001, "200,000 lines"),
        ("enqueueReadBuffer : 1.00\n" * 201, "200 devices"),
        ("<run device='a'><test unit='us'>" + "<a>1</a>" * 50_001, "50,000 rows"),
    ],
    ids=range(7),
)
def test_text_that_cannot_be_read_says_why(text, hint):
    with pytest.raises(InputError, match=hint):
        read_log(text, "log")


@pytest.mark.parametrize(("driver", "kind"), [("", "cpu"), (" (RADV RAPHAEL_MENDOCINO)", None)])
def test_a_gpu_that_is_named_after_its_processor_is_no_cpu(driver, kind):
    text = f"Device 0: AMD Ryzen 5 7600 6-Core Processor{driver}\n  enqueueReadBuffer : 12.00\n"
    assert read_log(text, "log").devices[0].kind == kind
