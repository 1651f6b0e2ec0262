"""The kernel as every edit sees it. Each part is worked out once, when an edit first asks for it."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

from isatool.base.registry import language_of
from isatool.case.build_options import cl_words
from isatool.case.interface import Parameter
from isatool.case.model import Side
from isatool.case.steps import in_3d
from isatool.tuning.edits.hot_loops import HotLoops, hot_loops
from isatool.tuning.edits.protocol import Bound, Context, Draft, bound_launches
from isatool.tuning.syntax.effects import SUBGROUP, any_match
from isatool.tuning.syntax.kernel import Kernel, kernel_of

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
    def loops(self) -> HotLoops:
        return hot_loops(self.kernel, self.context.hot_lines) if self.kernel else HotLoops([], [])

    @cached_property
    def launches(self) -> list[tuple[Side, Bound]]:
        return list(bound_launches(self.draft, self.context))

    @property
    def buffers(self) -> list[Parameter]:
        return [each for each in self.draft.interface.parameters if each.kind == "buffer"]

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

    def has_finding(self, *ids: str) -> bool:
        return any(each.id in ids for each in self.context.findings)
