"""Tunes the bundled pairs that have a gap, and recorded shaders of llama.cpp."""

import json
import re
import time
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from statistics import geometric_mean, median

import isatool
from benchmarks.tuning.instruments import instrumented
from benchmarks.tuning.processes import Ended, Limits, Task, run_all
from isatool.base.interruption import Interrupted

GAPS = "matmul nbody matmul_rows mad_chain matvec_int8 histogram attention layer_norm softmax".split()  # noqa: SIM905
_CLOSED = 1.05
_SECONDS_TO_PROVE = 8


def _search(limits: Limits, folder: Path, case: str, assume: str) -> None:
    with instrumented(), suppress(Interrupted):
        isatool.tune(
            case,
            device=limits.device,
            target=limits.target,
            assume=() if assume == "none" else assume,
            budget=max(1, min(limits.budget, limits.until - time.time() - _SECONDS_TO_PROVE)),
            jobs=limits.jobs,
            out=folder / "run",
        )
    # The data of a recording would only make the results large.
    for file in folder.rglob("*.bin"):
        file.unlink()


def _result(ended: Ended) -> dict | None:
    file = ended.folder / "run" / "run.json"
    if not file.exists():
        print(f"{ended.name}: {'no result' if ended.seconds else 'no time was left'}", flush=True)
        return None
    result = json.loads(file.read_bytes()) | {"whole_seconds": ended.seconds}
    edits = {
        status: [each for each in result["edits"] if each["status"] == status]
        for status in ("applied", "offered", "wrong", "unsafe", "failed", "no-estimate")
    }
    found = "; ".join(each["label"] for each in edits.pop("applied"))
    facts = [
        f"{result['ratio']:.3f}x, {'proven' if result['proven'] else 'not proven'}"
        if found
        else "nothing found",
        result["gap"] and "gap {:.3f} to {:.3f}".format(*result["gap"]),
        f"{ended.seconds:.1f} s",
        f"{result['tries']} tries in {result['search_seconds']:.1f} s ({result['stopped_by']})",
        found,
        *(f"offers {each['edit']} {each['ratio']:.3f}x" for each in edits.pop("offered")),
        *(f"{len(some)} {status}" for status, some in edits.items() if some),
    ]
    print(f"{ended.name}: {', '.join(filter(None, facts))}", flush=True)
    return result


def _gain(result: dict) -> float:
    """Only a gain that held in a new timing counts, or an estimate that is final."""
    return 1 / result["ratio"] if result["ratio_range"] else 1.0


def _summarise(title: str, results: list[dict], total: int) -> None:
    if not results:
        return
    gains = [*map(_gain, results)]
    facts = [
        f"{len(results)} of {total} have a result",
        f"{sum(gain > 1 for gain in gains)} gain, {sum(each['proven'] for each in results)} proven",
        f"geometric mean {geometric_mean(gains):.3f}x, {results[0]['origin']}",
    ]
    if gaps := [each["gap"][1] for each in results if each["gap"]]:
        facts.append(f"{sum(gap <= _CLOSED for gap in gaps)} end within 5% or reversed")
    seconds, tries = (sum(each[name] for each in results) for name in ("search_seconds", "tries"))
    facts.append(f"median case {median(each['whole_seconds'] for each in results):.1f} s")
    facts.append(f"a try {seconds / max(tries, 1):.3f} s")
    print(f"{title}: {'; '.join(facts)}", flush=True)


def gaps(cases: list[str], assumptions: list[str], limits: Limits) -> None:
    tasks = [
        Task(f"{Path(case).stem}.{assume}", _search, (case, assume))
        for assume in assumptions
        for case in cases
    ]
    results = {ended.name: result for ended in run_all(tasks, limits) if (result := _result(ended))}
    for assume in assumptions:
        own = [each for name, each in results.items() if name.endswith(f".{assume}")]
        _summarise(f"Assuming {assume}", own, len(cases))


def llama(root: Path, program: Path | None, most: int, held_out: bool, limits: Limits) -> None:
    """`root` is from `benchmarks.recordings` or `benchmarks.causes time --llama`, or `program` fills it."""
    from benchmarks.causes.llama import llama_jobs
    from benchmarks.causes.sets import runs_folder

    if program:
        list(llama_jobs(program, root))
    found = [*root.glob("recordings/*/*.generated.toml")] or root.glob("*/*.toml")
    families: dict[str, dict[str, Path]] = {}
    for case in sorted(found, key=lambda each: (each.parent, len(each.name), each.name)):
        family = case.parent.name.partition("-")[0]
        if held_out or runs_folder(root, "llama", family).name == "dev":
            families.setdefault(family, {}).setdefault(re.split(r"[.-]", case.name)[0], case)
    # The families take turns, so that a time limit leaves a fair sample.
    turns = filter(None, chain(*zip_longest(*(each.items() for each in families.values()))))
    tasks = [Task(name, _search, (str(case), "none")) for name, case in dict(turns).items()][:most]
    _summarise("llama.cpp", [*filter(None, map(_result, run_all(tasks, limits)))], len(tasks))
