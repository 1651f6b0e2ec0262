"""The Debian mirrors and proxies: from ISATOOL_MIRROR, else from apt's settings, else Debian's CDN."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from debian.deb822 import Deb822

from isatool.base.errors import InputError
from isatool.toolchain.debian.download import redacted

DEFAULT_MIRROR = "https://deb.debian.org/debian"
RETIRED_SUITES = "https://archive.debian.org/debian"

_DEBIAN_SUITES = {"bullseye", "bookworm", "trixie", "forky", "duke", "sid"}
_SUITE_ALIASES = {"oldstable", "stable", "testing", "unstable"}
_SETTING = re.compile(r'^(\S+) "(.*)";$', re.MULTILINE)
_ONE_LINE_SOURCE = re.compile(
    r"^[ \t]*deb[ \t]+(?:\[([^\]\n]*)\][ \t]*)?(\S+)[ \t]+(\S+)([^#\n]*)", re.MULTILINE
)


@dataclass(frozen=True)
class Mirrors:
    urls: list[str]
    """They are tried in order, for each suite."""
    origin: str
    """The setting that named them."""
    retired: str | None = None
    """This mirror is asked only for a suite that a mirror says it does not have."""
    proxies: dict[str, str] = field(default_factory=dict)
    bypass_caches: bool = False

    def advice(self, is_missing: bool) -> str:
        """What to do when no mirror gave a suite. `is_missing` is true if one answered that it lacks it."""
        if is_missing and RETIRED_SUITES not in (*self.urls, self.retired):
            return (
                "Only the mirrors in ISATOOL_MIRROR are asked. For a release that Debian has retired, "
                f"add {RETIRED_SUITES} or a mirror of it, after a space."
            )
        return (
            "Check the network and https_proxy, or set ISATOOL_MIRROR to a Debian mirror that you can reach."
        )

    def retries(self) -> list["Mirrors"]:
        """What to try after a download fails: the same mirror past any proxy's cache, then each other."""
        return [replace(self, urls=self.urls[first:], bypass_caches=True) for first in range(len(self.urls))]


def configured_mirrors() -> Mirrors:
    if own := os.environ.get("ISATOOL_MIRROR", "").split():
        for url in own:
            if not url.lower().startswith(("http://", "https://")):
                raise InputError(
                    f"ISATOOL_MIRROR holds {redacted(url)!r}. Give an address like {DEFAULT_MIRROR}."
                )
        return Mirrors([url.rstrip("/") for url in own], "ISATOOL_MIRROR")
    settings = _apt_settings()
    if from_apt := _apt_mirrors(settings):
        urls = list(dict.fromkeys([*from_apt, DEFAULT_MIRROR]))
        return Mirrors(urls, "apt's settings", RETIRED_SUITES, apt_proxies(settings))
    return Mirrors([DEFAULT_MIRROR], "the default", RETIRED_SUITES)


def _apt_settings() -> dict[str, str]:
    """Apt's settings by lower-case name. Apt itself reads them, since their syntax nests and includes."""
    if shutil.which("apt-config") is None:
        return {}
    dump = subprocess.run(["apt-config", "dump"], capture_output=True, text=True, errors="replace").stdout
    return {name.lower(): value for name, value in _SETTING.findall(dump)}


def _apt_mirrors(settings: dict[str, str]) -> list[str]:
    """Leaves out Ubuntu's mirrors, and a vendor's repository that borrows a Debian suite's name."""
    if "dir::etc" not in settings:
        return []
    folder = Path(settings["dir"], settings["dir::etc"])
    parts = folder / settings["dir::etc::sourceparts"]
    files = [
        folder / settings["dir::etc::sourcelist"],
        *sorted([*parts.glob("*.list"), *parts.glob("*.sources")]),
    ]
    uris = (source["URIs"].split() for file in files for source in _sources(file) if _is_debians(source))
    return list(dict.fromkeys(url.rstrip("/") for each in uris for uri in each for url in _addresses(uri)))


def apt_proxies(settings: dict[str, str]) -> dict[str, str]:
    """Keyed as `requests` takes them, by scheme or by scheme and host. An empty value means none."""
    found = {}
    for name, value in settings.items():
        if value and (match := re.fullmatch(r"acquire::(https?)::proxy(?:::(.+))?", name)):
            key = f"{match[1]}://{match[2]}" if match[2] else match[1]
            found[key] = "" if value.upper() == "DIRECT" else value
    # Apt's https takes the settings of http, unless it has its own.
    return {key.replace("http", "https", 1): url for key, url in found.items() if "https" not in key} | found


def _sources(file: Path) -> Iterator[Deb822]:
    text = _read(file)
    if file.suffix == ".sources":
        yield from Deb822.iter_paragraphs(text.splitlines(), use_apt_pkg=False)
        return
    for options, uri, suite, components in _ONE_LINE_SOURCE.findall(text):
        key = re.search(r"signed-by=(\S+)", options)
        fields = {"Types": "deb", "URIs": uri, "Suites": suite, "Components": components}
        yield Deb822({**fields, "Signed-By": key[1] if key else ""})


def _is_debians(source: Deb822) -> bool:
    def words(field: str) -> set[str]:
        return set(source.get(field, "").lower().split())

    key = source.get("Signed-By")
    return (
        "deb" in words("Types")
        and "main" in words("Components")
        and not words("Enabled") & {"no", "false"}
        and bool(words("URIs") and words("Suites") & (_DEBIAN_SUITES | _SUITE_ALIASES))
        and ("debian-archive" in key if key else "debian" in source["URIs"])
    )


def _addresses(uri: str) -> list[str]:
    """Debian's cloud images name a file that lists the mirrors."""
    listed = _read(Path(unquote(urlsplit(uri).path))).split() if uri.startswith("mirror+file:") else [uri]
    return [url for url in listed if url.startswith(("http://", "https://"))]


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
