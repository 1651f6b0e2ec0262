"""Keeps Python's cycle collector out of work that makes very many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing and analysis make next to no cycles, and Python would spend much time seeking some."""
    if not gc.isenabled() or gc.get_freeze_count():
        yield
        return
    gc.collect(1)
    gc.disable()
    try:
        yield
    finally:
        # This moves them to the oldest generation unexamined. The young garbage of others went above.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
