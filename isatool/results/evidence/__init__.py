"""The numbers behind each finding and observation. `report.prose` puts them into words."""

from isatool.results.evidence.arithmetic import ArithmeticEvidence
from isatool.results.evidence.memory import MemoryEvidence
from isatool.results.evidence.parallelism import ParallelismEvidence
from isatool.results.evidence.schedule import ScheduleEvidence

Evidence = ScheduleEvidence | MemoryEvidence | ParallelismEvidence | ArithmeticEvidence
