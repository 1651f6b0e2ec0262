"""Named causes. Each is one function in its own file, listed once in `RULES`."""

from isatool.analysis.facts import Facts
from isatool.analysis.findings.address_arithmetic import address_arithmetic
from isatool.analysis.findings.bank_conflicts import bank_conflicts
from isatool.analysis.findings.cause import Cause, Rule
from isatool.analysis.findings.exposed_load_latency import exposed_load_latency
from isatool.analysis.findings.fallback_scheduler import fallback_scheduler
from isatool.analysis.findings.per_lane_uniform_load import per_lane_uniform_load
from isatool.analysis.findings.serialised_loads import serialised_loads
from isatool.analysis.findings.spills import spills
from isatool.analysis.what_if import WhatIfs
from isatool.results.finding import Finding

RULES: tuple[Rule, ...] = (
    exposed_load_latency,
    per_lane_uniform_load,
    spills,
    fallback_scheduler,
    serialised_loads,
    address_arithmetic,
    bank_conflicts,
)
"""Findings of equal or unknown cost keep this order. `simd_choice` needs other builds, and stands apart."""


def find_causes(facts: Facts, what_ifs: WhatIfs | None) -> list[Cause]:
    causes = (rule(facts, what_ifs) for rule in RULES)
    return sorted(filter(None, causes), key=lambda cause: rank(cause.finding))


def rank(finding: Finding) -> float:
    """A sort key that puts the costliest first, by the middle of its range."""
    return -sum(finding.cost or ())
