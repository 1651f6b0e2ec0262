"""Plants small faults in right pairs of kernels, and counts how many isatool catches.

    python -m benchmarks.mutation FOLDER [--seed N] [--count N] [--set S ...] [--pair P ...] [--kind K ...]

Needs Debian's `oclgrind`, which decides whether a fault matters. FOLDER keeps the log, from which a run
resumes, and the case of every miss. Exits with 1 if a mutant that matters agrees, if under 95% of them
differ, or if a right pair does not agree.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks.mutation.faults import KINDS, Mutant, draw
from benchmarks.mutation.pairs import SETS, Pair, load_pairs
from benchmarks.mutation.reference import MATTERS, OCLGRIND, label
from benchmarks.mutation.verdict import verdict

VERDICTS = ("differ", "not verified", "crashed", "refused", "unearned", "agree")
"""A mutant's "differ" is `unearned` if its right pair differs too."""
RIGHT = "right"

Row = dict[str, str]


def trial(pair: Pair, mutant: Mutant | None, keep: Path, target: str | None = None) -> Row:
    row = {
        "name": mutant.name if mutant else pair.name,
        "pair": pair.name,
        "set": pair.set,
        "kind": mutant.kind if mutant else RIGHT,
        "label": label(pair, mutant.opencl_twin) if mutant else RIGHT,
    }
    if row["label"] in ("hangs", "does not compile"):
        return row
    with tempfile.TemporaryDirectory() as folder:
        row["verdict"], row["reason"] = verdict(pair, mutant, Path(folder), target)
        if mutant and row["verdict"] == "does not compile":
            row["label"] = row.pop("verdict")
        elif is_miss(row) or is_false_alarm(row):
            row["folder"] = str(shutil.copytree(folder, keep, dirs_exist_ok=True))
    return row


def is_miss(row: Row) -> bool:
    if row["label"] == RIGHT:
        return row["verdict"] != "agree"
    return row["label"] in MATTERS and row["verdict"] != "differ"


def is_false_alarm(row: Row) -> bool:
    return row["label"] == "harmless" and row["verdict"] == "differ"


def run(
    pairs: list[Pair], mutants: Iterable[Mutant], count: int, folder: Path, target: str | None = None
) -> list[Row]:
    """Every right pair, then mutants until `count` of them matter."""
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "log.jsonl"
    log.touch()
    done = {row["name"]: row for row in map(json.loads, log.read_text().splitlines())}

    def logged(pair: Pair, mutant: Mutant | None) -> Row:
        name = mutant.name if mutant else pair.name
        if name not in done:
            done[name] = trial(pair, mutant, folder / f"{len(done)}-{pair.name}", target)
            with log.open("a") as file:
                print(json.dumps(done[name]), file=file)
        return done[name]

    rows = [logged(pair, None) for pair in pairs]
    for mutant in mutants:
        if sum(row["label"] in MATTERS for row in rows) >= count:
            break
        row = logged(mutant.pair, mutant)
        if row.get("verdict") == done[mutant.pair.name]["verdict"] == "differ":
            row = row | {"verdict": "unearned"}
        rows.append(row)
    return rows


def report(rows: list[Row]) -> bool:
    """Prints the figures, and returns whether they meet the aim."""
    matter = [row for row in rows if row["label"] in MATTERS]
    groups = {
        **{f"{name}, {kind}": _having(matter, set=name, kind=kind) for name in SETS for kind in KINDS},
        **{name: _having(matter, set=name) for name in SETS},
        **{kind: _having(matter, kind=kind) for kind in KINDS},
        **{name: _having(matter, label=name) for name in MATTERS},
        "ALL THAT MATTER": matter,
        **{name: _having(rows, label=name) for name in ("undefined", "slight", "harmless")},
        **{f"right pairs, {name}": _having(rows, label=RIGHT, set=name) for name in SETS},
    }
    print(f"{'':24}", *(f"{title:>12}" for title in ("counted", *VERDICTS)))
    for title, group in groups.items():
        if group:
            counts = Counter(row["verdict"] for row in group)
            print(
                f"{title:24}",
                *(f"{count:12}" for count in (len(group), *(counts[each] for each in VERDICTS))),
            )
    print("Left out:", dict(Counter(row["label"] for row in rows if "verdict" not in row)))

    for title, wanted in (
        ("Misses", is_miss),
        ("Harmless on the reference's inputs, but differ", is_false_alarm),
    ):
        print(f"\n{title}:")
        for row in (row for row in rows if "folder" in row and wanted(row)):
            print(f"  {row['name']}\n    {row['label']}; {row['verdict']}; {row['folder']}; {row['reason']}")

    return (
        not _having(matter, verdict="agree")
        and len(_having(matter, verdict="differ")) >= 0.95 * len(matter)
        and not any(map(is_miss, _having(rows, label=RIGHT)))
    )


def _having(rows: list[Row], **wanted: str) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=350, help="stop once this many mutants matter")
    parser.add_argument("--set", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--pair", nargs="+")
    parser.add_argument("--kind", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--emulate", metavar="TARGET", help="judge emulation, in place of the CPU drivers")
    arguments = parser.parse_args()
    if not OCLGRIND.exists():
        parser.error(f"There is no {OCLGRIND}. Install Debian's oclgrind.")
    known = load_pairs(arguments.set)
    if unknown := set(arguments.pair or ()) - known.keys():
        parser.error(f"There is no pair {', '.join(sorted(unknown))}.")
    pairs = [known[name] for name in arguments.pair or known]
    mutants = draw(pairs, arguments.seed, arguments.kind)
    return 0 if report(run(pairs, mutants, arguments.count, arguments.folder, arguments.emulate)) else 1


if __name__ == "__main__":
    sys.exit(main())
