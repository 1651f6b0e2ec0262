import textwrap
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def no_compile_cache(monkeypatch):
    """These tests are of the compilers, so a listing from an earlier run must not answer for them."""
    monkeypatch.setenv("ISATOOL_NO_COMPILE_CACHE", "1")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    return write_file


@pytest.fixture
def shader(write):
    """A shader with one buffer of floats, `x`, and an index into it, `i`."""

    def write_shader(body="x[i] *= 2;", head="", size="local_size_x = 64", extensions="", name="k.comp"):
        enabled = "".join(f"#extension GL_{extension} : require\n" for extension in extensions.split())
        return write(
            name,
            f"#version 460\n{enabled}layout({size}) in;\nlayout(binding = 0) buffer X {{ float x[]; }};\n"
            f"{head}\nvoid main() {{ uint i = gl_GlobalInvocationID.x; {body} }}\n",
        )

    return write_shader


@pytest.fixture
def kernel(write):
    """The same in OpenCL C."""

    def write_kernel(body="x[i] *= 2;", head="", name="k.cl"):
        return write(name, f"{head}\nkernel void k(global float *x) {{ int i = get_global_id(0); {body} }}\n")

    return write_kernel
