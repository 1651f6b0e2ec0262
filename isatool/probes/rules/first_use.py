"""A kernel that pays for the transfer before it."""

from collections.abc import Iterator

from isatool.probes.rules.evidence import Evidence, Statement, cited, fastest, is_below, rate


def first_use(evidence: Evidence) -> Iterator[Statement]:
    first, later = (
        fastest(evidence.rates("first-use", pattern=each)) for each in ("after-transfer", "after-kernel")
    )
    if first and later and is_below(first, 0.5, later):
        yield Statement(
            "first-use",
            "The first kernel after a transfer is slower",
            f"It reads at {rate(first.value)}, and the next at {rate(later.value)}.",
            cited(first, later),
            "Leave the first launch after an upload out of a kernel's timing.",
            fault=False,
        )
