"""Named causes.

A new one is a module that defines a `RULE`, a line here, its numbers in `results.evidence`, and its
words in `report.prose.findings`.
"""

from importlib import import_module

from isatool.analysis.findings.cause import Cause, Rule
from isatool.analysis.findings.schedule import simd_choice
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.results.finding import Finding

_MODULES = {
    "schedule": (
        "exposed_load_latency",
        "per_lane_uniform_load",
        "fallback_scheduler",
        "serialised_loads",
        "bank_conflicts",
    ),
    "memory": (
        "spills",
        "private_array",
        "uncoalesced_access",
        "local_bank_conflicts",
        "narrow_access",
        "redundant_access",
        "atomic_contention",
    ),
    "parallelism": ("low_occupancy", "small_launch", "divergence", "costly_sync"),
    "arithmetic": (
        "matrix_units_unused",
        "integer_division",
        "wide_arithmetic",
        "precise_math",
        "bounds_checks",
        "unpacked_half",
        "unfused_mad",
        "loop_overhead",
        "excess_moves",
        "address_arithmetic",
    ),
}
"""Findings of equal or unknown cost keep this order. `simd_choice` needs other builds, and stands apart."""

RULES: tuple[Rule, ...] = tuple(
    import_module(f"{__name__}.{folder}.{name}").RULE for folder, names in _MODULES.items() for name in names
)


def find_causes(facts: Facts, what_ifs: WhatIfs | None) -> list[Cause]:
    causes = [*(rule.find(facts, what_ifs) for rule in RULES), simd_choice.simd_choice(facts)]
    return sorted(filter(None, causes), key=lambda cause: rank(cause.finding))


def rank(finding: Finding) -> float:
    """Returns a sort key that puts the costliest first, by the middle of its range."""
    return -sum(finding.cost or ())
