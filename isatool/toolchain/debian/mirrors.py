"""Where packages come from: our own setting, else the machine's apt settings, else Debian's CDN."""

import os
from dataclasses import dataclass, field

from isatool.results.errors import InputError
from isatool.toolchain.debian.download import shown

DEFAULT_MIRROR = "https://deb.debian.org/debian"
RETIRED_SUITES = "https://archive.debian.org/debian"


@dataclass(frozen=True)
class Mirrors:
    urls: list[str]
    """Tried in order, for each suite."""
    retired: str | None = None
    """Asked only for a suite that a mirror says it does not have."""
    proxies: dict[str, str] = field(default_factory=dict)


def configured_mirrors() -> Mirrors:
    if own := os.environ.get("ISATOOL_MIRROR", "").split():
        for url in own:
            if not url.lower().startswith(("http://", "https://")):
                raise InputError(
                    f"ISATOOL_MIRROR holds {shown(url)!r}. Give an address like {DEFAULT_MIRROR}."
                )
        return Mirrors([url.rstrip("/") for url in own])
    return Mirrors([DEFAULT_MIRROR], RETIRED_SUITES)
