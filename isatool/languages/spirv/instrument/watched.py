"""A kernel that reports overruns in one more buffer. A shader also reports races and cut loops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from isatool.case.interface import Parameter
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.languages.protocol import Overrun, Place
from isatool.languages.spirv.instrument.bounds import check_bounds
from isatool.languages.spirv.instrument.races import RaceCheck
from isatool.languages.spirv.instrument.rewriter import Rewriter
from isatool.languages.spirv.module import Decoration, Instruction, Op, Storage
from isatool.languages.spirv.shader import Shader
from isatool.languages.subscripts import check_subscripts

# More than a compiler peels off a loop.
_TEST_PASSES = 8
_ALWAYS_ZERO, _LOOPS_CUT, _FIRST_OVERRUN = range(3)


class Sightings(NamedTuple):
    loops_cut: bool
    overruns: dict[Overrun, int]
    """With one of the indices that were too high."""
    race: str | None
    """The name of a shared variable."""


@dataclass(frozen=True)
class Watched:
    kernel: OpenClProgram | Shader
    """Its last parameter is the report: a buffer of `words` zeros."""
    words: int
    overruns: list[Overrun]
    shared_names: list[str]

    @property
    def summary_words(self) -> int:
        """Only so many of the report's first words are read."""
        return _FIRST_OVERRUN + len(self.overruns) + 1

    def read(self, report: Sequence[int]) -> Sightings:
        race = self.summary_words - 1
        indices = zip(self.overruns, report[_FIRST_OVERRUN:race], strict=True)
        return Sightings(
            loops_cut=bool(report[_LOOPS_CUT]),
            overruns={overrun: index for overrun, index in indices if index},
            race=self.shared_names[report[race] - 1] if report[race] else None,
        )


def watched_program(program: OpenClProgram, entry: str, sizes: Mapping[str, int]) -> Watched | None:
    """`sizes` has the bytes of each buffer parameter. None if there is nothing that can be checked."""
    checked, overruns = check_subscripts(program, entry, sizes, _FIRST_OVERRUN)
    return Watched(checked, _FIRST_OVERRUN + len(overruns) + 1, overruns, []) if overruns else None


def watched_shader(shader: Shader, sizes: Mapping[Place, Sequence[int]] | None) -> Watched:
    """`sizes` has the bytes behind each storage buffer's descriptors. With None, only loops are watched."""
    spirv, interface = Rewriter(shader.spirv), shader.interface
    taken = {each.binding for each in interface.parameters if each.set == 0}
    report = _Report(spirv, binding=min(set(range(len(taken) + 1)) - taken))
    notes = {} if sizes is None else check_bounds(spirv, sizes)
    shadow = _FIRST_OVERRUN + len(notes)
    races = RaceCheck(
        spirv,
        replace(interface, local_memory_bytes=None) if sizes is None else interface,
        lambda index: report.word(spirv.with_number(Op.I_ADD, index, shadow)),
    )
    entry = next(each.function for each in spirv.module.entry_points if each.name == interface.entry)
    body = _renamed(spirv, entry)
    with spirv.function(entry):
        races.start()
        spirv.value(Op.FUNCTION_CALL, spirv.void, body)
        _test_loops(spirv, report)
        for position, variable in enumerate(notes.values(), _FIRST_OVERRUN):
            index = spirv.value(Op.LOAD, spirv.uint, variable)
            with spirv.only_if(spirv.with_number(Op.I_NOT_EQUAL, index, 0, spirv.bool)):
                spirv.do(Op.STORE, report.word(spirv.constant(position)), index)
    return Watched(
        replace(
            shader,
            spirv=spirv.finish(entry),
            interface=replace(interface, parameters=(*interface.parameters, report.parameter)),
        ),
        words=shadow + races.shadow_words,
        overruns=list(notes),
        shared_names=[spirv.module.names.get(id) or "shared memory" for id in races.variables],
    )


class _Report:
    def __init__(self, spirv: Rewriter, binding: int) -> None:
        self._spirv = spirv
        self.parameter = Parameter(
            name="isatool's report", kind="buffer", writable=True, set=0, binding=binding
        )
        # SPIR-V 1.3 brought the storage class, and 1.4 took away the decoration that stood in for it.
        modern = spirv.version >= (1, 3)
        self._storage = Storage.STORAGE_BUFFER if modern else Storage.UNIFORM
        words = spirv.type(Op.TYPE_RUNTIME_ARRAY, spirv.uint, distinct=True)
        block = spirv.type(Op.TYPE_STRUCT, words, distinct=True)
        self._variable = spirv.variable(block, self._storage)
        spirv.decorate(words, Decoration.ARRAY_STRIDE, 4)
        spirv.decorate(block, 0, Decoration.OFFSET, 0, op=Op.MEMBER_DECORATE)
        spirv.decorate(block, Decoration.BLOCK if modern else Decoration.BUFFER_BLOCK)
        spirv.decorate(self._variable, Decoration.DESCRIPTOR_SET, 0)
        spirv.decorate(self._variable, Decoration.BINDING, binding)

    def word(self, index: int) -> int:
        spirv = self._spirv
        pointer = spirv.type(Op.TYPE_POINTER, self._storage, spirv.uint)
        return spirv.value(Op.ACCESS_CHAIN, pointer, self._variable, spirv.constant(0), index)


def _renamed(spirv: Rewriter, function: int) -> int:
    """Frees the function's id, which the entry point and its execution modes name."""
    at = next(
        i for i, each in enumerate(spirv.code) if each.op == Op.FUNCTION and each.operands[1] == function
    )
    result, _, *rest = spirv.code[at].operands
    spirv.code[at] = Instruction(Op.FUNCTION, (result, renamed := spirv.new_id(), *rest))
    return renamed


def _test_loops(spirv: Rewriter, report: _Report) -> None:
    """llvmpipe allows all of a shader's loops 65,535 passes together. After that, each ends at its first.

    So one more loop, whose length the compiler cannot know, shows whether any was cut short.
    """
    counter = spirv.variable(spirv.uint, Storage.PRIVATE, spirv.constant(0))
    zero = spirv.value(Op.LOAD, spirv.uint, report.word(spirv.constant(_ALWAYS_ZERO)))
    wanted = spirv.with_number(Op.I_ADD, zero, _TEST_PASSES)
    head, body, again, after = (spirv.new_id() for _ in range(4))
    spirv.do(Op.BRANCH, head)
    spirv.do(Op.LABEL, head)
    spirv.do(Op.LOOP_MERGE, after, again, 0)
    spirv.do(Op.BRANCH, body)
    spirv.do(Op.LABEL, body)
    passes = spirv.with_number(Op.I_ADD, spirv.value(Op.LOAD, spirv.uint, counter), 1)
    spirv.do(Op.STORE, counter, passes)
    spirv.do(Op.BRANCH_CONDITIONAL, spirv.value(Op.U_LESS_THAN, spirv.bool, passes, wanted), again, after)
    spirv.do(Op.LABEL, again)
    spirv.do(Op.BRANCH, head)
    spirv.do(Op.LABEL, after)
    with spirv.only_if(spirv.value(Op.I_NOT_EQUAL, spirv.bool, passes, wanted)):
        spirv.do(Op.STORE, report.word(spirv.constant(_LOOPS_CUT)), spirv.constant(1))
