"""Results go to standard output; progress and messages go to standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from isatool.base.progress import Progress

if TYPE_CHECKING:
    import rich.console
    import rich.progress

    from isatool.results.encoding import Result

R = TypeVar("R", bound="Result")


@cache
def console(stderr: bool = False) -> "rich.console.Console":
    """Markup and emoji codes are off: kernel names and compiler messages must stay text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show_json(result: "Result") -> None:
    from isatool.results.encoding import to_json

    sys.stdout.buffer.write(to_json(result))


def show(result: R, paint: "Callable[[R], rich.console.RenderableType]", json: bool) -> None:
    if json:
        show_json(result)
    else:
        console().print(paint(result))


def say(message: str) -> None:
    from isatool.report.plain import printable

    console(stderr=True).print(printable(message), soft_wrap=True)


def show_error(message: str) -> None:
    from rich.text import Text

    from isatool.report.plain import printable

    console(stderr=True).print(Text.assemble(("error: ", "bold red"), printable(message)), soft_wrap=True)


class StderrProgress(Progress):
    """Shows progress bars on a terminal. A pipe or a log gets only the messages."""

    def __init__(self) -> None:
        self._bars: rich.progress.Progress | None = None
        self._lock = threading.Lock()

    def say(self, message: str) -> None:
        say(message)

    @contextmanager
    def step(self, title: str, total_bytes: int | None = None) -> Iterator[Callable[[int], None]]:
        if not sys.stderr.isatty():
            yield lambda _finished: None
            return
        with self._lock:
            bars = self._bars = self._bars or _new_bars()
            task = bars.add_task(title, total=total_bytes)
            bars.start()
        try:
            yield lambda finished: bars.advance(task, finished)
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _new_bars() -> "rich.progress.Progress":
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
