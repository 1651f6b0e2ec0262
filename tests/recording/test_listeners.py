"""What no driver here can be relied on to do: a launch in a forked child, with its parent's handles."""

import pytest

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
