"""What an edit is, and how any set of them is applied to the original kernel."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from isatool.case.binding import bind
from isatool.case.build_options import BuildOptions
from isatool.case.files import located
from isatool.case.interface import KernelInterface, Parameter
from isatool.case.model import EditedFile, Launch, Side
from isatool.case.steps import Value
from isatool.case.variant import Variant, variant_of
from isatool.results.finding import Finding
from isatool.results.source_line import SourceLine
from isatool.tuning.syntax.splices import Splice, spliced

Bound = dict[Parameter, Value]
"""What one launch passes for each of the kernel's parameters."""


@dataclass(frozen=True)
class Draft:
    """The original kernel: a side's listed launch. A bare source is a side with no launches."""

    side: Side
    interface: KernelInterface

    @cached_property
    def variant(self) -> Variant:
        return variant_of(self.side)

    @property
    def launches(self) -> list[Launch]:
        """Returns the side's launches of this kernel."""
        return [launch for launch in self.side.launches if runs_listed_kernel(launch, self.side)]


@dataclass(frozen=True, kw_only=True)
class Context:
    vendor: int
    """The PCI vendor of the target or the device."""
    generation: str = ""
    """The key of its machine model, such as `xe2`."""
    widths: tuple[int, ...] = ()
    """The subgroup sizes that a kernel can ask for."""
    findings: Sequence[Finding] = ()
    """The original's findings, the costliest first."""
    hot_lines: Sequence[SourceLine] = ()
    """The source lines that run most, the hottest first, where the compiler tells them."""
    recorded: Sequence[Side] = ()
    """Other recorded launches of the same kernel. They can contradict an assumption too."""


@dataclass(frozen=True, kw_only=True)
class Edit:
    id: str
    """The name of its kind, which `--assume` takes."""
    label: str
    """What this instance does, such as `unroll the loop at line 12 by 4`. No two have the same."""
    slot: str
    """The edits of one slot exclude each other. Those of different slots apply together."""
    remedies: tuple[str, ...] = ()
    """The ids of the findings that it may remove."""
    promise: float = 0.5
    """A guess, from 0 to 1, at how often it wins. It only orders the search, together with the findings."""
    assumes: str | None = None
    """A clause such as `x and y never overlap`. None if the edit is right for every input."""
    contradicted: str | None = None
    """Why a launch of the case, or a recorded one, shows that the assumption is false."""
    host_change: str | None = None
    """A sentence on what the program must do: pass an option, set up the pipeline or launch otherwise."""
    source_change: str | None = None
    """For an edit of a module, a sentence on what to change in its source."""
    needs_emulation: bool = False
    """True if it changes indexing or the workgroup, so that a fault in it could hang a GPU."""
    fits_one_size: bool = False
    """True if it is made for the case's own scalars or grid, and so not for its `cpu_parameters`."""

    splices: tuple[Splice, ...] = ()
    rewrite_module: Callable[[bytes], bytes] | None = None
    """It must also take a module that the edits of other slots have rewritten."""
    options: BuildOptions = field(default_factory=BuildOptions)
    """These override the side's own."""
    relaunch: Callable[[Launch], Launch] | None = None
    """Changes the grid, the workgroup or the mapping of arguments, in each launch of the kernel."""


def runs_listed_kernel(launch: Launch, side: Side) -> bool:
    return (launch.source, launch.options) == (side.source, side.options)


def known_launches(draft: Draft, context: Context) -> list[Launch]:
    """They are in the order of `bound_launches`."""
    return [
        each for side in (draft.side, *context.recorded) for each in Draft(side, draft.interface).launches
    ]


def bound_launches(draft: Draft, context: Context) -> Iterator[tuple[Side, Bound]]:
    """Yields what every known launch passes to the kernel, the case's own first."""
    for side in (draft.side, *context.recorded):
        for launch in Draft(side, draft.interface).launches:
            values = bind(draft.interface, launch, side).values
            yield side, dict(zip(draft.interface.parameters, values, strict=True))


def edited_files(draft: Draft, edits: Iterable[Edit]) -> tuple[EditedFile, ...]:
    edits = sorted(edits, key=lambda edit: edit.slot)
    files = spliced(splice for edit in edits for splice in edit.splices)
    module = original = draft.variant.content
    for edit in edits:
        module = edit.rewrite_module(module) if edit.rewrite_module else module
    return files if module == original else (EditedFile(located(draft.side.source), module),)


def applied(draft: Draft, edits: Iterable[Edit]) -> Side:
    """Returns the side with the edits, in whichever order they are given. It needs no new file."""
    edits, side = sorted(edits, key=lambda edit: edit.slot), draft.side
    if len({edit.slot for edit in edits}) < len(edits):
        raise ValueError("Two edits of one slot cannot be applied together.")
    files, options = edited_files(draft, edits), BuildOptions()
    for edit in edits:
        options = options.overridden_by(edit.options)

    def edited(launch: Launch) -> Launch:
        if not runs_listed_kernel(launch, side):
            # A case file gives these options to all of a side's launches.
            shared = replace(options, spec={}, defines={})
            return replace(launch, edits=files, options=launch.options.overridden_by(shared))
        for edit in edits:
            launch = edit.relaunch(launch) if edit.relaunch else launch
        return replace(launch, edits=files, options=launch.options.overridden_by(options))

    launches = tuple(map(edited, side.launches))
    return replace(side, edits=files, options=side.options.overridden_by(options), launches=launches)
