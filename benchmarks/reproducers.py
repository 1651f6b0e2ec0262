"""Follows the steps of `isatool bug` for every bundled case, and counts what comes out as the run had it.

Run it from the repository's root: python -m benchmarks.reproducers [TARGET IGC MESA] [CASE ...]
"""

import math
import sys
import tempfile
from collections import Counter
from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.workflows.bug.run import bug
from isatool.workflows.compare.reproduction import instructions_of
from isatool.workflows.compare.run import compare
from isatool.workflows.diff import diff
from tests.bug.maintainer import Maintainer


def follow(name: str, target: str, left: str, right: str, folder: Path) -> dict[str, bool]:
    """At the case's sizes for a CPU, so that the programs can also be run."""
    case = load_case(name)
    sizes = BuildOptions(defines={key: str(value) for key, value in case.document.cpu_parameters.items()})
    run = compare(name, target=target, left=left, right=right, run=False, options=sizes, out=folder / "run")
    written = bug(folder / "run", quick=True)
    maintainer = Maintainer(written, folder)
    outcomes, outputs = {}, []
    for side, saved in run.sides.items():
        maintainer.build(side)
        listing = (folder / "run" / saved.files.listing).read_text()
        same = instructions_of(maintainer.dump(side, saved.build)) == instructions_of(listing)
        outcomes[f"the {saved.build.api} program gives the listing"] = same
        outputs.append(maintainer.run_on_cpu(side, saved.build.api))
    outcomes["the programs' outputs agree"] = bool(outputs[0]) and all(
        math.isclose(total, outputs[1][output][2], rel_tol=1e-3, abs_tol=1e-2)
        for output, (*_, total) in outputs[0].items()
    )
    outcomes["the archive reproduces"] = compare(written.archive, out=folder / "again").reproduction.same
    outcomes["diff reads the issue"] = diff(written.issue_file).left.dialect == run.left.dialect
    return outcomes


def main() -> None:
    setting = sys.argv[1:4] or ["tgl", "igc-1.0", "mesa-22.3"]
    names = sys.argv[4:] or list(bundled_cases())
    passed: Counter[str] = Counter()
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            outcomes = follow(name, *setting, Path(folder))
        passed.update({check: int(held) for check, held in outcomes.items()})
        print(name, *(f"NOT: {check}" for check, held in outcomes.items() if not held), flush=True)
    for check, count in passed.items():
        print(f"{count} of {len(names)}: {check}")


if __name__ == "__main__":
    main()
