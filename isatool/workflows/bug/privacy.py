"""Takes the names of the user, the host and their folders out of text, and leaves code as it is."""

import os
import pwd
import re
import socket
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

S = TypeVar("S", bound=msgspec.Struct)

USER, HOST, PATH = "USER", "HOST", "PATH"

# Default accounts and hosts identify nobody, and are ordinary words in a comment: a square root.
_COMMON = re.compile(
    "admin|build|builder|desktop|dev|docker|gpu|guest|home|host|laptop|linux|local|localhost|nobody|node"
    "|root|runner|server|test|user|work|workstation"
)
_SHORTEST_NAME = 3
_WORD = re.compile(r"[^\W_]+")
_PART = r"""[^\s/\\"'`:;,()<>*\[\]]+"""
# A folder's name may hold spaces. Where the path ends cannot then be told, so a file's name may not.
_FOLDER = rf"{_PART}(?: (?!-){_PART}){{0,3}}"
_FLAGS = ("-I", "-L", "-B", "-isystem", "-iquote", "-idirafter", "-include", "file://", r"\n", r"\t")
_START = r"(?:(?<![\w./*)\]\\-])|{})".format("|".join(f"(?<={re.escape(flag)})" for flag in _FLAGS))
# In `"x:\n"` the backslash starts an escape, and no folder.
_DRIVE = r"[A-Za-z]:(?!\\(?:0|[nt](?![a-z])))[/\\]+"
_ROOTS = rf"/{_FOLDER}/+|{_DRIVE}|\\\\+{_PART}\\+(?={_PART}\\)|(?:~|\$HOME)/+"
# The look ahead spares most characters of a long listing the looks behind.
_PATH = re.compile(
    rf"(?=[/\\~$]|.:){_START}(?:{_ROOTS})(?:{_FOLDER}[/\\]+)*(?:(?P<last>{_FOLDER}(?=\\?\")|{_PART}))?"
)
_FILE_NAME = re.compile(r"\w\.(?:cl|comp|glsl|hlsl|slang|spv|[ch](?:pp|u)?|inc|inl|ll|asm|npy|so|py|toml)\b")
_IN_A_STRING = re.compile(r"(?P<kept>%[-#+.\d]*[hlv\d]*[a-zA-Z%]|\\[nt]|\\$)|\\.|(?P<letter>.)")
# A backslash at a line's end joins the next line to a comment.
_BEFORE_LINE_END = re.compile(r"(?<![^\r\n])[^\r\n]*[^\r\n\\]")
_COMMENT_OR_STRING = re.compile(
    r"//(?P<line>(?:\\\r?\n|[^\r\n])*+)|/\*(?P<block>.*?)(?:\*/|\Z)"
    r'|^[ \t]*#[ \t]*(?:line[ \t]*)?\d+[ \t]+"(?P<file>[^"\n]*)"'
    r"|^[ \t]*#[ \t]*(?:error|warning)\b(?P<message>(?:[^\r\n/]|/(?![*/]))*+)"
    r"|(?:^[ \t]*#[ \t]*(?:include[ \t]*<|define[ \t]+\w+[ \t]+))(?P<bare>/(?![*/])(?:[^\s\"'>/]|/(?![*/]))+)"
    r'|"(?P<string>(?:\\.|[^"\\\n])*+)"?'
    r"|'\\?.'",
    re.DOTALL | re.MULTILINE,
)
# Marks of source lines quote the source, and so does IGC's vISA with -g.
_QUOTED_SOURCE = re.compile(r"(?:(?<=// Line )|(?<=; Line ))\d+\b.*")


def local_names() -> dict[str, str]:
    """Maps the names of this machine's user and host to their placeholders."""
    users = [os.environ.get(variable, "") for variable in ("USER", "LOGNAME", "SUDO_USER")]
    with suppress(KeyError):
        account = pwd.getpwuid(os.getuid())
        users += [account.pw_name, account.pw_gecos.partition(",")[0]]
    users += [Path(home).name for home in _homes()]
    hosts = [socket.gethostname(), os.environ.get("HOSTNAME", "")]
    hosts += [host.partition(".")[0] for host in hosts]
    return {
        name: placeholder for placeholder, names in ((HOST, hosts), (USER, users)) for name in names if name
    }


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def code_of(source: str) -> str:
    """Returns a C-like source without its comments and strings."""
    return _COMMENT_OR_STRING.sub(" ", source)


