"""What a check builds. Flags override the baseline."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import KERNEL_APIS, is_source
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.case.model import Case, Side
from isatool.compilers.compiler import compiles_for, target_for
from isatool.compilers.offline import for_target
from isatool.compilers.targets import find_target
from isatool.engine.toolchains import newest, toolchain_for, toolchains_for
from isatool.results.finding import SideName
from isatool.results.limits import Limits
from isatool.workflows.check.baseline import Baseline, SavedBuild, SavedKernel
from isatool.workflows.inputs import open_case
from isatool.workflows.quoting import escaped, shown, unescaped
from isatool.workflows.sources import sources_in

Key = tuple[str, str | None, str]
"""A kernel is identified by its source as the baseline names it, its entry and its target."""


@dataclass(frozen=True)
class Subject:
    name: str
    key: str
    """Its name in the baseline, which does not depend on the working directory."""
    case: Case
    side_name: SideName
    target: str
    toolchain: str
    named_toolchain: str | None
    """Only a toolchain that the user named replaces a GPU's own driver."""

    @property
    def side(self) -> Side:
        return self.case.sides[self.side_name]


@dataclass(frozen=True)
class CheckRequest:
    folder: Path
    """The folder that holds the baseline."""
    kernels: list[str]
    targets: list[str]
    toolchains: list[str]
    options: BuildOptions
    limits: Limits
    saved_toolchains: tuple[str, ...] = ()
    is_everything: bool = False
    """True if no kernels were named, so that the baseline's own list is checked."""
    has_other_targets: bool = False

    def completed_by(self, baseline: Baseline | None) -> "CheckRequest":
        if baseline is None:
            return self
        build, limits = baseline.build, baseline.limits
        return replace(
            self,
            kernels=self.kernels or [self._found(name) for name in build.kernels],
            targets=self.targets or build.targets,
            saved_toolchains=tuple(self._found(name) if "/" in name else name for name in build.toolchains),
            options=build.options(self.folder).overridden_by(self.options),
            limits=Limits(
                findings=tuple(dict.fromkeys(limits.findings + self.limits.findings)),
                schedulers=tuple(dict.fromkeys(limits.schedulers + self.limits.schedulers)),
                most=limits.most | self.limits.most,
            ),
            is_everything=not self.kernels,
            has_other_targets=bool(self.targets),
        )

    def subjects(self, pinned: Mapping[tuple[str, str], str]) -> list[Subject]:
        """`pinned` keeps a kernel on the baseline's toolchain, so that `latest` moving fails no check."""
        subjects = []
        for name in dict.fromkeys(self._names()):
            case = open_case(name, self.options)
            for side_name, side in case.sides.items():
                part = "" if is_source(Path(name)) else f" ({side_name})"
                key = self._saved(name) + part
                for target in self._targets_of(case, side):
                    named = toolchain_for(self.toolchains, side.api, target, "--toolchain")
                    named = named or toolchain_for(self.saved_toolchains, side.api, target, "toolchains")
                    own = for_target(side.toolchain, side.api, target)
                    toolchain = named or own or pinned.get((key, target)) or newest(side.api, target)
                    subjects.append(
                        Subject(escaped(name) + part, key, case, side_name, target, toolchain, named)
                    )
        used = {each.named_toolchain for each in subjects}
        for unused in (name for name in self.toolchains if subjects and name not in used):
            raise InputError(f"--toolchain {unused} compiles none of these kernels.")
        return subjects

    def covers(self, kernel: SavedKernel, sources: Collection[str]) -> bool:
        """True if this check, which found those sources, should have found that kernel of the baseline."""
        if self.has_other_targets and kernel.target not in self._targets():
            return False
        if self.options.entry and kernel.entry:
            return False
        source = Path(os.path.normpath(self.folder / unescaped(kernel.source)))
        folders = (Path(name).resolve() for name in self.kernels if Path(name).is_dir())
        in_a_folder = is_source(source) and any(map(source.is_relative_to, folders))
        return self.is_everything or in_a_folder or kernel.source in sources

    def build(self, before: Baseline | None) -> SavedBuild:
        """An update of some kernels keeps the others in the list."""
        options, old = self.options, before.build if before else SavedBuild(kernels=[])
        kernels = [self._saved(name) for name in self.kernels if self._exists(name)]
        targets = self._targets()
        if before and self.has_other_targets:
            # This refuses a baseline of a GPU's own builds, which no named target would meet again.
            saved = [find_target(each.target).name for each in before.kernel]
            targets = [*dict.fromkeys([*saved, *targets])]
        kept = [name for name in self.saved_toolchains if not self._is_replaced(name)]
        return SavedBuild(
            kernels=kernels if self.is_everything else [*dict.fromkeys([*old.kernels, *kernels])],
            targets=targets,
            toolchains=[
                f"./{self._saved(name)}" if "/" in name else name for name in [*kept, *self.toolchains]
            ],
            defines=options.defines,
            include_dirs=[*dict.fromkeys(self._saved(str(each)) for each in options.include_dirs)],
            entry=options.entry,
            spec=options.spec,
            simd=options.simd,
            robust=options.robust,
            cl_options=options.cl_options,
        )

    def _is_replaced(self, toolchain: str) -> bool:
        first = next(iter(self._targets()), None)
        places = ((api, first or target_for(api)) for api in KERNEL_APIS)
        return any(
            toolchains_for([toolchain], *place) and toolchains_for(self.toolchains, *place)
            for place in places
        )

    def _targets_of(self, case: Case, side: Side) -> list[str]:
        """A side that no named target has a compiler for is passed over, if the case has one that fits."""
        named = self._targets()
        if not any(compiles_for(target, each.api) for target in named for each in case.sides.values()):
            return named or [target_for(side.api, case.target)]
        return [target for target in named if compiles_for(target, side.api)]

    def _targets(self) -> list[str]:
        return [*dict.fromkeys(find_target(each).name for each in self.targets)]

    @cached_property
    def _folders(self) -> dict[str, tuple[list[Path], dict[Path, str]]]:
        return {name: sources_in(Path(name), self._targets()) for name in self.kernels if Path(name).is_dir()}

    def left_out(self, baseline: Path) -> dict[str, str]:
        """Returns the files in the folders that are neither kernels nor named, each with the reason."""
        used = {baseline.resolve(), *(Path(name).resolve() for name in self.kernels)}
        others = (item for _, left_out in self._folders.values() for item in left_out.items())
        return {escaped(path): why for path, why in others if path.resolve() not in used}

    def is_only_in_a_folder(self, name: str) -> bool:
        """True if the source was not named itself. `name` is a subject's."""
        listed = (path for sources, _ in self._folders.values() for path in sources)
        return unescaped(name) not in self.kernels and name in map(escaped, listed)

    def _names(self) -> Iterator[str]:
        for name in self.kernels:
            if name in self._folders:
                yield from map(str, self._folders[name][0])
            elif self._exists(name) or not self.is_everything:
                yield name

    def _exists(self, name: str) -> bool:
        return Path(name).exists() or name in bundled_cases()

    def _saved(self, name: str) -> str:
        if not Path(name).exists():
            return name
        path = Path(name)
        resolved = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        return escaped(os.path.relpath(resolved, self.folder))

    def _found(self, saved: str) -> str:
        path = Path(os.path.normpath(self.folder / unescaped(saved)))
        return saved if saved in bundled_cases() and not path.exists() else unescaped(shown(path))
