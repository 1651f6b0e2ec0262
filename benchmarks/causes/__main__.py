"""Whether the first finding is the cause, and how near the estimated time is, on a real GPU.

python -m benchmarks.causes time FOLDER [NAME...] [--llama PROGRAM]
python -m benchmarks.causes score FOLDER... [--held-out]

`time` needs an NVIDIA GPU. It saves a run for each pair in kernels/ whose name starts with a NAME, and with
--llama for shaders of that test-backend-ops. `score` needs none, and analyses those runs afresh. It reads the
families in held_out.txt only with --held-out, and then no others.
"""

import argparse
from pathlib import Path

from benchmarks.causes.llama import llama_jobs
from benchmarks.causes.score import score
from benchmarks.causes.sets import PAIRS, runs_folder
from benchmarks.causes.timing import Job, compare_all


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    timing, scoring = commands.add_parser("time"), commands.add_parser("score")
    timing.add_argument("folder", type=lambda text: Path(text).absolute())
    timing.add_argument("names", nargs="*", default=[""])
    timing.add_argument("--llama", type=Path)
    scoring.add_argument("folders", nargs="+", type=Path)
    scoring.add_argument("--held-out", action="store_true")
    scoring.add_argument("--only", default="", help="the start of the runs' names")
    options = parser.parse_args()
    if options.command == "score":
        score(options.folders, options.held_out, options.only)
        return
    jobs = [
        Job((pair.case,), runs_folder(options.folder, "pairs", pair.family) / pair.name)
        for pair in PAIRS
        if pair.name.startswith(tuple(options.names))
    ]
    compare_all([*jobs, *(llama_jobs(options.llama, options.folder) if options.llama else [])])


if __name__ == "__main__":
    main()
