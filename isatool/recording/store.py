"""The program's buffers, each saved once by its content, up to a limit."""

import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from isatool.case.recorded_data import file_name_of
from isatool.recording.model import CannotRecord

FOLDER = "data"
# The cases and their shaders are written last, and without them the buffers are of no use.
_ROOM_FOR_CASES = 32 * 2**20
Content = bytes | bytearray | memoryview


def name_of(content: Content) -> str:
    return f"{FOLDER}/{file_name_of(content)}"


class Store:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self.limit = folder, limit
        self._sizes: dict[str, int] = {}
        self._users: Counter[str] = Counter()
        self.size = 0

    def add(self, contents: Mapping[str, Content], uses: Iterable[str]) -> None:
        """Saves all of `contents`, which are keyed by `name_of`, or none."""
        new = {name: content for name, content in contents.items() if name not in self._sizes}
        size = sum(map(len, new.values()))
        self.require_room(self.size + size)
        try:
            if size and shutil.disk_usage(self._folder).free < size + _ROOM_FOR_CASES:
                raise CannotRecord("Its buffers would fill the disk. Name another folder with --out.")
            (self._folder / FOLDER).mkdir(exist_ok=True)
            for name, content in new.items():
                (self._folder / name).write_bytes(content)
        except OSError as error:
            for name in new:
                (self._folder / name).unlink(missing_ok=True)
            raise CannotRecord(f"Its buffers could not be saved: {error.strerror}.") from None
        self._sizes |= {name: len(content) for name, content in new.items()}
        self.size += size
        self._users.update(uses)

    def remove(self, uses: Iterable[str]) -> None:
        for name in uses:
            self._users[name] -= 1
            if not self._users[name]:
                (self._folder / name).unlink(missing_ok=True)
                self.size -= self._sizes.pop(name)

    @property
    def files(self) -> list[str]:
        return [*self._sizes]

    def require_room(self, nbytes: int) -> None:
        if nbytes > self.limit:
            raise CannotRecord(
                f"Its buffers do not fit in the limit of {self.limit / 2**20:,.6g} MiB. "
                "Raise --max-size, or choose kernels with --kernel."
            )
