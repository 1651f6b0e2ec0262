"""The words between an instruction's braces: scoreboard marks, lane groups and switches."""

import re
from functools import lru_cache
from typing import NamedTuple

from isatool.isa.dialect import Garbled
from isatool.isa.model import Sync

_OPTION = re.compile(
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
    sync, lane_offset = Sync(), 0
    for word in words:
        option = _OPTION.fullmatch(word)
        if not option:
            raise Garbled(word)
        if option["distance"]:
            sync = sync._replace(distance=int(option["distance"]), distance_pipe=option["pipe"])
        elif option["wait"] == "dst":
            sync = sync._replace(waits_for_results=(*sync.waits_for_results, int(option["token"])))
        elif option["wait"] == "src":
            sync = sync._replace(waits_for_sources=(*sync.waits_for_sources, int(option["token"])))
        elif option["token"]:
            sync = sync._replace(sets=int(option["token"]))
        elif option["group"]:
            lane_offset = (int(option["group"]) - 1) * _GROUP_LANES[option["lanes"]]
    writes_accumulator = "AccWrEn" in words or "AccWrEnable" in words
    return Options(sync, lane_offset, "WE_all" in words, writes_accumulator, "EOT" in words)
