"""The goal that a finding keeps most of its size."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

from isatool.analysis.analyse import facts_of
from isatool.analysis.findings import RULES
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import what_ifs
from isatool.compilers.offline import OtherWidths
from isatool.engine.analysis import analyse_listing, code_of, program_of
from isatool.engine.emulation.job import Effort, job_of
from isatool.engine.emulation.side import profile_side
from isatool.isa.collector import collector_paused
from isatool.isa.model import Access, Instruction, Kind, Program, Space
from isatool.results.emulation import Emulated
from isatool.results.finding import Finding
from isatool.results.listing import Listing
from isatool.results.shrink import Basis, FindingSize
from isatool.shrinking.subject import Subject

_RULES = {rule.id: rule for rule in RULES}
"""The one finding that has no rule, `simd-choice`, needs the builds at other widths."""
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
    cited_kinds: frozenset[tuple[Kind, Space | None]]
    faults: frozenset[str] = frozenset()
    """The kinds of fault that emulation found."""

    @property
    def share(self) -> float:
        return mean(self.size.cost or [0])


@dataclass(frozen=True)
class FindingGoal:
    original: Instance
    keep: float
    """The share of its size that must remain."""
    needs_what_ifs: bool
    """Rescheduling the hot loop is slow, and few rules look at the outcome."""

    def test(self, subject: Subject) -> FindingSize | None:
        """Returns the finding's size in the subject, or None if too little of it is left."""
        original, listing = self.original, _listing_for(subject, self.original.basis)
        is_too_short = listing.text.count("\n") < self.keep * self._amount(original)
        if is_too_short or listing.simd_width != original.form[0]:
            return None
        if original.basis == "emulation" or original.id not in _RULES:
            return self._kept_size(self._fully_analysed(subject, listing))
        # The program is freed before the collector resumes, and so is never searched for cycles.
        with collector_paused():
            return self._by_its_rule_alone(listing)

    def _by_its_rule_alone(self, listing: Listing) -> FindingSize | None:
        original, program = self.original, program_of(listing)
        if original.size.is_counted:
            # Counting the instructions that it could cite is much quicker than the analysis.
            alike = sum(_kind_of(each) in original.cited_kinds for each in program.instructions)
            if alike < self.keep * original.size.cited:
                return None
        # The listing's own text has a hash of the source, and so changes with every cut.
        key = self, code_of(program), repr((program.reported, listing.build.launch))
        if key not in _answers:
            if len(_answers) == _MOST_REMEMBERED:
                del _answers[next(iter(_answers))]
            _answers[key] = self._kept_size(_by_its_rule(program, listing, original, self.needs_what_ifs))
        return _answers[key]

    def _fully_analysed(self, subject: Subject, listing: Listing) -> Instance | None:
        original, emulated = self.original, None
        if original.basis == "emulation":
            case, name = subject.case, subject.name
            job = job_of(case, name, {name: listing}, None, Effort(), subject.deadline)
            if not (emulated := profile_side(job)).profile:
                return None
        return _instances(subject, listing, original.basis, emulated, original.id).get(original.id)

    def _kept_size(self, found: Instance | None) -> FindingSize | None:
        """A share alone would let the kernel dwindle to one load and its use, so an amount must stay too."""
        original = self.original
        if not found or found.form != original.form or found.is_minor > original.is_minor:
            return None
        if found.faults - original.faults or found.size.cited > _MOST_GROWTH * max(original.size.cited, 1):
            return None
        measures = (found.share, original.share), (self._amount(found), self._amount(original))
        return found.size if all(now >= self.keep * before for now, before in measures) else None

    def _amount(self, instance: Instance) -> int:
        return instance.size.cited if self.original.size.is_counted else instance.size.hot_loop


def analyses_of(subject: Subject, wanted: str | None) -> list[dict[str, Instance]]:
    """Returns the findings by id, the costliest first, for each basis from the least to the fullest."""
    return [_instances(subject, *each, wanted) for each in _bases(subject)]


def goal_for(subject: Subject, analyses: list[dict[str, Instance]], finding: str, keep: float) -> FindingGoal:
    """Takes the least basis that shows the finding much as the fullest does. Its tests are the quickest."""
    *_, fullest = instances = [each[finding] for each in analyses if finding in each]
    alike = (each for each in instances if each.share >= keep * fullest.share)
    original = next(each for each in alike if each.is_minor <= fullest.is_minor)
    if original.basis == "emulation" or finding not in _RULES:
        return FindingGoal(original, keep, needs_what_ifs=True)
    listing = _listing_for(subject, original.basis)
    without = _by_its_rule(program_of(listing), listing, original, with_what_ifs=False)
    return FindingGoal(original, keep, needs_what_ifs=without != original)


def _listing_for(subject: Subject, basis: Basis) -> Listing:
    return subject.compiler().compile() if basis == "source" else subject.launched_listing()


def _bases(subject: Subject) -> Iterator[tuple[Listing, Basis, Emulated | None]]:
    listing, launched = subject.compiler().compile(), subject.launched_listing()
    yield listing, "source", None
    if launched.build != listing.build:
        yield launched, "workgroup", None
    if (emulated := subject.emulated()) and emulated.profile:
        yield launched, "emulation", emulated


def _instances(
    subject: Subject, listing: Listing, basis: Basis, emulated: Emulated | None, wanted: str | None
) -> dict[str, Instance]:
    others = None
    if wanted and wanted not in _RULES:
        with OtherWidths(subject.compiler()) as widths:
            others = sorted(widths.besides(listing), key=lambda each: each.simd_width or 0)
    analysis = analyse_listing(listing, others, emulated)
    faults = frozenset(each.kind for each in emulated.faults) if emulated else frozenset[str]()
    return {
        each.id: _instance(each, each in analysis.minor_findings, analysis, listing, basis)._replace(
            faults=faults
        )
        for each in (*analysis.result.findings, *analysis.minor_findings)
    }


def _by_its_rule(
    program: Program, listing: Listing, original: Instance, with_what_ifs: bool
) -> Instance | None:
    """Gives what the whole analysis would, without the other rules."""
    with collector_paused():
        facts = facts_of(program, listing.build.launch)
        cause = _RULES[original.id].find(facts, what_ifs(facts) if with_what_ifs else None)
    return _instance(cause.finding, cause.is_minor, facts, listing, original.basis) if cause else None


def _instance(finding: Finding, is_minor: bool, facts: Facts, listing: Listing, basis: Basis) -> Instance:
    """Its form has its loop and the kernel's output, without which it would be trivial."""
    evidence, messages = finding.evidence, filter(None, (each.message for each in facts.program.instructions))
    values = ((name, getattr(evidence, name)) for name in evidence.__struct_fields__) if evidence else ()
    looped = {line for loop in facts.flow.loops for line in facts.lines(loop.indices)}
    form = (
        listing.simd_width,
        facts.hot.depth > 0,
        not looped.isdisjoint(finding.lines),
        any(each.space is Space.GLOBAL and each.access in (Access.STORE, Access.ATOMIC) for each in messages),
        *(each for each in values if isinstance(each[1], str | bool)),
    )
    size = FindingSize(cost=finding.cost, cited=len(finding.lines), hot_loop=len(facts.hot_indices))
    cited = {*finding.lines}
    kinds = frozenset(_kind_of(each) for each in facts.program.instructions if each.line in cited)
    return Instance(finding.id, basis, size, form, is_minor, kinds)


def _kind_of(instruction: Instruction) -> tuple[Kind, Space | None]:
    return instruction.kind, instruction.message.space if instruction.message else None
