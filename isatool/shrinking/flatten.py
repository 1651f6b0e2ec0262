"""Preprocesses a source into one text, with no comments, conditionals, macros or includes of the user's.

Only shaderc would print that text, and the other compilers would not. So the macros are expanded here, and
the compiler is asked just about those that it defines itself.
"""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from isatool.base.errors import InputError
from isatool.base.text_file import read_source_bytes
from isatool.case.c_tokens import DEFINED, DIRECTIVE, NAME
from isatool.case.files import forced_includes, given_defines, located, source_text
from isatool.case.variant import Variant
from isatool.shrinking.tokens import Token, lines_of, text_of
from isatool.tuning.syntax.grammar import evaluate

Diagnose = Callable[[str], str]
"""Compiles a text that holds an `#error`, and returns the compiler's messages."""

_CONDITIONS = ("if", "ifdef", "ifndef", "elif", "elifdef", "elifndef")
_ANSWER = re.compile(r"isatool_says_(\w+)")
_VARIADIC = "__VA_ARGS__"


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[Token]
    is_variadic: bool = False


@dataclass
class _Conditional:
    is_live: bool
    is_settled: bool
    """True once no later arm can be taken."""


def flattened(variant: Variant, diagnose: Diagnose) -> str:
    """The variant must compile. An include that is none of the user's files is the compiler's, and stays."""
    return _Flattener(variant, diagnose).text()


