"""The preprocessor's tokens. Unlike those of `case.c_tokens`, they give the whole text back."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from isatool.case.c_tokens import COMMENT, OPERATOR, STRING

NEWLINE = "\n"
_TOKEN = re.compile(
    rf"((?:[^\S\n]|{COMMENT})*+)"
    rf"(\n|{STRING}|'(?:\\.|[^'\n])*'|\.?\d(?:[eEpP][-+]|[\w.])*|\w+|\.\.\.|##|::|\^\^|{OPERATOR}|\S|\Z)"
)


class Token(NamedTuple):
    text: str
    spaced: bool = False
    """True if a space or a comment comes before it."""
    hidden: frozenset[str] = frozenset()
    """The macros that it came from, which it does not expand again."""


def lines_of(text: str) -> list[list[Token]]:
    """Continued lines are joined, and comments and empty lines are left out."""
    lines: list[list[Token]] = [[]]
    for space, token in _TOKEN.findall(text.replace("\\\n", "")):
        if token == NEWLINE:
            lines.append([])
        elif token:
            lines[-1].append(Token(token, bool(space) or not lines[-1]))
    return [line for line in lines if line]


def text_of(tokens: Iterable[Token]) -> str:
    pieces = [""]
    for token in tokens:
        pieces += [" "] * (token.spaced or would_merge(pieces[-1], token.text))
        pieces.append(token.text)
    return "".join(pieces).lstrip()


@lru_cache(4096)
def would_merge(left: str, right: str) -> bool:
    """True if the two tokens read as something else with no space between them."""
    first = _TOKEN.match(left + right)
    return bool(left and first and first[0] != left)
