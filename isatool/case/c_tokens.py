"""What the C-like languages have in common: comments, and tokens. No macro is expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NAME = re.compile(r"\b[A-Za-z_]\w*")
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)((?:\\\n|.)*)", re.MULTILINE)
"""Its groups are the directive's name, and the rest."""
DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
ASSIGNMENT = re.compile(r"(<<|>>|[-+*/%&|^])?=|\+\+|--")
"""Any operator that changes its operand."""
COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
STRING = r'"(?:\\.|[^"\n])*"'
OPERATOR = r"->|\+\+|--|(?:<<|>>|[-+*/%&|^<>=!])=|&&|\|\||<<|>>"
"""Those of more than one character."""
_TOKEN = re.compile(rf"({COMMENT}|{STRING}|{DIRECTIVE.pattern})|\d[\w.]*|\w+|{OPERATOR}|\S", re.MULTILINE)
_BRACKETS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    text: str
    start: int
    end: int


def without_comments(text: str) -> str:
    """Replaces comments with spaces, so that all offsets stay the same."""
    return re.sub(rf"({STRING})|{COMMENT}", lambda each: each[1] or re.sub(".", " ", each[0]), text)


def tokens_of(text: str) -> list[Token]:
    """Comments, strings and directives are left out."""
    return [Token(each[0], *each.span()) for each in _TOKEN.finditer(text) if not each[1]]


class Tokens:
    """A source's tokens, addressed by their position."""

    def __init__(self, text: str) -> None:
        self.all = tokens_of(text)
        self.partners: dict[int, int] = {}
        """Maps each opening bracket to its closer. The branches of an `#if` can leave one unpaired."""
        waiting: list[int] = []
        for at, token in enumerate(self.all):
            if token.text in _BRACKETS:
                waiting.append(at)
            elif waiting and token.text == _BRACKETS[self.text(waiting[-1])]:
                self.partners[waiting.pop()] = at

    def text(self, at: int) -> str:
        return self.all[at].text if 0 <= at < len(self.all) else ""

    def definitions(self, function: str) -> Iterator[tuple[int, int]]:
        """Yields the parentheses around the parameters of each definition. Its body follows the second."""
        for opener, closer in self.partners.items():
            named = self.text(opener - 1) == function and self.text(opener) == "("
            if named and self.text(closer + 1) == "{" and closer + 1 in self.partners:
                yield opener, closer


def unused_parameters(text: str, function: str) -> set[str]:
    """Returns the names in a function's parameter list that neither its body nor any macro has.

    It is empty where a macro could put a name together, or an include could be a part of the body.
    """
    code = Tokens(text)
    macros = "\n".join(each[0] for each in DIRECTIVE.finditer(without_comments(text)))
    declared, mentioned = set[str](), set(re.findall(r"\w+", macros))
    for opener, closer in code.definitions(function):
        body = without_comments(text[code.all[closer].end : code.all[code.partners[closer + 1]].end])
        if "##" in macros or re.search(r"#\s*include", body):
            return set()
        declared.update(map(code.text, range(opener, closer)))
        mentioned.update(re.findall(r"\w+", body))
    return declared - mentioned
