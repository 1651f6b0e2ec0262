"""One launch of a listing of SASS: how its warps start, and the step of each instruction."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import prod

import numpy as np

from isatool.emulation.kernel import Geometry
from isatool.emulation.memory import Memory
from isatool.emulation.nvidia import floating, integers, warp
from isatool.emulation.nvidia.accesses import WINDOWS, Accesses, Spaces
from isatool.emulation.nvidia.control import Control
from isatool.emulation.nvidia.registers import LANE, LANES, Bank, Registers
from isatool.emulation.nvidia.syntax import Form, Meaning
from isatool.emulation.threads import Array, NotEmulated, Step, Threads
from isatool.isa.model import Program

_TABLE = integers.TABLE | floating.TABLE | warp.TABLE
_TABLE |= {f"U{name}": meaning for name, meaning in (integers.TABLE | floating.TABLE).items()}
# Memory is always in order here, and nothing takes time.
_WITHOUT_EFFECT = frozenset(
    (
        "NOP",
        "YIELD",
        "DEPBAR",
        "LDGDEPBAR",
        "MEMBAR",
        "ERRBAR",
        "CGAERRBAR",
        "CCTL",
        "NANOSLEEP",
        "ENDCOLLECTIVE",
    )
)


@dataclass
class SassKernel:
    program: Program
    geometry: Geometry
    lines: list[str]
    group_size: tuple[int, int, int]
    banks: Mapping[int, Bank]
    variables: Mapping[str, int]
    spaces: Spaces
    _meanings: dict[int, tuple[Form, Meaning]] = field(default_factory=dict)

    def start(self, threads: Threads, memory: Memory) -> Callable[[int], Step]:
        numbers = threads.rank[:, None] * LANES + LANE
        registers = Registers(threads, memory, self.banks, self._special(threads, numbers), self.variables)
        control, accesses = (
            Control(registers, numbers < prod(self.group_size)),
            Accesses(registers, self.spaces),
        )

        def step_of(index: int) -> Step:
            if index not in self._meanings:
                instruction = self.program.instructions[index]
                form = Form(self.lines[instruction.line - 1])
                if form.name in _WITHOUT_EFFECT or form.guard == "!PT":
                    return lambda: None
                if form.name == "BPT" and not form.guard:
                    raise NotEmulated("The kernel traps.")
                try:
                    if form.name not in _TABLE:
                        if not (step := control.step(form, instruction) or accesses.step(form)):
                            raise NotEmulated(f"The emulator does not know {form.name}.")
                        form.finish()
                        return step
                    meaning = _TABLE[form.name](form)
                except (ValueError, IndexError):
                    # It has another number of operands.
                    raise form.unknown() from None
                form.finish()
                self._meanings[index] = form, meaning
            return _bound(registers, *self._meanings[index])

        return step_of

    def _special(self, threads: Threads, numbers: Array) -> dict[str, Array]:
        x, y, _ = self.group_size
        own, below = 1 << LANE, (1 << LANE) - 1
        same = {"SRZ": 0, "SR_CgaCtaId": 0, "SR_SWINHI": WINDOWS["local"] >> 32}
        return {
            **{name: np.full((1, 1), value) for name, value in same.items()},
            **{f"SR_CTAID.{axis}": threads.group[:, [index]] for index, axis in enumerate("XYZ")},
            "SR_TID.X": numbers % x,
            "SR_TID.Y": numbers // x % y,
            "SR_TID.Z": numbers // (x * y),
            "SR_LANEID": LANE,
            "SR_EQMASK": own,
            "SR_LTMASK": below,
            "SR_LEMASK": below | own,
            "SR_GTMASK": ~(below | own),
            "SR_GEMASK": ~below,
        }


def _bound(registers: Registers, form: Form, meaning: Meaning) -> Step:
    compute, results, operands = meaning
    threads, enabled = registers.threads, registers.enabled(form, results[0].word.startswith("U"))
    lanes = registers.enabled(form)
    sources = [
        (lambda: threads.active if (mask := lanes()) is None else mask)
        if each.type == "lanes"
        else registers.source(each)
        for each in operands
    ]
    writers = list(map(registers.writer, results))
    write, are_views = writers[0], not any(map(callable, sources))

    def step() -> None:
        mask = enabled()
        if mask is not None and form.guard and not mask.any():
            return
        values = compute(
            *(sources if are_views else [each() if callable(each) else each for each in sources])
        )
        if len(writers) == 1:
            write(values, mask)
        else:
            for each, value in zip(writers, values, strict=True):
                each(value, mask)

    return step
