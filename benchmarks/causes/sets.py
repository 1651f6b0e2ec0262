"""The planted pairs with their answers, and where their runs are kept."""

import tomllib
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
PLANTED_GAP = 1.10
"""A planted pair counts only if its slow side was measured to take this many times as long."""
SAME_WITHIN = 1.03
"""Any pair whose times are this close is a null pair. One between the two limits is left out."""


class Pair(NamedTuple):
    family: str
    stem: str
    slower: str | None = None
    causes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.family}-{self.stem}"

    @property
    def case(self) -> Path:
        return HERE / "kernels" / self.family / f"{self.stem}.toml"


def _families(file: Path) -> set[str]:
    return {line for line in file.read_text().splitlines() if not line.startswith("#")}


_HELD_OUT = {
    "pairs": _families(HERE / "held_out.txt"),
    "llama": _families(HERE.parent / "recordings" / "held_out.txt"),
}
PAIRS = [
    Pair(family, stem, answer.get("slower"), tuple(answer.get("causes", ())))
    for family, answers in tomllib.loads((HERE / "answers.toml").read_text()).items()
    for stem, answer in answers.items()
]


def runs_folder(root: Path, kind: str, family: str) -> Path:
    """`kind` is `pairs` or `llama`."""
    return root / kind / ("held_out" if family in _HELD_OUT[kind] else "dev")
