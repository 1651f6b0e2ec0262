"""Gives each of Intel's threads 256 registers in place of 128, which halves the number of threads."""

from collections.abc import Iterator

from isatool.case.build_options import BuildOptions
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.grammar import OPENCL

ID = "large-registers"

_OPTION = "-cl-intel-256-GRF-per-thread"
_GENERATIONS = ("xe-hpg", "xe-hpc", "xe2", "xe3")
# With half of the threads, a workgroup of more lanes may not fit a core.
_MOST_LANES = 512


def propose(subject: Subject) -> Iterator[Edit]:
    is_chosen = any("GRF" in each for each in subject.compiler_options)
    can_have = subject.language == OPENCL and subject.context.generation in _GENERATIONS
    if can_have and not is_chosen and (subject.group_lanes or 0) <= _MOST_LANES:
        yield Edit(
            id=ID,
            label="use the large register file",
            slot="registers",
            remedies=("spills", "serialised-loads", "exposed-load-latency", "private-array"),
            promise=0.9 if subject.has_finding("spills") else 0.5,
            host_change=f"Build with {_OPTION}.",
            options=BuildOptions(cl_options=_OPTION),
        )
