"""Writes made-up results as each benchmark prints them."""

import json


def clpeak(write=12.25, read=11.75, name="Acme GPU", more=""):
    return (
        f"Platform: Acme OpenCL\n  Device: {name}\n    Driver version  : 7.1 (Linux x64)\n"
        "    Compute units   : 40\n\n"
        "    Global memory bandwidth (GBPS)\n      float   : 300.50\n      float4  : 310.25\n\n"
        "    Single-precision compute (GFLOPS)\n      float   : 5000.75\n\n"
        f"    Transfer bandwidth (GBPS)\n      enqueueWriteBuffer : {write:.2f}\n"
        f"      enqueueReadBuffer  : {read:.2f}\n{more}\n"
        "    Kernel launch latency : 8.50 us\n"
    )


RECORDS = [
    ("global_memory_bandwidth", "float", "gbps", 300.5),
    ("global_memory_bandwidth", "float4", "gbps", 310.25),
    ("single_precision_compute", "float", "gflops", 5000.75),
    ("transfer_bandwidth", "enqueuewritebuffer", "gbps", 12.25),
    ("transfer_bandwidth", "enqueuereadbuffer", "gbps", 11.75),
    ("kernel_launch_latency", "dispatch", "us", 8.5),
]
"""The same results as `clpeak()`."""
DEVICE = {"backend": "OpenCL", "platform": "Acme OpenCL", "device": "Acme GPU", "driver": "7.1"}


def clpeak_xml():
    tests = "".join(
        f'<test name="{test}" unit="{unit}" description="a &lt; b">\n'
        f'  <metric name="{metric}">{value:.4f}</metric>\n</test>\n'
        for test, metric, unit, value in RECORDS
    )
    device = " ".join(f'{key}="{value}"' for key, value in DEVICE.items())
    return f'<?xml version="1.0"?>\n<clpeak format_version="2">\n<run {device}>\n{tests}</run>\n</clpeak>\n'


def clpeak_old_xml():
    tests = "".join(
        f'<{test} unit="{unit}">\n  <{metric}>{value}</{metric}>\n</{test}>\n'
        for test, metric, unit, value in RECORDS[:-1]
    )
    return (
        '<clpeak os="Linux x64">\n<platform name="Acme OpenCL">\n'
        '<device name="Acme GPU" driver_version="7.1">\n'
        f'{tests}<kernel_launch_latency unit="us">8.5</kernel_launch_latency>\n'
        "</device>\n</platform>\n</clpeak>\n"
    )


def clpeak_json():
    entries = (
        json.dumps(
            DEVICE | {"test": test, "metric": metric, "unit": unit, "description": "{a}", "value": value}
        )
        for test, metric, unit, value in RECORDS
    )
    return '{"format_version":2,"entries":[\n' + ",\n".join(entries) + "\n]}\n"


def clpeak_csv():
    device = ",".join(f'"{value}"' for value in DEVICE.values())
    rows = "".join(
        f'2,{device},"any","{test}","{metric}","{unit}","ok",{value:.4f},""\n'
        for test, metric, unit, value in RECORDS
    )
    return (
        f"format_version,backend,platform,device,driver,category,test,metric,unit,status,value,reason\n{rows}"
    )


def clpeak_old_csv():
    rows = "".join(
        f'"Acme OpenCL","Acme GPU","7.1","{test}","{metric}","{unit}",{value:.4f}\n'
        for test, metric, unit, value in RECORDS
    )
    return f"platform,device,driver,test,metric,unit,value\n{rows}"


def ze_peak(unit="GB/s"):
    return (
        "Device : \n * name : Acme GPU\n * vendorId : 1234\n"
        f"Global memory bandwidth ({unit})\nfloat : 300.512 {unit}\nfloat2 : 305 {unit}\n"
        "Integer Compute (GFLOPS)\nint : 1200.5 GFLOPS\n"
        f"Transfer Bandwidth ({unit})\nenqueueWriteBuffer : 12.2561 {unit}\n"
        f"enqueueReadBuffer : 11.7512 {unit}\n"
        f"GPU Copy Host to Shared Memory : 3.5 {unit}\n"
        "Kernel launch latency : 6.25 (us)\nKernel duration : 14 (us)\n"
    )


def ze_bandwidth(way, *rates, size=1 << 28):
    """With one rate for each device."""
    rows = [(f"\t[Device {index} {size:10}]", rate) for index, rate in enumerate(rates)]
    rows.append((f"[Total    {size * len(rates):10}]", sum(rates)))
    body = "".join(f"{head}:  BW = {rate:9.6f} GBPS  Latency =   1000.00 usec\n" for head, rate in rows)
    return f"{'-' * 80}\n{way}\n{body}{'-' * 80}\n"


HEADER = "   TestCase   Mean   Median   StdDev   Min   Max   Type   Label [unit]\n"
BANNER = "LevelZero driver version: 0x1\n\tDevice: Acme GPU\n\t\tvendorId:     0x1234\n\n"


def row(test, mean, tail="[GPU] [GB/s]", between="     "):
    figure = mean if isinstance(mean, str) else f"{mean:.3f}"
    return between.join([test, figure, figure, "0.10%", figure, figure, *tail.split()]) + "\n"


def table():
    return (
        BANNER
        + HEADER
        + row("UsmCopy(api=l0 src=Device dst=Device size=512MB contents=Random forceBlitter=0)", 150.125)
        + row("StreamMemory(api=l0 type=Triad size=512MB useEvents=1)", 310.5)
        + row("Blits(api=l0 n=2)", 20.25, "[GPU] BCS [GB/s]")
        + row("", 19.75, "[CPU] Total [GB/s]")
    )


FORMATS = {
    "clpeak": clpeak(),
    "xml": clpeak_xml(),
    "old xml": clpeak_old_xml(),
    "json": clpeak_json(),
    "csv": clpeak_csv(),
    "old csv": clpeak_old_csv(),
    "ze_peak": ze_peak(),
    "ze_bandwidth": ze_bandwidth("Host->Device", 12.5) + ze_bandwidth("Device->Host", 12.25),
    "table": table(),
}
