"""What one thread does, by what is proven of its values and by assumed trip counts."""

from collections.abc import Mapping

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.flow.heat import runs_of
from isatool.analysis.idioms import Idioms
from isatool.analysis.model.workload import Workload
from isatool.analysis.values.proven import Proven
from isatool.isa.model import Program


def listed_workload(
    program: Program, flow: ControlFlow, trip_counts: Mapping[Region, int], proven: Proven, idioms: Idioms
) -> Workload:
    instructions, runs = program.instructions, runs_of(flow, trip_counts)
    executions = [runs[block.loop] for block in flow.blocks for _ in range(block.start, block.stop)]
    executions += [0] * (len(instructions) - len(executions))
    for division in idioms.divisions if idioms.graph.subroutines else ():
        # Other subroutines are the rare paths of float functions.
        for call in idioms.graph.subroutines.keys() & division.quotients:
            for index in idioms.graph.subroutines[call]:
                executions[index] = sum(executions[each] for each in division.quotients)
    lanes: list[float] = [count * each.width for count, each in zip(executions, instructions, strict=True)]
    for index, active in proven.active_lanes.items():
        if program.simd_width and not instructions[index].all_lanes:
            lanes[index] *= active / program.simd_width
    traffic = {}
    if proven.addresses:
        # An excerpt has none, and is read without loading numpy.
        from isatool.analysis.values.traffic import proven_traffic

        traffic = proven_traffic(program, proven.addresses, executions)
    return Workload(
        executions=executions,
        active_lanes=lanes,
        traffic=traffic,
        threads=1,
        workgroups=None,
        is_emulated=False,
    )
