"""Arithmetic on footprints."""

from isatool.isa.model import Footprint


def spread(register: int, mask: int, register_bytes: int) -> Footprint:
    """Splits a mask of bytes that starts at a register and may run on into the next ones."""
    whole = (1 << register_bytes) - 1
    parts = []
    while mask:
        if mask & whole:
            parts.append((register, mask & whole))
        mask >>= register_bytes
        register += 1
    return tuple(parts)


def span(register: int, offset: int, length: int, register_bytes: int) -> Footprint:
    """Returns a run of bytes, counted from the start of a register."""
    return spread(register, ((1 << length) - 1) << offset, register_bytes)


def merged(pairs: Footprint) -> Footprint:
    """Joins the masks of any register that is listed twice."""
    if len(pairs) < 2 or len(dict(pairs)) == len(pairs):
        return pairs
    masks: dict[int, int] = {}
    for register, mask in pairs:
        masks[register] = masks.get(register, 0) | mask
    return tuple(masks.items())
