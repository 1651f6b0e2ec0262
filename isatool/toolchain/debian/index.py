"""A suite's list of packages, and the dependencies between them."""

import fnmatch
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from debian.deb822 import Deb822, PkgRelation
from debian.debian_support import Version as DebianVersion

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain.versions import Version, numbers, upstream

_SATISFYING_SIGNS = {"<<": (-1,), "<=": (-1, 0), "=": (0,), ">=": (0, 1), ">>": (1,)}


class BrokenDependency(EnvironmentFailure):
    """A suite lacks a package that another needs. This happens in sid, for some days at a time."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    url: str
    size: int
    sha256: str
    depends: str
    provides: str

    @property
    def folder_name(self) -> str:
        return f"{self.name}_{upstream(self.version)}_{self.sha256[:12]}"

    @property
    def needs_glibc(self) -> Version:
        bounds = (
            each["version"]
            for either in _relations(self.depends)
            for each in either
            if each["name"] == "libc6"
        )
        return max((numbers(bound[1])[:2] for bound in bounds if bound and ">" in bound[0]), default=())


class Index:
    """One `Packages` file. Of its 70,000 entries only the few that are asked for are parsed."""

    def __init__(self, text: bytes, mirror: str) -> None:
        self._mirror = mirror
        self._entries: dict[str, list[bytes]] = {}
        for entry in text.split(b"\n\n"):
            name = entry[len("Package: ") : entry.find(b"\n")].decode(errors="replace")
            self._entries.setdefault(name, []).append(entry)

    def matching(self, pattern: str) -> list[Package]:
        """The packages whose names match, newest first."""
        names = [pattern] if pattern in self._entries else fnmatch.filter(self._entries, pattern)
        packages = [self._parse(entry) for name in names for entry in self._entries[name]]
        return sorted(packages, key=lambda package: DebianVersion(package.version), reverse=True)

    def providing(self, name: str) -> list[Package]:
        """The packages that provide a virtual package, sorted by name."""
        provides = re.compile(rb"^Provides:.*[ ,]%b(?:[ ,]|$)" % re.escape(name.encode()), re.MULTILINE)
        entries = (entry for _, each in sorted(self._entries.items()) for entry in each)
        return [self._parse(entry) for entry in entries if provides.search(entry)]

    def _parse(self, entry: bytes) -> Package:
        fields = Deb822(entry)
        return Package(
            fields["Package"],
            fields["Version"],
            f"{self._mirror}/{fields['Filename']}",
            int(fields["Size"]),
            fields["SHA256"],
            ", ".join(fields[name] for name in ("Pre-Depends", "Depends") if fields.get(name)),
            fields.get("Provides", ""),
        )


@dataclass(frozen=True)
class Suite:
    name: str
    indexes: list[Index]
    """A suite of backports comes after the release that it adds to."""

    def newest(self, pattern: str) -> Package | None:
        return next(iter(self.indexes[-1].matching(pattern)), None)

    def closure(self, roots: list[Package], follow: Callable[[str], bool]) -> list[Package]:
        """The roots, then what they depend on, as far as `follow` accepts the names."""
        chosen = list(roots)
        for package in chosen:
            for alternatives in _relations(package.depends):
                if follow(alternatives[0]["name"]) and not _any_chosen(alternatives, chosen):
                    chosen.append(self._satisfy(alternatives, package))
        return chosen

    def _satisfy(self, alternatives: "list[PkgRelation.ParsedRelation]", needed_by: Package) -> Package:
        # Looking for a provider reads the whole list, so real packages come first.
        for find in (Index.matching, Index.providing):
            for relation, index in product(alternatives, self.indexes):
                for package in find(index, relation["name"]):
                    if _satisfies(package, relation):
                        return package
        raise BrokenDependency(
            f"{needed_by.name} needs {PkgRelation.str([alternatives])}, which Debian {self.name} does not "
            "have at present. Try again in a few days, or use another version."
        )


def _relations(field: str) -> "list[list[PkgRelation.ParsedRelation]]":
    return PkgRelation.parse_relations(field) if field else []


def _any_chosen(alternatives: "list[PkgRelation.ParsedRelation]", chosen: list[Package]) -> bool:
    names = {relation["name"] for relation in alternatives}
    provided = (either[0]["name"] for package in chosen for either in _relations(package.provides))
    return any(package.name in names for package in chosen) or not names.isdisjoint(provided)


def _satisfies(package: Package, relation: "PkgRelation.ParsedRelation") -> bool:
    if relation["version"] is None:
        return True
    operator, bound = relation["version"]
    # A virtual package has only the version that its provider states for it.
    provided = (each for either in _relations(package.provides) for each in either)
    versions = [
        each["version"][1] for each in provided if each["name"] == relation["name"] and each["version"]
    ]
    versions += [package.version] if package.name == relation["name"] else []
    want = DebianVersion(bound)
    return any(
        (have > want) - (have < want) in _SATISFYING_SIGNS[operator] for have in map(DebianVersion, versions)
    )
