"""What `isatool tune` wins on a real GPU, how long it takes, and whether it claims gains that are not there.

python -m benchmarks.tuning gaps FOLDER [CASE...]        the bundled pairs that have a gap on an H100
python -m benchmarks.tuning llama FOLDER RECORDINGS      shaders of llama.cpp; --program records them first
python -m benchmarks.tuning null FOLDER                  searches among edits that change no code
python -m benchmarks.tuning kernel-tuner FOLDER [CASE]   the same OpenCL variants in Kernel Tuner

Each search is a process, which leaves its result, its log and its times in FOLDER. `--device cpu` tries
a benchmark with no GPU. With `--target`, `gaps` and `llama` search by estimates.
"""

import argparse
import time
from pathlib import Path

from benchmarks.tuning import beside_kernel_tuner, gains, null
from benchmarks.tuning.processes import Limits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("folder", type=lambda text: Path(text).absolute())
    shared.add_argument("--limit", type=float, default=3600, help="the seconds for the whole command")
    shared.add_argument("--jobs", type=int, help="the builders of each search")
    shared.add_argument("--budget", type=float, default=20, help="the seconds of each search")
    shared.add_argument("--device", default="gpu")
    shared.add_argument("--target")
    commands = parser.add_subparsers(dest="command", required=True)
    gaps, llama, nulls, tuner = (
        commands.add_parser(name, parents=[shared]) for name in ("gaps", "llama", "null", "kernel-tuner")
    )
    gaps.add_argument("cases", nargs="*", default=gains.GAPS)
    gaps.add_argument("--assume", default="none", help="none, all, or none,all for a search of each kind")
    llama.add_argument("recordings", type=lambda text: Path(text).absolute())
    llama.add_argument("--program", type=Path, help="test-backend-ops")
    llama.add_argument("--most", type=int, default=24)
    llama.add_argument("--held-out", action="store_true", help="also take the families that are put aside")
    nulls.add_argument("--runs", type=int, default=100)
    tuner.add_argument("case", nargs="?", default="matmul")
    tuner.add_argument("--variants", type=int, default=24)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    until = time.time() + options.limit
    device = None if options.target else options.device
    limits = Limits(options.folder, until, options.jobs, options.budget, device, options.target)
    if options.command == "gaps":
        gains.gaps(options.cases, options.assume.split(","), limits)
    elif options.command == "llama":
        gains.llama(options.recordings, options.program, options.most, options.held_out, limits)
    elif options.command == "null":
        null.run(options.runs, limits)
    else:
        beside_kernel_tuner.run(options.case, options.variants, limits)


if __name__ == "__main__":
    main()
