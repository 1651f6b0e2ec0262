"""Named causes.

A new one is a module that defines a `RULE`, a line here, its numbers in `results.evidence`, and its
words in `report.prose.findings`.
"""

from importlib import import_module

from isatool.analysis.findings import simd_choice
from isatool.analysis.findings.cause import Cause, Rule
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.results.finding import Finding

_MODULES = (
    "exposed_load_latency",
    "per_lane_uniform_load",
    "spills",
    "fallback_scheduler",
    "serialised_loads",
    "address_arithmetic",
    "bank_conflicts",
)
"""Findings of equal or unknown cost keep this order. `simd_choice` needs other builds, and stands apart."""

RULES: tuple[Rule, ...] = tuple(import_module(f"{__name__}.{name}").RULE for name in _MODULES)


def find_causes(facts: Facts, what_ifs: WhatIfs | None) -> list[Cause]:
    causes = [*(rule.find(facts, what_ifs) for rule in RULES), simd_choice.simd_choice(facts)]
    return sorted(filter(None, causes), key=lambda cause: rank(cause.finding))


def rank(finding: Finding) -> float:
    """Returns a sort key that puts the costliest first, by the middle of its range."""
    return -sum(finding.cost or ())
