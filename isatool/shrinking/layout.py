"""Lays a flattened source out with a statement on each line. Within one, the author's spacing stays."""

from typing import NamedTuple

from isatool.case.c_tokens import NAME
from isatool.shrinking.tokens import Token, lines_of, text_of

COLUMNS = 100

_INDENT = "  "
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTROL = ("if", "for", "while", "switch")
_BEFORE_CODE = (")", "else", "do", ";", "{", "}", ":", "const")
_OPERATORS = frozenset("+ - * / % & | ^ && || ? : < > <= >= == != << >>".split())  # noqa: SIM905


class _Block(NamedTuple):
    indent: int
    has_declarators: bool
    """True for a struct or an interface block, whose line goes on after the brace."""


def laid_out(text: str) -> str:
    tokens: list[Token] = []
    for line in lines_of(text):
        tokens += [Token(text_of(line))] if line[0].text == "#" else line
    return _Layout(tokens).text()


class _Layout:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens, self._texts = tokens, [*(each.text for each in tokens), ""]
        self._partners = _partners(self._texts)
        self._lines: list[str] = []
        self._line: list[Token] = []
        self._blocks: list[_Block] = []
        self._indent = 0
        self._header = 0
        """How many tokens of the line are the head of a statement that has no braces."""

    def text(self) -> str:
        at = 0
        while at < len(self._tokens):
            at = self._take(at) + 1
        self._end_line()
        return "\n".join(self._lines).strip() + "\n"

    def _take(self, at: int) -> int:
        """Returns the position of the last token that it took."""
        text, end = self._texts[at], self._partners.get(at, at)
        if text.startswith("#"):
            self._end_line(hangs=bool(self._line))
            self._lines.append(_INDENT * self._indent + text)
        elif text == "{" and self._is_block(at, end):
            self._open(at)
        elif text == "}" and self._blocks:
            self._close(self._texts[at + 1])
            return at
        else:
            self._line += self._tokens[at : end + 1]
            if text == ";":
                self._end_statement()
            elif text == "(" and self._texts[at - 1] in _CONTROL and self._texts[end + 1] not in ("{", ";"):
                self._header = len(self._line)
                if self._texts[end + 1] in (*_CONTROL, "["):
                    self._end_line(hangs=True)
            return end
        return at

    def _is_block(self, at: int, end: int) -> bool:
        """An initialiser stays on its line, and so does a struct that fits there."""
        inside = self._texts[at + 1 : end]
        if self._texts[at - 1] in _BEFORE_CODE or any(each[0] in "#" for each in inside):
            return True
        fits = len(text_of([*self._line, *self._tokens[at : end + 3]])) < COLUMNS - len(_INDENT)
        return ";" in inside and ("{" in inside or not fits)

    def _open(self, at: int) -> None:
        before = self._texts[at - 1]
        is_namespace = any(each.text == "namespace" for each in self._line)
        has_declarators = bool(NAME.fullmatch(before)) and before not in _BEFORE_CODE and not is_namespace
        if not self._blocks and before == ")":
            self._lines.append("")
        self._line.append(Token("{", True))
        self._end_line()
        self._blocks.append(_Block(self._indent, has_declarators))
        self._indent += 1

    def _close(self, after: str) -> None:
        self._end_line()
        self._indent, has_declarators = self._blocks.pop()
        self._line.append(Token("}"))
        if not has_declarators and after not in ("else", ";"):
            self._end_statement()

    def _end_statement(self) -> None:
        self._end_line()
        self._indent = self._blocks[-1].indent + 1 if self._blocks else 0

    def _end_line(self, hangs: bool = False) -> None:
        line, indent = _spaced(self._line), _INDENT * self._indent
        if 0 < self._header < len(line) and len(indent + text_of(line)) > COLUMNS:
            self._lines += _wrapped(line[: self._header], indent)
            line, indent = line[self._header :], indent + _INDENT
        self._lines += _wrapped(line, indent)
        self._line, self._header = [], 0
        self._indent += hangs


def _partners(texts: list[str]) -> dict[int, int]:
    partners, waiting = {}, []
    for at, text in enumerate(texts):
        if text in _CLOSERS:
            waiting.append(at)
        elif waiting and text == _CLOSERS[texts[waiting[-1]]]:
            partners[waiting.pop()] = at
    return partners


def _spaced(line: list[Token]) -> list[Token]:
    """A cut leaves the spaces that were around it."""
    spaced = line[:1]
    for token in line[1:]:
        before = spaced[-1].text
        if token.text in (")", "]", ",", ";") or before in ("(", "["):
            token = token._replace(spaced=False)
        elif before in (",", ";", "{") or token.text == "}":
            token = token._replace(spaced=True)
        spaced.append(token)
    return spaced


def _wrapped(line: list[Token], indent: str) -> list[str]:
    """Breaks after a comma or before an operator: the least nested one in the latter part of the line."""
    lines, hanging = [], indent + 2 * _INDENT
    while len(indent + text_of(line)) > COLUMNS:
        breaks, depth, column = [], 0, len(indent)
        for at, token in enumerate(line):
            if token.text[0] == "#" or column > COLUMNS:
                break
            is_binary = token.text in _OPERATORS and at + 1 < len(line) and line[at + 1].spaced
            if at and token.spaced and (line[at - 1].text in (",", "=") or is_binary):
                breaks.append((column < COLUMNS // 2, depth, -at))
            depth += (token.text in _CLOSERS) - (token.text in _CLOSERS.values())
            column += token.spaced + len(token.text)
        if not breaks:
            break
        at = -min(breaks)[2]
        lines.append(indent + text_of(line[:at]))
        line, indent = line[at:], hanging
    text = indent + text_of(line)
    directives = [each.text for each in line if each.text[0] == "#"]
    for directive in directives:
        text = text.replace(directive, f"\n{directive}\n")
    return [*lines, text] * bool(line)
