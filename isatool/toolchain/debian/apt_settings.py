"""The Debian mirrors and the proxies that the machine's apt uses, if it has apt."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from debian.deb822 import Deb822

_DEBIAN_SUITES = {
    "bullseye",
    "bookworm",
    "trixie",
    "forky",
    "duke",
    "sid",
    "oldstable",
    "stable",
    "testing",
    "unstable",
}
_SETTING = re.compile(r'^(\S+) "(.*)";$', re.MULTILINE)
_ONE_LINE_SOURCE = re.compile(
    r"^[ \t]*deb[ \t]+(?:\[([^\]\n]*)\][ \t]*)?(\S+)[ \t]+(\S+)([^#\n]*)", re.MULTILINE
)


def read_settings() -> dict[str, str]:
    """By lower-case name. Apt reads its own files, whose syntax nests and includes."""
    if shutil.which("apt-config") is None:
        return {}
    dump = subprocess.run(["apt-config", "dump"], capture_output=True, text=True, errors="replace").stdout
    return {name.lower(): value for name, value in _SETTING.findall(dump)}


def debian_mirrors(settings: dict[str, str]) -> list[str]:
    """Not Ubuntu's, and not a vendor's repository that borrows a Debian suite's name."""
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


def proxies(settings: dict[str, str]) -> dict[str, str]:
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
        and bool(words("URIs") and words("Suites") & _DEBIAN_SUITES)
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
