"""What one thread does, by what is proven of its values and by assumed trip counts."""

from collections.abc import Mapping

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.model.workload import Workload
from isatool.isa.model import Program


def listed_workload(program: Program, flow: ControlFlow, trip_counts: Mapping[Region, int]) -> Workload:
    runs: dict[Region | None, int] = {None: 1}
    for loop in flow.loops:
        runs[loop] = runs[flow.parents[loop]] * trip_counts[loop]
    executions = [runs[block.loop] for block in flow.blocks for _ in range(block.start, block.stop)]
    executions += [0] * (len(program.instructions) - len(executions))
    lanes = [count * each.width for count, each in zip(executions, program.instructions, strict=True)]
    return Workload(
        executions=executions, active_lanes=lanes, traffic={}, threads=1, workgroups=None, is_emulated=False
    )
