"""The words between an instruction's braces: scoreboard marks, lane groups and switches."""

from functools import lru_cache
from typing import NamedTuple

from isatool.isa.dialect import Garbled
from isatool.isa.model import Sync
from isatool.isa.patterns import pattern

_OPTION = pattern(
    r"(?P<pipe>[AFILMS]?)@(?P<distance>\d)|\$(?P<token>\d\d?)(?:\.(?P<wait>dst|src|inc))?"
    r"|(?P<group>[1-8])(?P<lanes>[NQH])|[A-Za-z]\w*"
)
_GROUP_LANES = {"N": 4, "Q": 8, "H": 16}


class Options(NamedTuple):
    sync: Sync
    lane_offset: int
    all_lanes: bool
    writes_accumulator: bool
    end_of_thread: bool


@lru_cache(maxsize=8192)
def read_options(text: str) -> Options:
    """`text` runs from the opening brace to the end of the instruction, or is empty."""
    inside, brace, after = text[1:].partition("}")
    if (text and not brace) or after.strip("; "):
        raise Garbled(text)
    words = inside.replace(",", " ").split()
    waits: dict[str, tuple[int, ...]] = {"dst": (), "src": ()}
    sets, distance, pipe, lane_offset = None, None, "", 0
    for word in words:
        option = _OPTION.fullmatch(word)
        if not option:
            raise Garbled(word)
        if option["distance"]:
            distance, pipe = int(option["distance"]), option["pipe"]
        elif option["wait"] in waits:
            waits[option["wait"]] += (int(option["token"]),)
        elif option["token"]:
            sets = int(option["token"])
        elif option["group"]:
            lane_offset = (int(option["group"]) - 1) * _GROUP_LANES[option["lanes"]]
    sync = Sync(sets, None, waits["dst"], waits["src"], distance, pipe)
    writes_accumulator = "AccWrEn" in words or "AccWrEnable" in words
    return Options(sync, lane_offset, "WE_all" in words, writes_accumulator, "EOT" in words)
