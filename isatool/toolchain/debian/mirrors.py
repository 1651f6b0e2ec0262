"""Where packages come from: our own setting, else the machine's apt settings, else Debian's CDN."""

import os
from dataclasses import dataclass, field, replace

from isatool.base.errors import InputError
from isatool.toolchain.debian import apt_settings
from isatool.toolchain.debian.download import shown

DEFAULT_MIRROR = "https://deb.debian.org/debian"
RETIRED_SUITES = "https://archive.debian.org/debian"


@dataclass(frozen=True)
class Mirrors:
    urls: list[str]
    """Tried in order, for each suite."""
    origin: str
    """The setting that named them."""
    retired: str | None = None
    """Asked only for a suite that a mirror says it does not have."""
    proxies: dict[str, str] = field(default_factory=dict)
    bypass_caches: bool = False

    def advice(self, is_missing: bool) -> str:
        """For when none gave a suite. `is_missing` is true if one said that it does not have it."""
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
                    f"ISATOOL_MIRROR holds {shown(url)!r}. Give an address like {DEFAULT_MIRROR}."
                )
        return Mirrors([url.rstrip("/") for url in own], "ISATOOL_MIRROR")
    settings = apt_settings.read_settings()
    if from_apt := apt_settings.debian_mirrors(settings):
        urls = list(dict.fromkeys([*from_apt, DEFAULT_MIRROR]))
        return Mirrors(urls, "apt's settings", RETIRED_SUITES, apt_settings.proxies(settings))
    return Mirrors([DEFAULT_MIRROR], "the default", RETIRED_SUITES)
