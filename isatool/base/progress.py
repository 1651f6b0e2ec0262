"""Progress messages from long jobs. Nothing is shown until a front end installs a listener."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_BUDGET_STEPS = 1000


class Progress:
    """The silent listener, and the base of those that show something. Called from any thread."""

    def say(self, message: str) -> None:
        """Shows something that the user should read, such as the size of a download before it starts."""

    @contextmanager
    def step(self, title: str, total_bytes: int | None = None) -> Iterator[Callable[[int], None]]:
        """Shows work under way. Yields a function that takes the number of bytes just finished."""
        yield lambda _finished: None


_listener = Progress()


def progress() -> Progress:
    return _listener


def set_progress(listener: Progress) -> None:
    global _listener
    _listener = listener


@contextmanager
def budget_step(title: str, started: float, budget: float) -> Iterator[Callable[[], None]]:
    """Shows the share of a time budget that is spent. Yields a function that updates the bar.

    `started` is a time of `time.monotonic`.
    """
    shown = 0

    def update() -> None:
        nonlocal shown
        reached = round(_BUDGET_STEPS * (time.monotonic() - started) / budget)
        advance(reached - shown)
        shown = reached

    with progress().step(title, _BUDGET_STEPS) as advance:
        yield update
