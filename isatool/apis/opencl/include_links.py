"""Include folders under names that every OpenCL driver takes. PoCL splits even a quoted one at spaces."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from isatool.base.errors import InputError

_QUOTED_FOLDER = re.compile(r'-I "(.*?)"(?= |$)')


@contextmanager
def linked_includes(options: str) -> Iterator[str]:
    """In a worker, whose working directory is its own. Errors name the folders, and not the links."""
    folders: dict[str, str] = {}

    def link(quoted: re.Match[str]) -> str:
        # The same in every run, since a driver's cache goes by the options.
        name = f"include-{sha256(os.fsencode(quoted[1])).hexdigest()[:16]}"
        with suppress(FileExistsError):
            Path(name).symlink_to(quoted[1])
        folders[name] = quoted[1]
        return f"-I {name}"

    try:
        yield _QUOTED_FOLDER.sub(link, options)
    except InputError as error:
        message = str(error)
        for name, folder in folders.items():
            message = message.replace(f"./{name}", folder).replace(name, folder)
        error.args = (message,)
        raise