class Scrubber:
    def __init__(self, names: Mapping[str, str], vocabulary: Iterable[str]) -> None:
        """A name that is also in `vocabulary`, such as a user `mad`, goes only from paths and addresses."""
        self._placeholders = {name.lower(): placeholder for name, placeholder in names.items()}
        identifying = [
            name
            for name in self._placeholders.keys() - set(vocabulary)
            if len(name) >= _SHORTEST_NAME and not _COMMON.fullmatch(name)
        ]
        self._name = re.compile(rf"(?<![^\W_])(?:{_any_of(identifying)})(?![^\W_])", re.IGNORECASE)
        self._address = re.compile(rf"(?<![\w.-])(?:{_any_of(names)})@[A-Za-z][\w.-]*", re.IGNORECASE)
        homes = _any_of(home for home in _homes() if home.count("/") == 1)
        self._short_home = re.compile(rf"(?={homes}){_START}(?:{homes})(?![\w/-])")

    def prose(self, text: str) -> str:
        """Scrubs a message, a version or a description."""
        return self._without_names(self.paths(text))

    def paths(self, text: str) -> str:
        """Reduces each absolute path to its file name. A folder's name may be a client's or a user's."""
        return self._short_home.sub(
            PATH, _PATH.sub(lambda path: _file_name(path) or PATH + _full_stop(path), text)
        )

    def compiler_output(self, text: str) -> str:
        """A listing or IR keeps its lines, and every word of its instructions."""
        return _QUOTED_SOURCE.sub(lambda quote: self.prose(quote[0]), self.paths(text))

    def source(self, text: str) -> str:
        """Changes only comments, messages, the file names of `#line`, and paths in strings and macros."""

        def scrubbed(found: re.Match[str]) -> str:
            if (part := found.lastgroup) is None:
                return found[0]
            if part in ("string", "bare"):
                inner = _PATH.sub(_blanked, found[part])
            elif part == "file":
                inner = self._without_names(re.split(r"[/\\]", found[part])[-1])
            else:
                inner = _BEFORE_LINE_END.sub(lambda line: self.prose(line[0]), found[part])
            return text[found.start() : found.start(part)] + inner + text[found.end(part) : found.end()]

        return _COMMENT_OR_STRING.sub(scrubbed, text)

    def define(self, value: str) -> str:
        head = "#define X "
        return self.source(head + value).removeprefix(head)

    def options(self, text: str) -> str:
        """Blanks the paths in compiler options. Lengths are kept, since options may hold defines."""
        return _PATH.sub(_blanked, text)

    def names_in(self, text: str) -> set[str]:
        return {name.lower() for name in self._name.findall(text)}

    def _without_names(self, text: str) -> str:
        text = self._address.sub(f"{USER}@{HOST}", text)
        return self._name.sub(lambda name: self._placeholders.get(name[0].lower(), USER), text)


def scrub_strings(value: S, scrub: Callable[[str], str]) -> S:
    """Scrubs each string of a result, so that a field which is added later cannot carry a name out."""

    def scrubbed(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: scrubbed(each) for key, each in part.items()}
        if isinstance(part, list | tuple):
            return [scrubbed(each) for each in part]
        return scrub(part) if isinstance(part, str) else part

    return msgspec.convert(scrubbed(msgspec.to_builtins(value)), type(value))


def strings_of(source: str) -> list[str]:
    """Returns the parts that the compiler sees among those that `Scrubber.source` may change."""
    return [each["string"] or each["bare"] or "" for each in _COMMENT_OR_STRING.finditer(source)]


def _file_name(path: re.Match[str]) -> str:
    last = path["last"] or ""
    return last if _FILE_NAME.search(last) else ""


def _full_stop(path: re.Match[str]) -> str:
    return "." * path[0].endswith(".")


def _blanked(path: re.Match[str]) -> str:
    """Keeps a string's length and `printf` conversions, so code changes only if it reads the letters."""

    def blank(part: re.Match[str]) -> str:
        return part["kept"] or "_" * len((part["letter"] or "_").encode(errors="replace"))

    name = _file_name(path)
    return _IN_A_STRING.sub(blank, path[0].removesuffix(name)) + name


def _homes() -> set[str]:
    homes = {os.environ.get("HOME", "")}
    with suppress(KeyError):
        homes.add(pwd.getpwuid(os.getuid()).pw_dir)
    homes |= {os.path.realpath(home) for home in homes if home}
    return {home.rstrip("/") for home in homes} - {""}


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
