"""A shader that reports overruns, races and truncated loops in an extra buffer."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from isatool.case.interface import Parameter
from isatool.languages.protocol import ALWAYS_ZERO, FIRST_OVERRUN, LOOPS_CUT, Instrumented, Place
from isatool.languages.spirv.instrument.bounds import check_bounds
from isatool.languages.spirv.instrument.races import RaceCheck
from isatool.languages.spirv.module import Decoration, Op, SpvInstruction, Storage
from isatool.languages.spirv.rewriter import Rewriter
from isatool.languages.spirv.shader import Shader

# More than a compiler peels off a loop.
_TEST_PASSES = 8


def instrumented_shader(shader: Shader, sizes: Mapping[Place, Sequence[int]] | None) -> Instrumented[Shader]:
    """`sizes` has the bytes behind each storage buffer. With None, only the loop cap is checked."""
    spirv, interface = Rewriter(shader.spirv), shader.interface
    taken = {each.binding for each in interface.parameters if each.set == 0}
    report = _Report(spirv, binding=min(set(range(len(taken) + 1)) - taken))
    notes = {} if sizes is None else check_bounds(spirv, sizes)
    shadow = FIRST_OVERRUN + len(notes)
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
        for position, variable in enumerate(notes.values(), FIRST_OVERRUN):
            index = spirv.value(Op.LOAD, spirv.uint, variable)
            with spirv.only_if(spirv.with_number(Op.I_NOT_EQUAL, index, 0, spirv.bool)):
                spirv.do(Op.STORE, report.word(spirv.constant(position)), index)
    return Instrumented(
        replace(
            shader,
            spirv=spirv.finish(entry),
            interface=replace(interface, parameters=(*interface.parameters, report.parameter)),
        ),
        scratch_words=races.shadow_words - 1,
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
    spirv.code[at] = SpvInstruction(Op.FUNCTION, (result, renamed := spirv.new_id(), *rest))
    return renamed


def _test_loops(spirv: Rewriter, report: _Report) -> None:
    """llvmpipe allows all of a shader's loops 65,535 passes together. After that, each ends at its first.

    So one more loop, whose length the compiler cannot know, shows whether any was cut short.
    """
    counter = spirv.variable(spirv.uint, Storage.PRIVATE, spirv.constant(0))
    zero = spirv.value(Op.LOAD, spirv.uint, report.word(spirv.constant(ALWAYS_ZERO)))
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
        spirv.do(Op.STORE, report.word(spirv.constant(LOOPS_CUT)), spirv.constant(1))
