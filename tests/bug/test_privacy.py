"""Planted names must not reach the issue or the archive, and taking them out must not change code."""

import shutil
import socket
import struct
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from isatool.base.run_folder import seal
from isatool.case.build_options import BuildOptions
from isatool.languages.spirv.front_end import to_spirv
from isatool.measure.plan import Plan
from isatool.toolchain.cache import cache_root
from isatool.workflows.bug.privacy import HOST, USER, Scrubber, code_of
from isatool.workflows.compare.run import compare
from tests.bug.quick import bug

pytestmark = pytest.mark.slow


SCRUBBER = Scrubber({"zelda": USER, "Zelda Fitz": USER, "mad": USER, "root": USER, "hyrule": HOST}, {"mad"})
GLSL = "layout(binding = 0) buffer Y { float y[]; }; void main() { y[0] = y[1] * y[2]; }"


@pytest.fixture
def become(monkeypatch, tmp_path):
    def plant(user, host):
        home = tmp_path / "people" / user
        home.mkdir(parents=True)
        monkeypatch.setenv("ISATOOL_CACHE", str(cache_root()))
        for variable, value in {"USER": user, "LOGNAME": user, "HOME": str(home)}.items():
            monkeypatch.setenv(variable, value)
        monkeypatch.setattr(socket, "gethostname", lambda: host)
        return home

    return plant