class _Flattener:
    def __init__(self, variant: Variant, diagnose: Diagnose) -> None:
        self._variant, self._diagnose = variant, diagnose
        self._folders = [variant.path.parent, *variant.options.include_dirs]
        self._macros: dict[str, _Macro] = {}
        self._output: list[str] = []
        self._waiting: list[Token] = []
        self._included_once: set[Path] = set()
        self._preamble = ""
        """The directives so far that can change which macros the compiler defines."""
        conditions = (rest for word, rest in DIRECTIVE.findall(variant.whole_text) if word in _CONDITIONS)
        self._tested = _names_in(" ".join(conditions))
        self._predefined: dict[str, set[str]] = {}

    def text(self) -> str:
        path, options = self._variant.path, self._variant.options
        for definition in given_defines(path, options):
            self._define(lines_of(definition)[0])
        given = set(self._macros)
        for operand in forced_includes(path, options):
            self._include(operand, path)
        self._read(self._variant.own_text, path)
        self._flush()
        # A case goes on defining its parameters, and the source may use such a name for something else.
        reused = sorted(given & _names_in(" ".join(self._output)))
        at = int(bool(self._output) and self._output[0].startswith("#version"))
        self._output[at:at] = [f"#undef {name}" for name in reused]
        return "\n".join(self._output) + "\n"

    def _read(self, text: str, file: Path) -> None:
        conditionals: list[_Conditional] = []
        for line in lines_of(text):
            is_live = all(each.is_live for each in conditionals)
            if line[0].text != "#":
                self._waiting += line if is_live else []
                continue
            word, rest = line[1].text if line[1:] else "", line[2:]
            if word in ("if", "ifdef", "ifndef"):
                conditionals.append(_Conditional(False, not is_live))
            if word in (*_CONDITIONS, "else"):
                arm = conditionals[-1]
                arm.is_live = not arm.is_settled and self._is_taken(word, rest)
                arm.is_settled |= arm.is_live
            elif word == "endif":
                conditionals.pop()
            elif is_live:
                self._flush()
                self._directive(word, rest, file)

    def _directive(self, word: str, rest: list[Token], file: Path) -> None:
        first = rest[0].text if rest else ""
        if word == "define":
            self._define(rest)
        elif word == "undef":
            self._macros.pop(first, None)
        elif word == "include":
            self._include(text_of(rest if first[:1] in '"<' else self._expanded(rest)), file)
        elif (word, first) == ("pragma", "once"):
            self._included_once.add(located(file))
        elif word in ("version", "extension", "pragma"):
            self._output.append(f"#{word} {text_of(self._expanded(rest) if first == 'unroll' else rest)}")
            self._preamble += f"{self._output[-1]}\n" * (word == "version")

    def _include(self, operand: str, file: Path) -> None:
        paths = (folder / operand[1:-1] for folder in [*[file.parent] * (operand[0] == '"'), *self._folders])
        if (path := next(filter(Path.is_file, paths), None)) is None:
            self._output.append(f"#include {operand}")
            self._preamble += f"#include {operand}\n"
        elif located(path) not in self._included_once:
            self._read(source_text(read_source_bytes(path)), path)

    def _flush(self) -> None:
        if self._waiting:
            self._output.append(text_of(self._expanded(self._waiting)))
        self._waiting = []

    def _define(self, line: list[Token]) -> None:
        name, *rest = line
        if not rest or rest[0].text != "(" or rest[0].spaced:
            self._macros[name.text] = _Macro(None, rest)
            return
        texts = [each.text for each in rest]
        end = texts.index(")")
        parameters = [each.removesuffix("...") or _VARIADIC for each in "".join(texts[1:end]).split(",")]
        self._macros[name.text] = _Macro(parameters * (end > 1), rest[end + 1 :], texts[end - 1] == "...")

    def _is_taken(self, word: str, rest: list[Token]) -> bool:
        if word == "else":
            return True
        condition = text_of(rest)
        if word.endswith("def"):
            condition = f"{'!' * word.endswith('ndef')}defined {rest[0].text}"

        def known(test: re.Match[str]) -> str:
            return "1" if (test[1] or test[2]) in self._macros else test[0]

        condition = DEFINED.sub(known, condition)
        condition = text_of(self._expanded(lines_of(condition)[0]))
        names = _names_in(condition)
        if not names or (names <= self._tested and names.isdisjoint(self._compilers_own())):
            value = evaluate(re.sub(r"\bdefined\b", "", condition), lambda _: 0)
            if value is not None:
                return bool(value)
        return "yes" in self._answers(f"#if {condition}\n#error isatool_says_yes\n#endif\n")

    def _compilers_own(self) -> set[str]:
        """Returns the names in conditions that the compiler defines. It may stop at the first `#error`."""
        if self._preamble not in self._predefined:
            found = self._predefined[self._preamble] = set()
            while True:
                rest = sorted(self._tested - found)
                tests = "".join(f"#ifdef {name}\n#error isatool_says_{name}\n#endif\n" for name in rest)
                answers = self._answers(tests)
                found |= answers
                if "nothing_more" in answers:
                    break
        return self._predefined[self._preamble]

    def _answers(self, questions: str) -> set[str]:
        messages = self._diagnose(f"{self._preamble}{questions}#error isatool_says_nothing_more\n")
        if not (answers := set(_ANSWER.findall(messages))):
            raise InputError(f"The compiler does not tell which macros it defines. It says: {messages}")
        return answers

    def _expanded(self, tokens: list[Token]) -> list[Token]:
        pending, done = deque(tokens), []
        while pending:
            token = pending.popleft()
            macro = None if token.text in token.hidden else self._macros.get(token.text)
            if macro is None or (macro.parameters is not None and not (pending and pending[0].text == "(")):
                done.append(token)
                continue
            hidden, arguments = token.hidden, dict[str, list[Token]]()
            if macro.parameters is not None:
                arguments, closer = _take_arguments(pending, macro)
                hidden &= closer.hidden
            hidden |= {token.text}
            body = [
                Token(each.text, each.spaced if at else token.spaced, each.hidden | hidden)
                for at, each in enumerate(self._substituted(macro, arguments))
            ]
            pending.extendleft(reversed(body))
        return done

    def _substituted(self, macro: _Macro, arguments: dict[str, list[Token]]) -> list[Token]:
        """An empty token holds the place of an empty argument, until the pasting is done."""
        done: list[Token] = []
        texts = ["", *(each.text for each in macro.body), ""]
        for token, before, after in zip(macro.body, texts, texts[2:], strict=False):
            if token.text == "##" or (token.text == "#" and after in arguments):
                continue
            part = arguments.get(token.text, [token])
            if token.text in arguments and before == "#":
                part = [Token('"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text_of(part))))]
            elif token.text in arguments and "##" not in (before, after):
                part = self._expanded(part)
            first, *rest = part or [Token("")]
            if before == "##" and done[-1].text == ",":
                # The comma before an empty list of arguments goes, as in GCC.
                done[-1:] = [done[-1], first, *rest] * bool(part)
            elif before == "##":
                done[-1:] = [Token(done[-1].text + first.text, done[-1].spaced), *rest]
            else:
                done += [first._replace(spaced=token.spaced), *rest]
        return [each for each in done if each.text]


def _names_in(text: str) -> set[str]:
    return set(NAME.findall(text)) - {"defined"}


def _take_arguments(pending: deque[Token], macro: _Macro) -> tuple[dict[str, list[Token]], Token]:
    """Returns the arguments by their parameters, and the closing parenthesis."""
    parameters, depth, token = macro.parameters or [], 1, pending.popleft()
    arguments: list[list[Token]] = [[]]
    while pending:
        token = pending.popleft()
        if not (depth := depth + (token.text == "(") - (token.text == ")")):
            break
        if (token.text, depth) == (",", 1) and not (macro.is_variadic and len(arguments) == len(parameters)):
            arguments.append([])
        else:
            arguments[-1].append(token)
    return dict(zip(parameters, [*arguments, []], strict=False)), token
