"""The limits of docs/limits.md, tried with the commands' own arguments."""

import os

import pytest

from isatool.base.errors import InputError
from isatool.cli.app import app
from tests.probes.logs.printed import clpeak

pytestmark = pytest.mark.slow


CASE = 'format = 1\n[left]\nsource = "k.cl"\n[launch]\nitems = %s\n[arguments]\n%s\n'
ARRAY = 'y = { type = "int8", shape = %s, output = true }'
NESTED = {f"{depth}.h": f'#include "{depth + 1}.h"\n' for depth in range(40)} | {"40.h": ""}
SHADER = '#version 450\n#extension GL_GOOGLE_include_directive : require\n#include "0.h"\nvoid main() {}'
HEADERS = {f"{number}.h": "" for number in range(257)}
TERABYTE = "\n".join(f'a{number} = {{ type = "int64", shape = {2**29} }}' for number in range(128))
LONG_FILTER = 'y = { type = "int8", shape = 1, fill = "sum(correlate(arange(2**20), arange(2**15)))" }'
ROW = "[4096]: BW = 12.5 GBPS Latency = 1.00 usec\n"

# A number stands for a file of that many bytes.
PAST_A_LIMIT = {
    "listing": ("inspect big", {"big": (256 << 20) + 1}, "256 MiB"),
    "source": ("dump big.cl", {"big.cl": (16 << 20) + 1}, "larger than 16 M"),
    "SPIR-V": ("dump big.spv", {"big.spv": (16 << 20) + 4}, "larger than 16 M"),
    "include depth": ("dump k.comp", {"k.comp": SHADER, **NESTED}, "32 deep"),
    "includes": (
        "dump many.cl",
        {"many.cl": "".join(f'#include "{name}"\n' for name in HEADERS), **HEADERS},
        "256 files",
    ),
    "case": ("time c.toml", {"c.toml": "#" * (256 << 10) + "\n"}, "256 KiB"),
    "arguments": (
        "time c.toml",
        {"c.toml": CASE % (1, "\n".join(f"a{number} = 1" for number in range(129)))},
        "at most 128",
    ),
    "launches": (
        "time c.toml",
        {"c.toml": 'format = 1\n[left]\nsource = "k.cl"\n' + "[[launch]]\nitems = 1\n" * 65},
        "64 launches",
    ),
    "buffer": ("time c.toml", {"c.toml": CASE % (1, ARRAY % (2**31 + 1))}, "2,147,483,648"),
    "dimensions": ("time c.toml", {"c.toml": CASE % (1, ARRAY % ([1] * 9))}, "1 to 8"),
    "expression": ("time c.toml", {"c.toml": CASE % (f'"{"1" * 2001}"', "")}, "2000 characters"),
    "nesting": ("time c.toml", {"c.toml": CASE % (f'"{"-" * 52}1"', "")}, "50 deep"),
    "integer": ("time c.toml", {"c.toml": CASE % ('"2 ** 129"', "")}, "128 bits"),
    "host memory": ("time c.toml --device cpu", {"c.toml": CASE % (1, TERABYTE)}, "memory to spare"),
    "array work": ("time c.toml --device cpu", {"c.toml": CASE % (1, LONG_FILTER)}, "too much work"),
    "sampling": ("time matmul --max-time 601", {}, "600 seconds"),
    "sweep": ("sweep matmul -D ROWS=1..1025", {}, "1,024"),
    "jobs": ("corpus . --left igc-1.0 --right igc-latest --jobs 1025", {}, "1,024"),
    "baseline": ("check --baseline big", {"big": (64 << 20) + 1}, "64 MiB"),
    "log": ("probe read big", {"big": (16 << 20) + 1}, "16 MiB"),
    "log lines": ("probe read long", {"long": "x\n" * 200_001}, "200,000 lines"),
    "log rows": ("probe read long", {"long": "Host->Device\n" + ROW * 50_001}, "50,000 rows"),
    "log runs": ("probe read long", {"long": clpeak() * 201}, "200 devices and runs"),
    "run": ("report run.json", {"run.json": (256 << 20) + 1}, "256 MiB"),
    "archive": ("report big.zip", {"big.zip": (256 << 20) + 1}, "256 MiB"),
}


@pytest.mark.parametrize(("command", "files", "limit"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_what_is_past_a_limit_is_refused_and_the_limit_is_named(tmp_path, monkeypatch, command, files, limit):
    for name, content in {"k.cl": "kernel void k(global char *y) { *y = 1; }", **files}.items():
        (tmp_path / name).write_text(content if isinstance(content, str) else "")
        if isinstance(content, int):
            os.truncate(tmp_path / name, content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("isatool.cli.app.set_progress", lambda _listener: None)
    with pytest.raises(InputError, match=limit):
        app(command.split(), standalone_mode=False)
