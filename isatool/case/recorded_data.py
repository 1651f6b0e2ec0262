"""A recorded buffer's file is named by its contents, so the name shows whether the file is intact."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path

from isatool.base.errors import InputError
from isatool.case.model import Side

_DIGITS = 24
_NAME = re.compile(rf"[0-9a-f]{{{_DIGITS}}}\.bin")


def file_name_of(content: bytes | bytearray | memoryview) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:_DIGITS]}.bin"


def require_intact(side: Side) -> None:
    """A damaged input or `expect` would otherwise be taken for a compiler's wrong result."""
    for name, array in side.arrays.items() if side.recording else ():
        for file in (each for each in array.files if _NAME.fullmatch(each.name)):
            try:
                status = file.stat()
                if status.st_size != array.nbytes:
                    raise InputError(
                        f"arguments.{name}: {file.name} has {status.st_size:,} bytes, and not "
                        f"{array.nbytes:,}. It was cut short, or the type or shape was changed."
                    )
                if _digest(file, status.st_ctime_ns) != file.stem:
                    raise InputError(
                        f"arguments.{name}: {file.name} was changed after it was recorded. Get another "
                        "copy, or rename the file if you meant the change."
                    )
            except OSError as error:
                raise InputError(f"arguments.{name}: cannot read {file}: {error.strerror}.") from None


@lru_cache(maxsize=4096)
def _digest(file: Path, _changed_at: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:_DIGITS]
