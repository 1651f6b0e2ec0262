"""What no driver here can be relied on to do: launch with a parent's handles, or take a given time."""

import pytest

from isatool.case.build_options import BuildOptions
from isatool.recording.folder import _stems
from isatool.recording.model import Pipeline, RecordedDevice
from isatool.recording.opencl import OpenClListener
from isatool.recording.recorder import Recorder
from isatool.recording.store import Store
from isatool.recording.vulkan import VulkanListener


@pytest.mark.parametrize("number", [0, 3])
def test_a_launch_with_inherited_handles_is_noted_and_answered_if_the_layer_waits(tmp_path, number):
    recorder = Recorder(Store(tmp_path, 0), (), runs_kernels=True)
    opencl, vulkan = OpenClListener(recorder, {}), VulkanListener(recorder)
    answers = [
        opencl.receive("launch", (1, 100, number, 0), bytes(72)),
        vulkan.receive("dispatch", (100, 200, 300, number, 0, 1, 1, 1), b""),
    ]
    opencl.receive("enqueued", (1, 0), b"")
    assert [answer is not None for answer in answers] == [bool(number)] * 2
    assert (len(recorder.notes), recorder.pipelines) == (1, [])


@pytest.mark.parametrize(("times", "stems"), [((2, 1), ["k", "k-2"]), ((1, 2), ["k-2", "k"])])
def test_a_pipeline_keeps_its_file_name_whatever_its_time(tmp_path, times, stems):
    recorder = Recorder(Store(tmp_path, 0), (), runs_kernels=True)
    device = RecordedDevice("GPU", "driver", False, None)
    for key, seconds in enumerate(times):
        pipeline = recorder.pipeline(key, lambda: Pipeline("opencl", "k", device, b"", BuildOptions()))
        recorder.count(pipeline, 1, seconds)
    assert _stems(recorder.pipelines) == stems
