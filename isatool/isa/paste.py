"""Undoes what terminals, loggers, mail and bug trackers do to a listing. Line numbers are kept."""

import html
import re

from isatool.isa.patterns import pattern

_COLOUR = pattern(r"\x1b\[[\d;]{0,40}[mK]")
_INVISIBLE = "\ufeff\u200b\u2060"
_HAS_MARKUP = pattern("<(?:/|br)")
_MARKUP = pattern(r"</?(?:span|div|pre|code|br|p)\b[^<>\n]{0,200}>")
_ENTITY = pattern(r"&(?:lt|gt|amp|nbsp|quot|#\d{2,4}|#x[\da-fA-F]{2,4});")

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_PREFIX = pattern(
    "(?:"
    + "|".join(
        [
            r"[>|#*]",  # Quotes, tables, TAP output and bullets.
            r"[-+](?![-+])",
            r"\[[^\]]{0,120}\]:?",  # dmesg, Chromium, and PTI's addresses.
            r"/\* ?\[?[\dA-Fa-f ]{4,60}\]? ?\*/",  # iga64 -Xprint-pc and -Xprint-bits.
            r"(?:[\da-f]{2} ){8}(?:(?:[\da-f]{2} ){8})?",  # INTEL_DEBUG=hex.
            rf"[A-Z][a-z]{{2}} \d\d? {_TIME} \S+",  # syslog: date and host.
            rf"\d\d-\d\d {_TIME} \d+ \d+ [VDIWE] [\w.-]+ ?:",  # logcat.
            r"[VDIWE]/[\w.-]+ ?(?:\( ?\d+\))?:",
            rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_TIME}(?:Z|[-+]\d\d:?\d\d)?(?: \d\d[OE]\+?(?= |$))?:?",
            r"(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE)\b:?",
            r"[\w./-]{1,200}:\d+:",  # grep -n over several files.
            r"\d+(?:[:.|]|(?= |$))",  # Line numbers.
            # `MESA: `, `0x0010: `, `web-1 | `.
            r"(?!L\d|\.L|LABEL\d|_)[\w.-]{1,60}(?:\[\d+\])?(?::(?= )| \|)",
        ]
    )
    + ") ?"
)
MAX_PREFIXES = 8
_ADDRESS = pattern(r"0x([\dA-Fa-f]{1,16})[\]:]$")
_LONGEST_INSTRUCTION_BYTES = 16

FENCE = pattern(r"```|~~~|\{(?:code|noformat)")
ELISION = pattern(
    r"(?://|#|/\*)? ?[\[(<]? ?(?:\.\.+|\. \. \.|…|⋮|snip\b|\d+ (?:more )?(?:lines|instructions)\b)|@@ |--$",
    re.IGNORECASE,
)


def lines_of(text: str) -> list[str]:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if _HAS_MARKUP.search(text):
        text = _MARKUP.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Not splitlines(), which also breaks at form feeds and so would disagree with an editor's numbers.
    return text.split("\n")


def readings(line: str) -> list[str]:
    """Returns the line as it is, then with one more prefix taken off each time."""
    found = [line]
    while len(found) <= MAX_PREFIXES and not line.startswith("//") and (prefix := _PREFIX.match(line)):
        line = line[prefix.end() :]
        found.append(line)
    if len(line) > 2 and line[0] == line[-1] == "`" and line[1] != "`":
        found.append(line[1:-1])
    return found


def skips_addresses(earlier_prefix: str, prefix: str) -> bool:
    """True if the addresses of two instructions show that others lay between them."""
    earlier, later = _ADDRESS.search(earlier_prefix), _ADDRESS.search(prefix)
    return bool(
        earlier and later and not 0 <= int(later[1], 16) - int(earlier[1], 16) <= _LONGEST_INSTRUCTION_BYTES
    )


def diff_mark(line: str) -> str:
    """Returns `+` or `-` for a line that a unified diff adds or removes, even a quoted one."""
    mark = line.lstrip("> ")[:1]
    return mark if mark in ("+", "-") else ""
