"""Takes the names of the user, the host and their folders out of text, and leaves code as it is."""

import os
import pwd
import re
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

USER, HOST = "USER", "HOST"

# Default accounts and hosts identify nobody, and are ordinary words in a comment: a square root.
_COMMON = re.compile(
    "admin|build|builder|desktop|dev|docker|gpu|guest|home|host|laptop|linux|local|localhost|nobody|node"
    "|root|runner|server|test|user|work|workstation"
)
_SHORTEST_NAME = 3
_WORD = re.compile(r"[^\W_]+")
_PART = r"""[^\s/\\"'`:;,()<>*]+"""
# A folder's name may hold spaces. Where the path ends cannot then be told, so a file's name may not.
_FOLDER = rf"{_PART}(?: {_PART}){{0,3}}"
_START = r"(?:(?<![\w./*)\]\\-])|(?<=-I)|(?<=file://))"
_DRIVE = r"[A-Za-z]:[/\\]+"
# The look ahead spares most characters of a long listing the three looks behind.
_PATH_START = rf"(?=/|.:){_START}"
_FOLDERS = re.compile(rf"{_PATH_START}(?:/{_FOLDER}/+|{_DRIVE})(?:{_FOLDER}[/\\]+)*")
_HOMES = rf"(?:/{_PART}){{0,3}}?/(?:home|Users)/|{_DRIVE}Users[/\\]+"
_HOME = re.compile(rf"{_PATH_START}(?:{_HOMES})(?:{_FOLDER}(?=[/\\])|{_PART})")
_COMMENT_OR_STRING = re.compile(
    r"//(?P<line>(?:\\\r?\n|[^\r\n])*+)|/\*(?P<block>.*?)(?:\*/|\Z)"
    r'|^[ \t]*#[ \t]*(?:line[ \t]*)?\d+[ \t]+"(?P<file>[^"\n]*)"'
    r'|"(?P<string>(?:\\.|[^"\\\n])*+)"?'
    r"|'\\?.'",
    re.DOTALL | re.MULTILINE,
)
# With -g, IGC quotes the source in its listing and its vISA.
_QUOTED_SOURCE = re.compile(r"(?<=// Line )\d+: .*")


def local_names() -> dict[str, str]:
    """What this machine's user and host are called, each with the word that takes its place."""
    users = [os.environ.get(variable, "") for variable in ("USER", "LOGNAME", "SUDO_USER")]
    with suppress(KeyError):
        account = pwd.getpwuid(os.getuid())
        users += [account.pw_name, account.pw_gecos.partition(",")[0]]
    users += [Path(home).name for home in _homes()]
    hosts = [socket.gethostname(), os.environ.get("HOSTNAME", "")]
    hosts += [host.partition(".")[0] for host in hosts]
    return {name: stand_in for stand_in, names in ((HOST, hosts), (USER, users)) for name in names if name}


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def code_of(source: str) -> str:
    """A C or GLSL source without its comments and strings."""
    return _COMMENT_OR_STRING.sub(" ", source)


class Scrubber:
    def __init__(self, names: Mapping[str, str], vocabulary: Iterable[str]) -> None:
        """A name that is also in `vocabulary`, such as a user `mad`, goes only from paths and addresses."""
        self._stand_ins = {name.lower(): stand_in for name, stand_in in names.items()}
        telling = [
            name
            for name in self._stand_ins.keys() - set(vocabulary)
            if len(name) >= _SHORTEST_NAME and not _COMMON.fullmatch(name)
        ]
        self._name = re.compile(rf"(?<![^\W_])(?:{_any_of(telling)})(?![^\W_])", re.IGNORECASE)
        self._address = re.compile(rf"(?<![\w.-])(?:{_any_of(names)})@[A-Za-z][\w.-]*", re.IGNORECASE)
        homes = _any_of(_homes())
        self._home = re.compile(rf"(?={homes}){_START}(?:{homes})(?![\w-])")

    def prose(self, text: str) -> str:
        """For a message, a version or a description."""
        return self._without_names(self.paths(text))

    def paths(self, text: str) -> str:
        """Cuts each full path down to its last part."""
        return _FOLDERS.sub("", self._without_homes(text, f"/home/{USER}"))

    def compiler_output(self, text: str) -> str:
        """A listing or IR keeps its lines, and every word of its instructions."""
        return _QUOTED_SOURCE.sub(lambda quote: self.prose(quote[0]), self.paths(text))

    def source(self, text: str) -> str:
        """Changes only comments, the file names of `#line`, and home folders in strings."""

        def scrubbed(found: re.Match[str]) -> str:
            if (part := found.lastgroup) is None:
                return found[0]
            inner = self._without_homes(found[part], "~")
            if part == "file":
                inner = re.split(r"[/\\]", inner)[-1]
            if part != "string":
                inner = self._without_names(inner)
            return text[found.start() : found.start(part)] + inner + text[found.end(part) : found.end()]

        return _COMMENT_OR_STRING.sub(scrubbed, text)

    def names_in(self, text: str) -> set[str]:
        return {name.lower() for name in self._name.findall(text)}

    def _without_homes(self, text: str, stand_in: str) -> str:
        return _HOME.sub(stand_in, self._home.sub(stand_in, text))

    def _without_names(self, text: str) -> str:
        text = self._address.sub(f"{USER}@{HOST}", text)
        return self._name.sub(lambda name: self._stand_ins.get(name[0].lower(), USER), text)


def _homes() -> set[str]:
    homes = {os.environ.get("HOME", "")}
    with suppress(KeyError):
        homes.add(pwd.getpwuid(os.getuid()).pw_dir)
    homes |= {os.path.realpath(home) for home in homes if home}
    return {home.rstrip("/") for home in homes} - {""}


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
