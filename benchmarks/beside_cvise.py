"""Shrinks one kernel with isatool and with C-Vise, in turn, on the same predicate and for the same time.

python -m benchmarks.beside_cvise CASE --finding ID [--side right] [--target T] [--seconds 120] [--jobs 2]

Install C-Vise yourself: Debian's package is `cvise`. It follows no include, so it gets the source that
isatool has preprocessed. Its interestingness script calls the very function that `shrink` does. Its lines are
counted in isatool's layout. A test counts once it has ended, whether or not its text compiles.
"""

import argparse
import os
import pickle
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import isatool
from isatool.case.build_options import BuildOptions
from isatool.results.shrink import DEFAULT_KEEP
from isatool.shrinking.finding import analyses_of, goal_for
from isatool.shrinking.layout import laid_out
from isatool.shrinking.subject import isolated, self_contained_text
from isatool.workflows.shrink import opened_case, subjects_of

# It imports no more than a test needs, which is less than the command line would.
PREDICATE = """\
import pickle, sys
from isatool.base.errors import IsatoolError
goal, subject, log = pickle.load(open(sys.argv[1], "rb"))
try:
    verdict = "kept" if goal.test(subject.with_text(open(subject.side.source.name).read())) else "lost"
except IsatoolError:
    verdict = "refused"
print(verdict, file=open(log, "a"))
sys.exit(verdict != "kept")
"""


def with_cvise(options, scratch):
    """Returns the verdict of each test, the seconds, and the shortest text."""
    with opened_case(options.case, BuildOptions()) as case:
        (original,) = subjects_of(case, options.side, options.target, None, 60)
        goal = goal_for(original, analyses_of(original, options.finding), options.finding, DEFAULT_KEEP / 100)
        text = self_contained_text(original)
        subject = isolated(original, text, scratch, launched=goal.original.basis != "source")
    work, log = scratch / "cvise", scratch / "verdicts"
    work.mkdir()
    (source := work / subject.side.source.name).write_text(text)
    (work / "goal").write_bytes(pickle.dumps((goal, subject, log)))
    command = shlex.join([sys.executable, "-c", PREDICATE, str(work / "goal")])
    variables = f"ISATOOL_NO_COMPILE_CACHE=1 PYTHONPATH={shlex.quote(str(Path(isatool.__file__).parents[1]))}"
    (script := work / "interesting.sh").write_text(f"#!/bin/sh\n{variables} exec {command}\n")
    script.chmod(0o755)
    arguments = [
        "cvise",
        "--n",
        str(options.jobs),
        *["--not-c"] * (source.suffix != ".cl"),
        script,
        source.name,
    ]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = time.monotonic()
    variables = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(arguments, cwd=work, env=variables, start_new_session=True, **quiet) as process:
        try:
            process.wait(options.seconds)
        except subprocess.TimeoutExpired:
            pass
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return log.read_text().split(), time.monotonic() - started, source.read_text()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case")
    parser.add_argument("--finding", required=True)
    parser.add_argument("--side", default="right")
    parser.add_argument("--target")
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ours = isatool.shrink(
            options.case,
            finding=options.finding,
            side=options.side,
            target=options.target,
            budget=options.seconds,
            jobs=options.jobs,
            out=Path(folder, "isatool"),
        )
        load = os.getloadavg()[0]
        verdicts, seconds, text = with_cvise(options, Path(folder))
    print(f"{ours.lines_before:,} lines with their includes, on {options.jobs} jobs")
    print("         seconds  tests  a second  lines   bytes  load")
    rows = (
        ("isatool", ours.seconds, ours.tests, ours.text, load),
        ("C-Vise", seconds, len(verdicts), laid_out(text), os.getloadavg()[0]),
    )
    for name, spent, tests, result, load in rows:
        lines = result.count("\n")
        print(f"{name:8} {spent:7.0f} {tests:6} {tests / spent:9.2f} {lines:6} {len(result):7} {load:5.1f}")
    ratio = ours.tests / ours.seconds / (len(verdicts) / seconds)
    print(f"isatool makes {ratio:.1f} times the tests a second.")
    print(f"Of C-Vise's tests, {verdicts.count('refused') / len(verdicts):.0%} did not compile.")


if __name__ == "__main__":
    main()
