"""The table that `record` prints."""

from isatool.report.view.sheets.recording import sheet_of_recording
from isatool.results.recording import RecordedCase, Recording, SkippedLaunch


def test_each_pipeline_is_ranked_once_even_if_all_have_one_name_and_time():
    same = {"name": "k", "api": "vulkan", "dispatches": 2, "seconds": 0.5}
    device = {"device": "GPU", "on_cpu": False, "generated": False}
    paths = {"k-2.toml": 2, "k-2.2.toml": 2, "k-4.toml": 4}
    recording = Recording(
        cases=[RecordedCase(path=path, pipeline=rank, **same, **device) for path, rank in paths.items()],
        skipped=[SkippedLaunch(pipeline=rank, reason=why, **same) for rank in (1, 2, 3) for why in "AB"],
        program="app",
        exit_status=0,
        target=None,
        data_bytes=0,
        notes=[],
        folder="out",
    )
    rows = sheet_of_recording(recording).sections[0].rows
    assert [(row[0].text in paths, row[-1].text) for row in rows] == [(False, "25.0%"), (True, "25.0%")] * 2
