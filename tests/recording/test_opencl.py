"""A real OpenCL program on PoCL."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import chdir
from pathlib import Path

import pytest

import isatool
from isatool.toolchain import components
from tests.recording.conftest import is_verified

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, str(Path(__file__).with_name("opencl_program.py"))]
RECORDED = ["plain", "in_place", "parts", "mixed", "shared", "renamed", "many"]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The recording, and what the program printed. The headers that it used are gone."""
    folder = tmp_path_factory.mktemp("opencl")
    command = [sys.executable, "-m", "isatool", "record", "--api", "opencl", "--out", "out", "--", *COMMAND]
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    shutil.rmtree(folder / "headers")
    return folder / "out", printed


@pytest.mark.parametrize("name", RECORDED)
def test_a_launch_runs_again_to_the_programs_own_result(recorded, name):
    assert is_verified(recorded[0] / f"{name}.toml")


def test_the_program_prints_the_same(recorded, tmp_path):
    drivers = components.cpu_driver("opencl")
    variables = drivers.applied_to(dict(os.environ))
    alone = subprocess.run(
        drivers.command(*COMMAND), env=variables, cwd=tmp_path, capture_output=True, text=True
    )
    assert len(alone.stdout.splitlines()) == 10
    assert recorded[1].startswith(alone.stdout)


def test_options_and_values_are_as_a_user_would_write_them(recorded):
    plain, many = (tomllib.loads((recorded[0] / f"{name}.toml").read_text()) for name in ("plain", "many"))
    assert (plain["left"]["defines"], plain["left"]["cl_options"]) == ({"BIAS": "0.5f"}, "-cl-mad-enable")
    assert plain["arguments"]["scale"] == 0.1
    assert (many["launch"]["items"], many["recording"]["dispatches"]) == ([1024], 50)


def test_the_kernels_of_one_program_share_its_source(recorded):
    sides = [tomllib.loads((recorded[0] / f"{name}.toml").read_text())["left"] for name in ("plain", "many")]
    assert sides[0]["source"] == sides[1]["source"]
    assert [each["entry"] for each in sides] == ["plain", "many"]


def test_what_a_case_cannot_say_is_listed(recorded):
    skipped = json.loads((recorded[0] / "record.json").read_text())["skipped"]
    reasons = {each["name"]: each["reason"] for each in skipped}
    assert reasons.keys() == {"shifted", "gated", "picture"}
    assert ["offset" in reasons["shifted"], "event" in reasons["gated"], "image" in reasons["picture"]] == [
        True
    ] * 3


def test_a_gpu_that_is_not_there_gives_cases_with_generated_inputs(tmp_path):
    with chdir(tmp_path):
        recording = isatool.record(COMMAND, api="opencl", target="dg2", kernels=["plain", "parts"])
        assert sorted((case.name, case.generated) for case in recording.cases) == [
            ("parts", True),
            ("plain", True),
        ]
        for case in recording.cases:
            isatool.time(case.path, plan=isatool.Plan(max_seconds=0.005)).raise_if_failed()
