"""Where downloads are kept, and the lock that lets one process at a time change them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from isatool.base.errors import EnvironmentFailure
from isatool.base.interruption import stop_if_interrupted
from isatool.base.progress import progress
from isatool.base.whole_file import NO_ROOM
from isatool.toolchain.environment import RESERVED_IN_PATHS

_ELSEWHERE = "set ISATOOL_CACHE to another folder"


def cache_root() -> Path:
    """The folder for all that isatool can make again. It may not exist yet."""
    setting = os.environ.get("ISATOOL_CACHE")
    return Path(setting).expanduser().absolute() if setting else user_cache_path("isatool")


@dataclass(frozen=True)
class ToolchainCache:
    """The folder of downloads. Its links are relative, so it can be copied to a machine with no network."""

    folder: Path

    @classmethod
    def locate(cls) -> "ToolchainCache":
        root = cache_root()
        if RESERVED_IN_PATHS & set(str(root)):
            raise EnvironmentFailure(
                f"Libraries cannot be loaded from {root}, because the dynamic linker gives ':', ';' and '$' "
                f"a meaning in paths: {_ELSEWHERE}."
            )
        return cls(root / "toolchains")

    @property
    def packages(self) -> Path:
        """Each Debian package unpacked once, whatever number of components use it."""
        return self.folder / "packages"

    @property
    def prefixes(self) -> Path:
        """For each component, a tree of links into its own packages."""
        return self.folder / "prefixes"

    @property
    def records(self) -> Path:
        """A component is installed from the moment that its record appears here."""
        return self.folder / "installed"

    @property
    def indexes(self) -> Path:
        return self.folder / "indexes"

    @property
    def manifests(self) -> Path:
        """Vulkan manifests for the user's own builds."""
        return self.folder / "manifests"

    @property
    def staging(self) -> Path:
        """Work in progress, which reaches the other folders only by a rename."""
        return self.folder / "staging"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Locks out other threads and processes. An OSError in the block becomes an EnvironmentFailure."""
        from filelock import FileLock, Timeout

        try:
            for folder in (self.packages, self.prefixes, self.records, self.indexes, self.manifests):
                folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / "lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
                progress().say("Waiting for another install to finish.")
            while not lock.is_locked:
                stop_if_interrupted()
                with suppress(Timeout):
                    lock.acquire(timeout=0.2)
            try:
                shutil.rmtree(self.staging, ignore_errors=True)
                self.staging.mkdir()
                yield
            finally:
                shutil.rmtree(self.staging, ignore_errors=True)
                lock.release()
        except OSError as error:
            fix = "Free some space" if error.errno in NO_ROOM else "Make it writable"
            raise EnvironmentFailure(
                f"Cannot write to the cache {self.folder}: {error.strerror or error}. {fix}, or {_ELSEWHERE}."
            ) from error

    def write(self, path: Path, contents: bytes) -> None:
        """Replaces a file in one step."""
        staged = self.staging / path.name
        staged.write_bytes(contents)
        staged.replace(path)

    def publish(self, staged: Path, destination: Path) -> None:
        """Moves a finished folder into place, over a damaged one if need be."""
        self.discard(destination)
        staged.rename(destination)

    def discard(self, path: Path) -> None:
        """Moves a folder to staging in one step. It is deleted when the lock is released."""
        if os.path.lexists(path):
            path.rename(self.staging / os.urandom(8).hex())
