"""What IGC says in the comments around a listing."""

import re

from isatool.isa.dialect import Hints, Section
from isatool.isa.dialects.intel.igc_private import mark_private_memory
from isatool.isa.dialects.intel.program import read_program
from isatool.isa.dialects.intel.syntax import Syntax
from isatool.isa.model import Program
from isatool.isa.patterns import pattern
from isatool.results.program import Reported

OPENING = pattern(r"//\.(?:kernel|platform) ")

# By the start of the platform's name; the first that fits is taken.
_PLATFORMS = {
    "gen9": ("SKL", "BXT", "KBL", "GLK", "CFL", "GEN9"),
    "gen11": ("ICL", "EHL", "JSL", "GEN11"),
    "gen12": ("TGL", "DG1", "ADL", "RKL", "GEN12"),
    "xe-hpg": ("DG2", "MTL", "ARL", "XEHP", "XE_HP"),
    "xe-hpc": ("PVC",),
    "xe2": ("XE2", "LNL", "BMG"),
    "xe3": ("XE3", "PTL", "NVL"),
}
_FIELD = pattern(r"//\.(kernel|platform|instCount|spill size|private memory size|BankConflicts):? (\S+)")
_THREAD = pattern(r"//\.thread_config numGRF=(\d{1,3})\b(?:.*numSWSB=([1-9]\d?)\b)?")


def read_igc_program(section: Section, syntax: Syntax, hints: Hints) -> Program:
    notes = [text for _, text in section.notes]
    fields = {field[1]: field[2] for field in map(_FIELD.match, notes) if field}
    platform = fields.get("platform", "").upper()
    stated = next((name for name, starts in _PLATFORMS.items() if platform.startswith(starts)), None)
    numbers = {name: int(value) for name, value in fields.items() if re.fullmatch(r"[0-9]{1,12}", value)}
    program, _ = read_program(section, syntax, stated or hints.generation, numbers.get("instCount"))

    program.name = fields.get("kernel", hints.name)
    if thread := next(filter(None, map(_THREAD.match, notes)), None):
        program.register_limit = int(thread[1])
        program.tokens = int(thread[2]) if thread[2] else None
    program.reported = Reported(
        instructions=numbers.get("instCount"),
        # IGC leaves this line out of a header when nothing spills.
        spill_bytes=numbers.get("spill size", 0 if "instCount" in numbers and not program.fragment else None),
        bank_conflicts=numbers.get("BankConflicts"),
    )
    mark_private_memory(program.instructions, uses_scratch=bool(numbers.get("private memory size")))
    return program
