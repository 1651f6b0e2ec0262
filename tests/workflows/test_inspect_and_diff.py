import json
import subprocess
import sys
from pathlib import Path

import pytest

import isatool

PASTE = """The shader is slow. Mesa gives:
```
send(16) g20UD g40UD nullUD 0x048050fe 0x00000000
    dp data 1 MsgDesc: (untyped surface read, Surface = 254, SIMD16, Mask = 0x0) mlen 2 ex_mlen 0 rlen 8 { align1 1H $2 };
mad(16) g50<1>F g52<8,8,1>F g4<8,8,1>F g20<1,1,1>F { align1 1H $2.dst };
mad(16) g54<1>F g56<8,8,1>F g4<8,8,1>F g22<1,1,1>F { align1 1H };
```
and OpenCL:
> (W) send.dc0 (8|M0) r30 r3 null 0x0 0x021802FE {$5}
> ...
> mad (16|M0) r40.0<1>:f r42.0<8;1>:f r10.0<8;1>:f r30.0<0>:f {$5.dst}
> mad (16|M0) r44.0<1>:f r46.0<8;1>:f r10.0<8;1>:f r30.1<0>:smile:
> mad (16|M0) r48.0<1>:f r50.0<8;1>:f r10.0<8;1>:f r30.2<0>:f
"""  # noqa: E501


@pytest.fixture
def listings(matmul_run):
    return [Path(matmul_run.folder, matmul_run.sides[name].files.listing) for name in ("left", "right")]


def test_inspect_reads_standard_input_and_keeps_the_json_contract(cli, listings):
    done = cli("inspect", "-", "--json", input=listings[1].read_text())
    (program,) = json.loads(done.stdout)["programs"]
    assert program["dialect"] == "mesa"
    assert program["counted"]["instructions"] == program["reported"]["instructions"]
    assert program["counted"]["mads"] == 128
    assert program["unparsed_lines"] == []
    assert {"instructions", "sends", "cycles", "spills", "fills", "scheduler"} <= program["reported"].keys()
    assert {"cycles_per_lane", "bounds", "binding"} <= program["estimated"]["hot_loop"].keys()
    assert all({"id", "lines", "message"} <= finding.keys() for finding in program["findings"])


def test_diff_finds_both_excerpts_in_a_paste_and_gives_no_ratio(cli, tmp_path):
    (tmp_path / "issue.txt").write_text(PASTE)
    result = isatool.diff(tmp_path / "issue.txt")
    assert [finding.lines[0] for finding in result.left.findings if finding.id == "exposed-load-latency"] == [
        3
    ]
    assert result.right.unparsed_lines == [12]
    assert result.gap is None
    done = cli("diff", "issue.txt", "--html", "issue.html")
    assert done.returncode == 0
    assert "line 12 is not understood" in done.stdout
    assert "exposed-load-latency" in (tmp_path / "issue.html").read_text()


@pytest.mark.parametrize("command", ["inspect", "diff"])
def test_text_with_no_isa_says_what_was_expected(cli, tmp_path, command):
    (tmp_path / "notes.txt").write_text("We send (8) emails and add them up.\n")
    done = cli(command, "notes.txt")
    assert (done.returncode, done.stdout) == (2, "")
    assert "INTEL_DEBUG" in done.stderr


def test_folders_are_paired_by_kernel_and_the_largest_gap_leads(tmp_path):
    shaders = Path(isatool.__file__).parent / "bundled" / "shaders"
    for folder, toolchain, names in (
        ("old", "mesa-22.3", ["reduction", "matmul_rows", "scan"]),
        ("new", "mesa-25.0", ["reduction", "matmul_rows"]),
    ):
        (tmp_path / folder).mkdir()
        for name in names:
            listing = isatool.dump(shaders / f"{name}.comp", target="tgl", toolchain=toolchain)
            (tmp_path / folder / f"{name}.txt").write_text(listing.text)
    result = isatool.diff(tmp_path / "old", tmp_path / "new")
    pairs = [
        (Path(each.left.file).stem, Path(each.right.file).stem) for each in (result, *result.other_pairs)
    ]
    assert pairs == [("matmul_rows", "matmul_rows"), ("reduction", "reduction")]
    assert (result.left_only, result.right_only) == (["scan"], [])


def test_the_report_never_overwrites_an_input(listings, tmp_path):
    copy = tmp_path / "left.asm"
    copy.write_text(listings[0].read_text())
    with pytest.raises(isatool.InputError, match="overwrite"):
        isatool.diff(copy, listings[1], html=copy)
    assert copy.read_text() == listings[0].read_text()


def test_reading_listings_and_runs_loads_no_driver(listings, matmul_run):
    script = """
import sys, isatool, isatool.cli.app
isatool.diff(sys.argv[1], sys.argv[2])
isatool.render_report(sys.argv[3])
print(sorted({"pyopencl", "vulkan", "requests"} & sys.modules.keys()))
"""
    command = [sys.executable, "-c", script, *listings, matmul_run.folder]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
