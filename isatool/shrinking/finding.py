"""The goal that a finding keeps most of its size."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.base.errors import InputError
from isatool.compilers.offline import OtherWidths
from isatool.engine.analysis import analyse_listing
from isatool.engine.emulation.case import emulate_case
from isatool.engine.emulation.job import Effort, job_of
from isatool.engine.emulation.side import profile_side
from isatool.isa.model import Access, Space
from isatool.results.emulation import Emulated
from isatool.results.finding import Finding
from isatool.results.listing import Listing
from isatool.results.shrink import Basis, FindingSize
from isatool.shrinking.subject import Subject

_NEEDS_OTHER_WIDTHS = "simd-choice"
# A cut can let the compiler unroll a loop, and so make the listing longer than the source got shorter.
_MOST_GROWTH = 2
_MOST_REMEMBERED = 64
_answers: dict[object, FindingSize | None] = {}
"""Many cuts leave the code as it was, and a worker need not analyse that again."""


class Instance(NamedTuple):
    """A finding as one analysis shows it."""

    id: str
    basis: Basis
    size: FindingSize
    form: tuple[object, ...]
    """What makes it this cause and no other of its id, such as the evidence that is no number."""
    is_minor: bool
    faults: frozenset[str]
    """The kinds of fault that emulation found."""


@dataclass(frozen=True)
class FindingGoal:
    original: Instance
    keep: float
    """The share of its size that must remain."""

    def test(self, subject: Subject) -> FindingSize | None:
        """Returns the finding's size in the subject, or None if too little of it is left."""
        original, listing = self.original, subject.compiler().compile()
        if (
            listing.simd_width != original.form[0]
            or listing.text.count("\n") < self.keep * original.size.cited
        ):
            return None
        if original.basis == "emulation" or original.id == _NEEDS_OTHER_WIDTHS:
            return self._size_in(subject, listing)
        key = self, listing.text, listing.build.workgroup_size, listing.build.local_memory_bytes
        if key not in _answers:
            if len(_answers) == _MOST_REMEMBERED:
                del _answers[next(iter(_answers))]
            _answers[key] = self._size_in(subject, listing)
        return _answers[key]

    def _size_in(self, subject: Subject, listing: Listing) -> FindingSize | None:
        original, emulated = self.original, None
        if original.basis != "source":
            listing = subject.shape().applied_to(listing)
        if original.basis == "emulation":
            job = job_of(
                subject.case, subject.name, {subject.name: listing}, None, Effort(), subject.deadline
            )
            if not (emulated := profile_side(job)).profile:
                return None
        found = _instances(subject, listing, original.basis, emulated, original.id).get(original.id)
        return found.size if found and self.is_kept_by(found) else None

    def is_kept_by(self, found: Instance) -> bool:
        """A share alone would let the kernel dwindle to one load and its use, so an amount must stay too."""
        original = self.original
        if (
            found.form != original.form
            or found.is_minor > original.is_minor
            or found.faults - original.faults
        ):
            return False
        if found.size.cited > _MOST_GROWTH * max(original.size.cited, 1):
            return False
        before, after = (_measures(each.size, original.size.is_counted) for each in (original, found))
        return all(ours >= self.keep * theirs for ours, theirs in zip(after, before, strict=True))


def _measures(size: FindingSize, is_counted: bool) -> tuple[float, int]:
    return mean(size.cost or [0]), size.cited if is_counted else size.hot_loop


def analyses_of(subject: Subject, wanted: str | None) -> list[dict[str, Instance]]:
    """Returns the findings by id, the costliest first, for each basis from the least to the fullest."""
    return [_instances(subject, *each, wanted) for each in _bases(subject)]


def _bases(subject: Subject) -> Iterator[tuple[Listing, Basis, Emulated | None]]:
    listing = subject.compiler().compile()
    yield listing, "source", None
    if (shaped := subject.shape().applied_to(listing)).build != listing.build:
        yield shaped, "workgroup", None
    emulated = emulate_case(subject.case, {subject.name: shaped}, deadline=subject.deadline).get(subject.name)
    if emulated and emulated.profile:
        yield shaped, "emulation", emulated


def goal_for(analyses: list[dict[str, Instance]], finding: str, keep: float) -> FindingGoal:
    """Takes the least basis that shows the finding much as the fullest does. Its tests are the quickest."""
    instances = [each[finding] for each in analyses if finding in each]
    if not instances:
        raise InputError(f"There is no finding {finding}.")
    fullest = instances[-1]

    def is_alike(each: Instance) -> bool:
        ours, theirs = (mean(one.size.cost or [0]) for one in (each, fullest))
        return each.is_minor <= fullest.is_minor and ours >= keep * theirs

    return FindingGoal(next(filter(is_alike, instances)), keep)


def _instances(
    subject: Subject, listing: Listing, basis: Basis, emulated: Emulated | None, wanted: str | None
) -> dict[str, Instance]:
    others = None
    if wanted == _NEEDS_OTHER_WIDTHS:
        with OtherWidths(subject.compiler()) as widths:
            others = sorted(widths.besides(listing), key=lambda each: each.simd_width or 0)
    analysis = analyse_listing(listing, others, emulated)
    faults = frozenset(each.kind for each in emulated.faults) if emulated else frozenset[str]()
    found = {}
    for each in (*analysis.result.findings, *analysis.minor_findings):
        size, form = _size(each, analysis), _form(each, listing, analysis)
        found[each.id] = Instance(each.id, basis, size, form, each in analysis.minor_findings, faults)
    return found


def _size(finding: Finding, analysis: Analysis) -> FindingSize:
    return FindingSize(cost=finding.cost, cited=len(finding.lines), hot_loop=len(analysis.hot_indices))


def _form(finding: Finding, listing: Listing, analysis: Analysis) -> tuple[object, ...]:
    """The SIMD width is first. Out of its loop, or in a kernel with no output, a finding would be trivial."""
    evidence, loops = finding.evidence, analysis.result.loops
    values = ((name, getattr(evidence, name)) for name in evidence.__struct_fields__) if evidence else ()
    messages = filter(None, (each.message for each in analysis.program.instructions))
    return (
        listing.simd_width,
        analysis.hot.depth > 0,
        any(loop.first_line <= line <= loop.last_line for loop in loops for line in finding.lines),
        any(each.space is Space.GLOBAL and each.access in (Access.STORE, Access.ATOMIC) for each in messages),
        *(each for each in values if isinstance(each[1], str | bool)),
    )
