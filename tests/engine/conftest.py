import textwrap

import pytest

from isatool.case.load import load_case
from isatool.measure.plan import Plan
from tests.engine.running import execute


@pytest.fixture
def write_case(tmp_path):
    """Writes case.toml, with an OpenCL side on the left and a Vulkan side on the right, where given."""

    def write(case, opencl=None, glsl=None, left="", right=""):
        text = "format = 1\n"
        if opencl is not None:
            (tmp_path / "k.cl").write_text(textwrap.dedent(opencl))
            text += f'[left]\nsource = "k.cl"\n{left}\n'
        if glsl is not None:
            (tmp_path / "k.comp").write_text("#version 450\n" + textwrap.dedent(glsl))
            text += f'[right]\nsource = "k.comp"\n{right}\n'
        (tmp_path / "case.toml").write_text(text + textwrap.dedent(case))
        return tmp_path / "case.toml"

    return write


@pytest.fixture
def run(write_case):
    """Executes such a case on the CPU drivers, with hardly any time for sampling."""

    def run(*case, cache="warm", deadline=60, **sides):
        plan = Plan(max_seconds=0.02, cache=cache)
        return execute(load_case(write_case(*case, **sides)), device="cpu", plan=plan, deadline=deadline)

    return run
