"""Counts the gains that are claimed among edits that change no code, each of which is loaded and timed."""

import json
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from unittest import mock

import isatool
from benchmarks.tuning.instruments import instrumented
from benchmarks.tuning.processes import Limits, Task, run_all
from isatool.case.load import load_case
from isatool.tuning import tuner
from isatool.tuning.device import session
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.lab import ORIGINAL
from isatool.tuning.labs import LabRequest, open_lab

_KERNELS = [("matmul", "left"), ("histogram", "right"), ("nbody", "left"), ("softmax", "right")]
_EDITS = [
    Edit(id="null", label=name, slot=name, options=isatool.BuildOptions(defines={name: 1}))
    for name in (f"UNUSED_{number}" for number in range(6))
]
_RESULTS = "results"


class _RepeatedSession(session.Session):
    """Takes no two variants for equal. Its searches share the compiler's work, but no pipeline or sample."""

    def restart(self) -> None:
        self.trials, self._by_code, self._from_sources = {ORIGINAL: self.trials[ORIGINAL]}, {}, {ORIGINAL}
        self.had_winner = False

    def end_search(self) -> None:
        self.drop_pending()

    def gain(self, *recipes):
        self.had_winner = True
        return super().gain(*recipes)

    def gap(self, recipe) -> None:
        return None

    @cache  # noqa: B019
    def _build(self, recipe):
        return repr(recipe), super()._build(recipe)[1]


def _searches(limits: Limits, folder: Path, name: str, side: str, runs: int) -> None:
    request = LabRequest(case=load_case(name), side=side, device=limits.device, jobs=limits.jobs or 2)
    with (
        instrumented(),
        mock.patch.object(session, "Session", _RepeatedSession),
        open_lab(request) as lab,
        mock.patch.multiple(tuner, open_lab=lambda _: nullcontext(lab), propose=lambda *_: _EDITS),
        (folder / _RESULTS).open("w", buffering=1) as results,
    ):
        for _ in range(runs):
            lab.restart()
            search = tuner.Tuner(request, (), limits.budget)
            search.run()
            result = search.result()
            timed = sum(each.ratio is not None for each in result.edits)
            print(json.dumps({"ratio": result.ratio, "winner": lab.had_winner, "timed": timed}), file=results)


def run(runs: int, limits: Limits) -> None:
    shares = [len(range(at, runs, len(_KERNELS))) for at in range(len(_KERNELS))]
    tasks = [
        Task(f"null-{name}", _searches, (name, side, share))
        for (name, side), share in zip(_KERNELS, shares, strict=True)
        if share
    ]
    files = [ended.folder / _RESULTS for ended in run_all(tasks, limits)]
    rows = [json.loads(line) for file in files if file.exists() for line in file.read_text().splitlines()]
    claims = [row["ratio"] for row in rows if row["ratio"] != 1]
    winners, timed = (sum(row[name] for row in rows) for name in ("winner", "timed"))
    print(f"Null: {len(rows)} runs timed {timed} edits, and {winners} had a winner to time afresh.")
    print(f"{len(claims)} claimed a gain: {claims}")
