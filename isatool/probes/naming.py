"""The names of tests and of GPUs."""

import re

from isatool.results.probe_setup import Setup


def name_of(setup: Setup) -> str:
    words = [
        setup.operation,
        setup.type,
        setup.pattern,
        setup.direction if setup.operation not in ("stream", "reuse", "first-use") else None,
        setup.peer and f"to {setup.peer}",
        setup.memory if setup.memory not in ("device", "image") else None,
        setup.width and f"x{setup.width}",
        setup.size and size_in_words(setup.size),
        setup.row_bytes and f"in rows of {size_in_words(setup.row_bytes)}",
        setup.alignment and setup.alignment < 4096 and f"aligned {setup.alignment}",
        setup.blocking is False and "non-blocking",
        setup.data == "zeros" and "zeros",
        setup.compressed and "compressed",
        setup.variant,
    ]
    return " ".join(word for word in words if isinstance(word, str))


def size_in_words(nbytes: float) -> str:
    power = min(max(int(nbytes).bit_length() - 1, 0) // 10, 3)
    return f"{nbytes / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def model_of(name: str) -> str:
    """Returns a GPU's name without what each API adds in brackets, such as `(TM)` or `(DG2)`."""
    return " ".join(re.sub(r"\([^()]*\)", " ", name).lower().split())
