"""Counts the gains that are claimed among edits that change no code, each of which is loaded and timed."""

from contextlib import nullcontext
from functools import cache
from pathlib import Path
from unittest import mock

from benchmarks.tuning.processes import Limits, Task, run_all

_KERNELS = [("matmul", "left"), ("histogram", "right"), ("nbody", "left"), ("softmax", "right")]
_EDITS = 6
_RATIOS = "ratios"


def _searches(limits: Limits, folder: Path, name: str, side: str, runs: int) -> None:
    """The runs share a session and the compiler's work, but no pipeline and no sample."""
    import isatool
    from benchmarks.tuning.instruments import instrument, log, spent
    from isatool.case.load import load_case
    from isatool.tuning import tuner
    from isatool.tuning.edits.protocol import Edit
    from isatool.tuning.lab import ORIGINAL
    from isatool.tuning.labs import LabRequest, open_lab

    instrument(limits.folder / "turns" if limits.at_once > 1 else None)
    edits = [
        Edit(id="null", label=name, slot=name, options=isatool.BuildOptions(defines={name: 1}))
        for name in (f"UNUSED_{number}" for number in range(_EDITS))
    ]
    case = load_case(name)
    request = LabRequest(case=case, side=side, device=limits.device, jobs=limits.jobs or 2)
    with open_lab(request) as lab, (folder / _RATIOS).open("w", buffering=1) as ratios:
        build, lab._other, lab.end_search = lab._build, None, lab.drop_pending
        lab._build = cache(lambda recipe: (repr(recipe), build(recipe)[1]))
        with (
            mock.patch.object(tuner, "open_lab", return_value=nullcontext(lab)),
            mock.patch.object(tuner, "propose", return_value=edits),
        ):
            for _ in range(runs):
                lab.trials, lab._by_code = {ORIGINAL: lab.trials[ORIGINAL]}, {}
                lab._from_sources = {ORIGINAL}
                search = tuner.Tuner(request, (), limits.budget)
                search.run()
                result = search.result()
                timed = sum(each.ratio is not None for each in result.edits)
                print(result.ratio, int(search._gain is not None), timed, file=ratios)
    log(f"Spent: {spent()}")


def run(runs: int, limits: Limits) -> None:
    shares = [len(range(at, runs, len(_KERNELS))) for at in range(len(_KERNELS))]
    tasks = [
        Task(f"null-{name}", _searches, (name, side, share))
        for (name, side), share in zip(_KERNELS, shares, strict=True)
        if share
    ]
    files = [ended.folder / _RATIOS for ended in run_all(tasks, limits)]
    rows = [
        [*map(float, line.split())]
        for file in files
        if file.exists()
        for line in file.read_text().splitlines()
    ]
    claims = [ratio for ratio, _, _ in rows if ratio != 1]
    winners, timed = (round(sum(row[at] for row in rows)) for at in (1, 2))
    print(f"Null: {len(rows)} runs timed {timed} edits, and {winners} had a winner to time afresh.")
    print(f"{len(claims)} claimed a gain: {claims}")
