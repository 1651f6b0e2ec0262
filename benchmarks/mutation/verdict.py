"""Asks isatool for its verdict on two sources, as a user would."""

from pathlib import Path

import isatool
from benchmarks.mutation.faults import Mutant
from benchmarks.mutation.pairs import Pair

TIMEOUT = 30
_BRIEF = isatool.Plan(max_seconds=0.001, max_batch=1)


def verdict(pair: Pair, mutant: Mutant | None, folder: Path, target: str | None = None) -> tuple[str, str]:
    """`differ`, `not verified`, `crashed`, `agree` or `refused`, and why. The folder keeps the case.

    With a `target`, it is the verdict of emulation: on the faulty side, or on the worse of a right pair.
    """
    sources = {"opencl": pair.opencl, "glsl": pair.glsl} | ({mutant.side: mutant.source} if mutant else {})
    (folder / "k.cl").write_text(sources["opencl"])
    (folder / "k.comp").write_text(sources["glsl"])
    try:
        if pair.case:
            (folder / "k.toml").write_text(pair.case)
        else:
            isatool.new(folder / "k.cl", folder / "k.comp", folder=folder)
        if target:
            return _emulated(folder / "k.toml", mutant, target)
        run = isatool.time(folder / "k.toml", device="cpu", plan=_BRIEF, timeout=TIMEOUT)
    except isatool.CompileError as error:
        return "does not compile", str(error)
    except isatool.EnvironmentFailure as error:
        return "crashed", str(error)
    except isatool.InputError as error:
        return "refused", str(error)
    if run.verified:
        return "agree", ""
    if run.verified is None and run.error:
        return "crashed", run.error
    return "not verified" if run.verified is None else "differ", run.verification.reason


def _emulated(case: Path, mutant: Mutant | None, target: str) -> tuple[str, str]:
    left, right = (each.emulated for each in isatool.inspect(case, target=target, timeout=TIMEOUT).programs)
    judged = [left if mutant.side == "opencl" else right] if mutant else [left, right]
    worst = min(judged, key=lambda each: (False, None, True).index(each.verified))
    return {False: "differ", None: "not verified", True: "agree"}[worst.verified], worst.reason or ""
