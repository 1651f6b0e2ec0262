"""The scoreboard's view of a new order, in which each result has registers of its own."""

from isatool.analysis.flow.dependences import Dependences
from isatool.analysis.model.timeline import Step
from isatool.isa.model import Access


def renamed_steps(dependences: Dependences, order: list[int], tokens: int | None) -> list[Step]:
    """Besides true dependences, it keeps the waits that no allocation could remove."""
    steps = []
    replying: list[int] = []
    unfenced: list[int] = []
    last_fence: list[int] = []
    loaded_by: dict[int, int] = {}
    for index in order:
        instruction = dependences.instructions[index]
        waits = list(dependences.writers(index))
        # Two arms of a branch that feed one reader must use the same registers.
        for load in {loaded_by.pop(register) for register, _ in instruction.writes if register in loaded_by}:
            if not set(dependences.consumers[load]).isdisjoint(dependences.consumers[index]):
                waits.append(load)
        if instruction.message:
            waits += last_fence
            if instruction.message.access in (Access.FENCE, Access.BARRIER):
                waits += unfenced
                last_fence, unfenced = [index], []
            else:
                unfenced.append(index)
            if instruction.writes:
                if tokens and len(replying) >= tokens:
                    waits.append(replying[-tokens])
                replying.append(index)
                loaded_by.update((register, index) for register, _ in instruction.writes)
        steps.append(Step(index, waits, [index], []))
    return steps
