"""Writing a file that the user named, so that a failure leaves what was there before."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.scratch import Scratch

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_whole(file: Path, text: str) -> None:
    with explaining_failure(f"write {file}", "another file"):
        # A pipe or a device, such as /dev/stdout, cannot be replaced.
        if file.exists() and not file.is_file():
            file.write_text(text, "utf-8")
            return
        target = file.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with Scratch(target.parent) as scratch:
            draft = scratch / "draft"
            draft.write_text(text, "utf-8")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def explaining_failure(action: str, other_place: str) -> Iterator[None]:
    """Turns a full disk into an EnvironmentFailure, and any other OSError into an InputError."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"Cannot {action}: {error.strerror or error}."
        if error.errno in NO_ROOM:
            raise EnvironmentFailure(f"{cause} Free some space, or name {other_place}.") from None
        raise InputError(f"{cause} Name {other_place}.") from None
