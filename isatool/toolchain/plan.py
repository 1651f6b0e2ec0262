"""Which packages a request needs, from which suite."""

import hashlib
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from isatool.base.errors import EnvironmentFailure
from isatool.base.progress import progress
from isatool.toolchain.catalogue import Source
from isatool.toolchain.debian.archive import Archive, SuiteNotMirrored
from isatool.toolchain.debian.index import BrokenDependency, Package, Suite
from isatool.toolchain.request import Request
from isatool.toolchain.versions import Version, numbers, series, upstream

# Only libraries are followed: Debian also depends on programs and data that a worker never touches.
_LIBRARY_PACKAGES = ("lib*", "zlib*")
_NOT_LIBRARIES = ("*-common", "*-data", "*-dev", "libc-gconv-*")
# These decide what code comes out, so the host's copy never stands in for them.
_PART_OF_A_COMPILER = ("*llvm*", "*clang*", "libig*", "libbinutils", "libctf*")
_SONAME_STRING = re.compile(rb"\0(lib[\w+.-]{1,60}\.so\.[0-9.]+)(?=\0)")


@dataclass(frozen=True)
class Plan:
    request: Request
    suite: str
    own: list[Package]
    support: list[Package]
    suite_glibc: Version

    @property
    def version(self) -> str:
        return upstream(self.own[0].version)

    @property
    def name(self) -> str:
        component = self.request.component
        return f"{component.name}-{self.version}" if component.versioned else component.name

    @property
    def packages(self) -> list[Package]:
        return self.own + self.support

    @property
    def prefix_name(self) -> str:
        digest = hashlib.sha256("".join(package.sha256 for package in self.packages).encode())
        return f"{self.name}_{digest.hexdigest()[:16]}"


def make_plan(request: Request, archive: Archive, installed_versions: list[str]) -> Plan:
    offered = [source.series for source in request.component.sources if source.series]
    obstacles: list[EnvironmentFailure] = []
    for source in request.sources():
        try:
            suite = archive.suite(source.suite)
            roots = [package for pattern in source.packages if (package := suite.newest(pattern))]
            if len(roots) < len(source.packages):
                continue
            if request.accepts(upstream(roots[0].version)):
                return _plan_from(request, source, suite, roots)
            offered.append(upstream(roots[0].version))
        except BrokenDependency as obstacle:
            progress().say(str(obstacle))
            obstacles.append(obstacle)
        except SuiteNotMirrored as obstacle:
            obstacles.append(obstacle)
    if len(obstacles) == len(request.sources()):
        raise obstacles[0]
    raise EnvironmentFailure(_unavailable_message(request, offered + installed_versions))


def links_a_skipped_library(plan: Plan, packages: Path) -> bool:
    """True if the main file links a library that the catalogue leaves out, as a new release may."""
    component = plan.request.component
    for file in (packages / plan.own[0].folder_name).glob(component.main_file):
        sonames = _SONAME_STRING.findall(file.read_bytes()) if component.never_loaded else []
        if any(_matches(soname.decode().lower(), component.never_loaded) for soname in sonames):
            return True
    return False


def _plan_from(request: Request, source: Source, suite: Suite, roots: list[Package]) -> Plan:
    skipped = _NOT_LIBRARIES + request.component.never_loaded
    packages = suite.closure(
        roots, lambda name: _matches(name, _LIBRARY_PACKAGES) and not _matches(name, skipped)
    )
    own = [each for each in packages if each in roots or _matches(each.name, _PART_OF_A_COMPILER)]
    libc = next(each for each in packages if each.name == "libc6")
    support = [each for each in packages if each not in own]
    return Plan(request, source.suite, own, support, numbers(libc.version)[:2])


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _unavailable_message(request: Request, versions: list[str]) -> str:
    family = request.component.name
    missing = f"{request.name} is not installed, and the Debian mirror does not have it."
    versions = [version for version in versions if request.version != version]
    if not versions:
        return f"{missing} Update isatool, or give the path of your own build."
    wanted = _version_scale(request.version or "") or max(map(_version_scale, versions))
    nearest = min(versions, key=lambda version: (abs(_version_scale(version) - wanted), -len(version)))
    names = ", ".join(f"{family}-{each}" for each in sorted(set(map(series, versions)), key=numbers))
    return f"{missing} The nearest is {family}-{nearest}. To be had: {names}, or the path of your own build."


def _version_scale(version: str) -> float:
    """The version as one number: a major step is ten minor ones, and point releases only break ties."""
    return sum(number * weight for number, weight in zip(numbers(version), (10, 1, 1e-6), strict=False))
