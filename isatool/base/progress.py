"""How long jobs say what they are doing. Silent until a front end installs a listener."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """The silent listener, and the base of those that show something. Called from any thread."""

    def say(self, message: str) -> None:
        """Something that the user should read, such as the size of a download before it starts."""

    @contextmanager
    def step(self, title: str, total_bytes: int | None = None) -> Iterator[Callable[[int], None]]:
        """Work under way. Yields a function that takes the number of bytes just finished."""
        yield lambda _finished: None


_listener = Progress()


def progress() -> Progress:
    return _listener


def set_progress(listener: Progress) -> None:
    global _listener
    _listener = listener