def instruction(opcode, *words, text):
    literal = text.encode() + bytes(4 - len(text.encode()) % 4)
    return struct.pack(f"<HH{len(words)}I", opcode, 1 + len(words) + len(literal) // 4, *words) + literal


def with_debug_text(spirv, home):
    """As `glslang -g` leaves it: a file's name, its text, and the command line."""
    (bound,) = struct.unpack_from("<I", spirv, 12)
    source = spirv.index(struct.pack("<HHII", 3, 3, 2, 460))
    debug = instruction(7, bound, text=f"{home}/shaders/k.comp")
    debug += instruction(3, 2, 460, bound, text="// by zel") + instruction(2, text="da on hyrule")
    debug += instruction(330, text=f"-I{home}/include")
    return spirv[:12] + struct.pack("<I", bound + 1) + spirv[16:source] + debug + spirv[source + 12 :]


def test_no_planted_name_gets_in(become, write_case, edit_run, contents, monkeypatch):
    home = become("zelda", "hyrule.castle.example")
    for variable in ("INTEL_LICENSE_FILE", "MESA_TOKEN", "IGC_API_KEY", "MY_SECRET"):
        monkeypatch.setenv(variable, "triforce")
    monkeypatch.setenv("MESA_SPIRV_LOG_LEVEL", "warning")
    path = write_case(
        'description = "From zelda@hyrule"\n[launch]\nitems = 1\n[arguments]\n'
        'y = { type = "float32", shape = 3, output = true, fill = 2 }',
        opencl=f'// (c) Zelda, {home}/k.cl\n#include "h.h"\n#line 3 "{home}/generated.cl"\n'
        "kernel void k(global float *y) { y[0] = product(y); }",
        glsl=GLSL,
        folder=home / "kernels",
    )
    (path.parent / "h.h").write_text(
        "#warning careful\nfloat product(global float *y) { return y[1] * y[2]; } // on HYRULE\n"
    )
    (path.parent / "k.spv").write_bytes(
        with_debug_text(to_spirv(path.parent / "k.comp", BuildOptions()), home)
    )
    path.write_text(path.read_text().replace("k.comp", "k.spv"))
    folder = Path(
        compare(path, device="cpu", right="mesa-25.0", plan=Plan(max_seconds=0.02), out=home / "run").folder
    )

    def plant(run):
        run.host.kernel = "6.8.0-zelda+"
        device = run.execution.devices["left"]
        run.execution.devices["left"] = replace(device, uuid="feedc0de" * 4, pci_address="0000:4d:00.0")
        run.sides["right"].build.toolchain = str(home / "build")

    edit_run(folder, plant)
    (folder / "k.toml").write_text((folder / "k.toml").read_text().replace("mesa-25.0", str(home / "build")))
    (folder / "sources/.k.cl.swp").write_text("zelda")
    seal(folder)
    secrets = [b"zelda", b"hyrule", b"triforce", b"feedc0de", b"0000:4d", str(home.parent).encode()]
    before = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert all(secret in before for secret in secrets)

    written = bug(folder)
    files = contents(written)
    for name, content in {**files, "zip": Path(written.archive).read_bytes()}.items():
        assert not [secret for secret in [*secrets, b"/tmp/"] if secret in name.encode() + content.lower()], (
            name
        )
    assert "MESA_SPIRV_LOG_LEVEL=warning" in written.text
    assert b"h.h:1:2: warning: careful" in files["run.json"]
    with ZipFile(written.archive) as archive:
        assert {(entry.date_time[0], entry.extra, entry.comment) for entry in archive.infolist()} == {
            (1980, b"", b"")
        }
    again = compare(written.archive, out=home / "again").reproduction
    assert again.same
    assert again.sides["right"].saved_version.startswith("25.0")
    assert "custom build" in again.summary


def test_paths_in_a_debug_build_go_though_another_user_made_the_run(write_case, contents, tmp_path):
    path = write_case(
        opencl='#include "h.h"\nkernel void k(global float *y) { y[0] = twice(y[1]); }',
        glsl=GLSL,
        left='cl_options = "-g -gline-tables-only"',
        folder=tmp_path / "Link Smith" / "kernels",
    )
    (path.parent / "h.h").write_text("float twice(float x) { return x * x; }\n")
    compare(path, out=tmp_path / "run")
    assert "Link Smith" in (tmp_path / "run/ir/left/optimized.ll").read_text()
    written = bug(tmp_path / "run")
    assert [name for name, content in contents(written).items() if b"Smith" in content] == []
    assert "Read the case first" in written.text


SECRET = "/srv/clients/acme"
PRINTS = "kernel void k(global float *y) {{ y[0] = sizeof({0}); printf({0}, 1); }}"
PLAIN = "kernel void k(global float *y) { y[0] = 2; }"


@pytest.mark.parametrize(
    ("opencl", "left", "is_in_code"),
    [
        (f"// from {SECRET}\n/*{SECRET}/k.cl*/\n#warning see {SECRET}\n{PLAIN}", "", False),
        (PLAIN, f"defines = {{ A = '\"{SECRET}/x\"', B = '{SECRET}' }}", False),
        (PRINTS.format(f'"{SECRET}/%d"'), "", True),
        (PRINTS.format("A"), f"defines = {{ A = '\"{SECRET}/%d\"' }}", True),
        (f"#define ROOT {SECRET}\n#if 0\n#include <{SECRET}/h.h>\n#endif\n{PLAIN}", "", True),
    ],
)
def test_no_path_gets_in_and_the_archive_reproduces(opencl, left, is_in_code, write_case, contents, tmp_path):
    glsl = f"// {SECRET}/k.comp\n{GLSL}"
    written = bug(compare(write_case(opencl=opencl, glsl=glsl, left=left), out=tmp_path / "run"))
    assert [name for name, content in contents(written).items() if b"acme" in content] == []
    assert any("changes the kernel" in note for note in written.notes) == is_in_code
    assert compare(written, out=tmp_path / "again").reproduction.same


def test_includes_by_full_path_leak_nothing_and_reproduce(write_case, contents, tmp_path):
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme/a.h").write_text("#define A 3\n")
    (tmp_path / "acme/b.h").write_text("#define B 5\n")
    head = f'#include "{tmp_path}/acme/a.h"\n'
    path = write_case(
        opencl=f"{head}#include HEADER\n" + PLAIN.replace("2", "A * B"), glsl=head + GLSL.replace("y[2]", "A")
    )
    options = BuildOptions(defines={"HEADER": f'"{tmp_path}/acme/b.h"'}, include_dirs=["/"])
    written = bug(compare(path, options=options, out=tmp_path / "run"))
    for name, content in contents(written).items():
        assert b"acme" not in name.encode() + content
        assert tmp_path.name.encode() not in name.encode() + content
    shutil.rmtree(tmp_path / "acme")
    assert compare(written, out=tmp_path / "again").reproduction.same


@pytest.mark.parametrize(("user", "host"), [("mad", "send"), ("root", "tgl"), ("max", "intel")])
def test_a_name_that_is_also_a_word_damages_nothing(user, host, become, write_case, contents, tmp_path):
    become(user, host)
    source = "// The max, then a mad, a square root and a send on an Intel tgl.\n"
    source += (
        "kernel void k(global float *y) { float root = max(y[0], y[3]); y[0] = mad(root, y[1], y[2]) / 4; }"
    )
    compare(write_case(opencl=source, glsl=GLSL.replace("y[2]", "0.25")), out=tmp_path / "run")
    files = contents(bug(tmp_path / "run"))
    kept = [name for name in files if name.startswith(("sources/", "listings/", "ir/"))]
    assert len(kept) >= 7
    assert [name for name in kept if files[name] != (tmp_path / "run" / name).read_bytes()] == []


def test_a_name_in_the_code_stays_and_is_pointed_out(become, write_case, tmp_path):
    become("zelda", "hyrule")
    opencl = "kernel void k(global float *zelda_data) { zelda_data[0] = 1; }"
    compare(write_case(opencl=opencl, glsl=GLSL), out=tmp_path / "run")
    assert any("'zelda'" in note and "sources/1/k.cl" in note for note in bug(tmp_path / "run").notes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/Ann Lee/my work/h.h:1:2: warning", "h.h:1:2: warning"),
        ('directory: "/mnt/nfs/home/ann"', 'directory: "PATH"'),
        ("from /home/ann.lee, or /srv/Acme Corp/x.", "from PATH, or PATH."),
        (r"in \\files\acme\k.h, ~/acme/k.cl and [/srv/acme/k.comp]", "in k.h, k.cl and [k.comp]"),
        (r'printf("x:\n") ~x/2/3', None),
        (r"C:\Users\ann\src\k.cl(3)", "k.cl(3)"),
        ("-I/srv/ann/include -w", "-IPATH -w"),
        ("built by root@box.example, for Zelda Fitz", "built by USER@HOST, for USER"),
        ("0x3e800000F /* 0.25F */ a/b/c 1 / 2 / 3 https://example.org/a/b", None),
    ],
)
def test_prose(text, expected):
    assert SCRUBBER.prose(text) == (expected or text)


PIECES = [
    "zelda",
    "root",
    "/home/ann/",
    "/*",
    "*/",
    "//",
    "\n",
    "\r\n",
    '"',
    "'",
    " ",
    "x",
    "/",
    "*",
    "@",
    "#line 1 ",
    "#error ",
    "#define A ",
    "\\",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_a_sources_code_and_lines_never_change(source):
    scrubbed = SCRUBBER.source(source)
    assert code_of(scrubbed) == code_of(source)
    assert scrubbed.count("\n") == source.count("\n")
