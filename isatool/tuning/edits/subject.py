"""The kernel as every edit sees it. Each part is worked out once, when an edit first asks for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

from isatool.base.registry import is_binary, language_of
from isatool.case.build_options import cl_words
from isatool.case.interface import Parameter
from isatool.case.model import Side
from isatool.case.steps import in_3d
from isatool.languages.protocol import front_end_of
from isatool.languages.spirv.constants import Value, evaluate, specialise
from isatool.languages.spirv.module import little_endian
from isatool.tuning.edits.hot_loops import HotLoops, hot_loops
from isatool.tuning.edits.protocol import Bound, Context, Draft, bound_launches
from isatool.tuning.spirv import buffers as module_buffers
from isatool.tuning.spirv.buffers import ModuleBuffer
from isatool.tuning.spirv.code import Code
from isatool.tuning.syntax.buffers import Buffer, buffers_of
from isatool.tuning.syntax.effects import BARRIER, SUBGROUP, Use, any_match
from isatool.tuning.syntax.kernel import Kernel, kernel_of
from isatool.worker.process import DEFAULT_DEADLINE

_SUBGROUP_CAPABILITIES = ("GroupNonUniform", "Subgroup", "Cooperative")


@dataclass(frozen=True)
class Subject:
    draft: Draft
    context: Context

    @cached_property
    def language(self) -> str:
        return language_of(self.draft.side.source).title

    @cached_property
    def kernel(self) -> Kernel | None:
        return kernel_of(self.draft.variant, self.draft.interface)

    @cached_property
    def compiled(self) -> Code | None:
        """Returns the code of a shader in any language."""
        spirv = front_end_of(self.draft.side.source).spirv_of(self.draft.variant, DEFAULT_DEADLINE)
        return Code(spirv) if spirv else None

    @cached_property
    def module(self) -> Code | None:
        """Returns the code of a shader that is given as SPIR-V, which is then edited in place of a source."""
        content = self.draft.variant.content
        return (
            Code(content) if is_binary(self.draft.side.source) and little_endian(content) == content else None
        )

    @cached_property
    def constants(self) -> dict[int, Value]:
        """Returns the values of a module's constants in this build."""
        if not self.module:
            return {}
        module, side = self.module.module, self.draft.side
        return evaluate(module, specialise(module, side.options.spec, side.source.name))

    @cached_property
    def buffers(self) -> Sequence[Buffer | ModuleBuffer]:
        """Returns those that it uses, and whose declarations were found."""
        if self.module:
            return module_buffers.buffers_of(self.module, self.draft.interface)
        found = buffers_of(self.kernel, self.draft.interface) if self.kernel else []
        return [each for each in found if each.parameter.used]

    @cached_property
    def written(self) -> list[Parameter]:
        """Returns the buffers that it may write, each once."""
        known = [each.parameter for each in self.buffers]
        changed = [each.parameter for each in self.buffers if each.uses - {Use.READ}]
        kinds = ("pointer",) if self.module else ("pointer", "buffer")
        others = [
            each for each in self.draft.interface.parameters if each.kind in kinds and each not in known
        ]
        return [*{key_of(each): each for each in (*changed, *others) if each.writable and each.used}.values()]

    def writes(self, buffer: Parameter) -> bool:
        return key_of(buffer) in map(key_of, self.written)

    @cached_property
    def loops(self) -> HotLoops:
        return hot_loops(self.kernel, self.context.hot_lines) if self.kernel else HotLoops([], [])

    @cached_property
    def launches(self) -> list[tuple[Side, Bound]]:
        return list(bound_launches(self.draft, self.context))

    @property
    def compiler_options(self) -> list[str]:
        return cl_words(self.draft.side.options.cl_options)

    @cached_property
    def group_size(self) -> tuple[int, int, int] | None:
        """None unless the kernel fixes it, or all of the case's launches give the same."""
        sizes = {in_3d(each.group_size) if each.group_size else None for each in self.draft.launches}
        return self.draft.interface.workgroup_size or (sizes.pop() if len(sizes) == 1 else None)

    @property
    def group_lanes(self) -> int | None:
        return prod(self.group_size) if self.group_size else None

    @cached_property
    def uses_subgroups(self) -> bool:
        """In doubt it does."""
        if self.draft.side.api == "vulkan":
            return any(each.startswith(_SUBGROUP_CAPABILITIES) for each in self.draft.interface.capabilities)
        return not self.kernel or any_match(SUBGROUP, self.kernel.words)

    @cached_property
    def has_barriers(self) -> bool:
        if self.module:
            return self.module.has_barriers
        return not self.kernel or any_match(BARRIER, self.kernel.words)

    def has_finding(self, *ids: str) -> bool:
        return any(each.id in ids for each in self.context.findings)


def key_of(parameter: Parameter) -> str:
    """Blocks that share a binding have the same."""
    return parameter.place or parameter.name
