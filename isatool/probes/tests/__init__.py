"""The probes, in the order that they run. A new one is a module with `tests(scope)`, and its name here."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from isatool.probes.tests.model import ProbeTest, Scope

PROBES = ("transfer", "memory", "compute", "latency", "peer")


def plan_probe(probe: str, scope: "Scope") -> "Iterable[ProbeTest]":
    tests: Iterable[ProbeTest] = import_module(f"{__package__}.{probe}").tests(scope)
    return tests
