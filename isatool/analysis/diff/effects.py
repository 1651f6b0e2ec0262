"""Findings that follow from another, and so would lead a diff's reader away from its cause."""

from collections.abc import Mapping

from isatool.analysis.model.other_side import OtherSide

_NOTABLE = 0.4
"""A cause accounts for its effect if it explains this share of what the effect does."""
_WAITS = {"exposed-load-latency", "serialised-loads"}
_EFFECTS = {
    "spills": {"low-occupancy"},
    "private-array": {*_WAITS, "address-arithmetic", "loop-overhead", "divergence"},
    "uncoalesced-access": {*_WAITS, "narrow-access"},
    "local-bank-conflicts": {*_WAITS, "narrow-access"},
    "narrow-access": {*_WAITS, "address-arithmetic", "loop-overhead", "excess-moves"},
    "redundant-access": {*_WAITS, "address-arithmetic", "loop-overhead", "narrow-access"},
    "atomic-contention": {*_WAITS, "loop-overhead"},
    "low-occupancy": {*_WAITS, "loop-overhead"},
    "small-launch": {*_WAITS, "loop-overhead", "narrow-access"},
    "divergence": {*_WAITS, "loop-overhead", "narrow-access"},
    "costly-sync": {*_WAITS, "loop-overhead", "narrow-access"},
    "matrix-units-unused": {*_WAITS, "address-arithmetic", "narrow-access", "excess-moves", "unpacked-half"},
    "bounds-checks": {*_WAITS, "address-arithmetic", "narrow-access"},
    "integer-division": {*_WAITS, "address-arithmetic", "wide-arithmetic"},
    "wide-arithmetic": {"address-arithmetic", "excess-moves"},
    "precise-math": {*_WAITS, "private-array", "excess-moves"},
    "unpacked-half": {"excess-moves"},
    "loop-overhead": {*_WAITS, "address-arithmetic", "narrow-access"},
}


def effects(excesses: Mapping[str, float], other: OtherSide) -> set[str]:
    """`excesses` has the time that each of the slower side's findings explains."""
    table = _EFFECTS
    if other.has_wider_messages and "narrow-access" in excesses:
        # Wider messages touch fewer lines too, and that is the remedy which the other side took.
        table = table | {
            "uncoalesced-access": _WAITS,
            "narrow-access": table["narrow-access"] | {"uncoalesced-access"},
            "loop-overhead": {*_WAITS, "address-arithmetic"},
        }
    elif "loop-overhead" in excesses:
        table = table | {"narrow-access": table["narrow-access"] - {"loop-overhead"}}
    return {
        effect
        for cause, explained in excesses.items()
        for effect in table.get(cause, set()) & excesses.keys()
        if explained >= _NOTABLE * excesses[effect]
    }
