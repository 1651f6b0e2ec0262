"""Writes what was recorded: a source for each pipeline, a case for each launch, and the list of both."""

import hashlib
import re
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.base.scratch import Scratch
from isatool.case.files import included_files
from isatool.case.layout import copy_of, write_files
from isatool.case.variant import read_variant
from isatool.engine.reflection import interface_of
from isatool.recording.case_text import Table, case_text
from isatool.recording.model import CannotRecord, Pipeline
from isatool.recording.store import FOLDER, Store
from isatool.results.recording import RecordedCase, SkippedLaunch
from isatool.worker.pool import cores
from isatool.worker.process import DEFAULT_DEADLINE

_LONGEST_NAME = 100


@dataclass
class RecordingFolder:
    path: Path
    program: str
    store: Store
    cases: list[RecordedCase] = field(default_factory=list)
    skipped: list[SkippedLaunch] = field(default_factory=list)
    _written: set[str] = field(default_factory=set)
    _writing: threading.Lock = field(default_factory=threading.Lock)

    def write(self, pipelines: list[Pipeline]) -> None:
        """The pipelines come slowest first. Ctrl-C keeps those that are done, and lists the rest."""
        stems = _stems(pipelines)
        waiting = zip(pipelines, count(1), stems)
        try:
            with progress().step("Writing the cases", len(stems)) as advance, Threads(cores()) as threads:
                for source in threads.map(self._write_source, pipelines, _source_stems(pipelines, stems)):
                    self._write_cases(*next(waiting), source)
                    advance(1)
        except KeyboardInterrupt:
            for pipeline, rank, stem in waiting:
                pipeline.reasons["The saving was interrupted."] = None
                self._write_cases(pipeline, rank, stem, None)

    def discard(self) -> None:
        """Removes only what was written here, since the program may have its own files in the folder."""
        names = [Path(name) for name in (*self._written, *self.store.files, ".gitignore")]
        for name in names:
            (self.path / name).unlink(missing_ok=True)
        folders = {Path(FOLDER), *(folder for name in names for folder in name.parents[:-1])}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                (self.path / folder).rmdir()

    def _write(self, files: dict[str, bytes]) -> None:
        """A source that another thread has written may be being compiled, and is left alone."""
        with self._writing:
            new = {name: content for name, content in files.items() if name not in self._written}
            self._written.update(new)
            write_files(self.path, new)

    def _write_source(self, pipeline: Pipeline, stem: str) -> Table | None:
        """Returns the keys with which a side names it. OpenCL's is built here, to learn what it takes."""
        if not pipeline.launches:
            return None
        if pipeline.api == "vulkan":
            self._write({f"shaders/{stem}.spv": pipeline.code})
            return {"source": f"shaders/{stem}.spv"}
        try:
            return self._write_opencl(pipeline, stem)
        except IsatoolError as error:
            cause = " ".join(str(error).replace(f"{self.path}/", "").split("\n")[:2])
            pipeline.reasons[f"Its source could not be built again: {cause}"] = None
            return None

    def _write_opencl(self, pipeline: Pipeline, stem: str) -> Table:
        folders = [
            each for each in (pipeline.folder, *pipeline.options.include_dirs) if each and each.is_dir()
        ]
        options = replace(pipeline.options, include_dirs=tuple(folders))
        source, include_dirs, files = f"sources/{stem}.cl", list[str](), {f"sources/{stem}.cl": pipeline.code}
        with Scratch() as scratch:
            (original := scratch / f"{stem}.cl").write_bytes(pipeline.code)
            if included_files(original, options):
                copy = copy_of(original, options)
                files = {f"sources/{stem}/{name}": content for name, content in copy.files.items()}
                source, *include_dirs = (
                    f"sources/{stem}/{each}" for each in (copy.source, *copy.include_dirs)
                )
        self._write(files)
        options = replace(options, include_dirs=tuple(self.path.absolute() / each for each in include_dirs))
        pipeline.interface = interface_of(read_variant(self.path / source, options), DEFAULT_DEADLINE)
        return {"source": source, "include_dirs": include_dirs}

    def _write_cases(self, pipeline: Pipeline, rank: int, stem: str, source: Table | None) -> None:
        written = 0
        for launch in pipeline.launches:
            try:
                text = source and case_text(pipeline, launch, self.program, source)
            except CannotRecord as reason:
                text, pipeline.reasons[str(reason)] = None, None
            if not text:
                self.store.remove(launch.files)
                continue
            written += 1
            name = f"{stem}.toml" if written == 1 else f"{stem}.{written}.toml"
            self._write({name: text.encode(errors="replace")})
            self.cases.append(
                RecordedCase(
                    path=name,
                    name=pipeline.name,
                    pipeline=rank,
                    api=pipeline.api,
                    dispatches=pipeline.dispatches,
                    seconds=pipeline.seconds,
                    device=pipeline.device.name,
                    on_cpu=pipeline.device.is_cpu,
                    generated=launch.is_generated,
                )
            )
        unexplained = [] if written else ["None of its launches had any work, or was seen to finish."]
        self.skipped += [
            SkippedLaunch(
                name=pipeline.name,
                pipeline=rank,
                reason=reason,
                api=pipeline.api,
                dispatches=pipeline.dispatches,
                seconds=pipeline.seconds,
            )
            for reason in pipeline.reasons or unexplained
        ]


def _source_stems(pipelines: list[Pipeline], stems: list[str]) -> list[str]:
    """The kernels of one OpenCL program share its source, so that one build can serve them all."""

    def name_of_program(pipeline: Pipeline) -> str:
        options = replace(pipeline.options, entry=None)
        digest = hashlib.sha256(pipeline.code + repr((options, pipeline.folder)).encode(errors="replace"))
        return f"program-{digest.hexdigest()[:12]}"

    names = [name_of_program(each) if each.api == "opencl" else None for each in pipelines]
    uses = Counter(names)
    return [name if name and uses[name] > 1 else stem for name, stem in zip(names, stems, strict=True)]


def _stems(pipelines: list[Pipeline]) -> list[str]:
    """A name is the program's text, so it is made safe for a file.

    Pipelines that share one are numbered in the program's order, since their times change from run to run.
    """
    taken: Counter[str] = Counter()
    stems = {}
    for pipeline in sorted(pipelines, key=lambda each: each.number):
        stem = re.sub(r"\W+", "_", pipeline.name, flags=re.ASCII)[:_LONGEST_NAME].strip("_") or "kernel"
        taken[stem.lower()] += 1
        stems[pipeline.number] = stem if taken[stem.lower()] == 1 else f"{stem}-{taken[stem.lower()]}"
    return [stems[each.number] for each in pipelines]
