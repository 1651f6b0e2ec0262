"""Finds the code that the preprocessor keeps, with every offset as it is in the user's file."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from isatool.base.text_file import read_source_bytes
from isatool.case.c_tokens import DEFINED, DIRECTIVE, NAME, without_comments
from isatool.case.files import ANY_OPERAND, given_defines, includes_of, located
from isatool.case.variant import Variant
from isatool.tuning.syntax.grammar import evaluate
from isatool.tuning.syntax.splices import SourceFile

_DEFINITION = re.compile(r"\s*(\w+)(\([^()]*\))?(.*)", re.DOTALL)
_PREDEFINED = re.compile(r"_[_A-Z]|cl_|CL_|CLK_|GL_|FP_|CUDA|VULKAN$|NV_|M_|\w+_(MAX|MIN)$")
_MOST_DEPTH = 32
_MOST_VISITS = 1024
_LONGEST_EXPANSION = 10_000


class Arm(IntEnum):
    """Where only the compiler knows a condition, the first arm is parsed and the others are possible."""

    DEAD = 0
    POSSIBLE = 1
    PARSED = 2


class Macro(NamedTuple):
    takes_arguments: bool
    body: str


@dataclass(eq=False)
class PreprocessedFile:
    file: SourceFile
    included_at: tuple[int, ...]
    """The offsets of the directives that first lead to it. They order the files' contents."""
    code: str
    """The text in ASCII, with blanks for comments, and line feeds for line ends."""
    arms: bytearray = field(repr=False)
    """An `Arm` for each character. Directives are dead."""

    def kept(self, least: Arm) -> str:
        pieces, start = [], 0
        for is_kept, run in groupby(self.arms, least.__le__):
            end = start + len(list(run))
            pieces.append(self.code[start:end] if is_kept else " " * (end - start))
            start = end
        return "".join(pieces)


@dataclass
class _Conditional:
    outer: Arm
    was_certain: bool
    taken: bool | None = False
    """Whether an earlier arm was taken. None if only the compiler knows."""


class Preprocessor:
    def __init__(self, variant: Variant) -> None:
        self.files: dict[Path, PreprocessedFile] = {}
        self.macros: dict[str, list[Macro]] = {}
        """Every definition of each macro, in any arm."""
        self._defined: dict[str, Macro] = {}
        self._uncertain: set[str] = set()
        self._redefined: set[str] = set()
        self._visits = 0
        self._includes = {
            (each.file, each.operand): each for each in includes_of(variant.path, variant.options)
        }
        main = located(variant.path)
        for definition in given_defines(main, variant.options):
            self._define(definition, Arm.PARSED, is_certain=True)
        self._contents = {main: variant.content}
        self._visit(main, (), Arm.PARSED, is_certain=True)
        for include in self._includes.values():
            for path in (located(folder / name) for folder, name in include.found):
                if path not in self.files:
                    # An option may force a file in, with no directive.
                    self._visit(path, (), Arm.DEAD if include.is_exact else Arm.POSSIBLE, is_certain=False)
        self._uncertain |= self._redefined

    def expanded(self, text: str) -> str:
        """Expands the macros that take no arguments, and mean the same throughout the source."""

        def body(name: re.Match[str]) -> str:
            macro = None if name[0] in self._uncertain else self._defined.get(name[0])
            return f" {macro.body} " if macro and not macro.takes_arguments else name[0]

        for _ in range(_MOST_DEPTH):
            if len(text) > _LONGEST_EXPANSION or text == (text := NAME.sub(body, text)):
                break
        return text

    def words_behind(self, code: str) -> set[str]:
        """Returns the words of every definition of each macro that the code can expand, with `##` and `;`."""
        found, pending = set[str](), set(NAME.findall(code))
        while pending:
            bodies = " ".join(macro.body for macro in self.macros.get(pending.pop(), ()))
            new = set(re.findall(rf"{NAME.pattern}|##|;", bodies)) - found
            found |= new
            pending |= new
        return found

    def _visit(self, path: Path, included_at: tuple[int, ...], arm: Arm, is_certain: bool) -> None:
        self._visits += 1
        if path not in self.files:
            file = SourceFile(path, self._contents.get(path) or read_source_bytes(path))
            code = _as_code(file.text)
            self.files[path] = PreprocessedFile(file, included_at, code, bytearray(len(code)))
        own, done, open_conditionals = self.files[path], 0, list[_Conditional]()
        for directive in (*DIRECTIVE.finditer(own.code), None):
            end = directive.start() if directive else len(own.code)
            if end > done and arm > own.arms[done]:
                own.arms[done:end] = bytes([arm]) * (end - done)
            if directive is None:
                break
            done, word, rest = directive.end(), directive[1], directive[2].replace("\\\n", "")
            if word in ("if", "ifdef", "ifndef"):
                open_conditionals.append(_Conditional(arm, is_certain))
            if word in ("if", "ifdef", "ifndef", "elif", "else") and open_conditionals:
                arm, is_certain = self._enter(open_conditionals[-1], word, rest)
            elif word == "endif" and open_conditionals:
                closed = open_conditionals.pop()
                arm, is_certain = closed.outer, closed.was_certain
            elif word in ("define", "undef"):
                self._define(rest, arm, is_certain, removes=word == "undef")
            elif word == "include" and arm:
                self._include(path, directive[0], (*included_at, done), arm, is_certain)

    def _enter(self, conditional: _Conditional, word: str, rest: str) -> tuple[Arm, bool]:
        earlier = conditional.taken
        if earlier or not conditional.outer:
            return Arm.DEAD, True
        condition = {"ifdef": f"defined {rest}", "ifndef": f"!defined {rest}", "else": "1"}.get(word, rest)
        if (holds := self._holds(condition)) is False:
            return Arm.DEAD, True
        conditional.taken = holds
        arm = Arm.POSSIBLE if earlier is None else Arm.PARSED
        return min(arm, conditional.outer), conditional.was_certain and bool(holds) and earlier is False

    def _holds(self, condition: str) -> bool | None:
        def is_unknown(name: str) -> bool:
            return name in self._uncertain or (name not in self._defined and bool(_PREDEFINED.match(name)))

        def defined(test: re.Match[str]) -> str:
            name = test[1] or test[2]
            return "__unknown" if is_unknown(name) else str(int(name in self._defined))

        expression = self.expanded(DEFINED.sub(defined, condition))
        value = evaluate(expression, lambda name: None if is_unknown(name) else 0)
        return None if value is None else bool(value)

    def _define(self, text: str, arm: Arm, is_certain: bool, removes: bool = False) -> None:
        if not (found := _DEFINITION.match(text)):
            return
        name, macro = found[1], Macro(bool(found[2]), found[3].strip())
        if not removes and macro not in self.macros.setdefault(name, []):
            self.macros[name].append(macro)
        if arm:
            if name in self._defined and (removes or self._defined[name] != macro):
                self._redefined.add(name)
            (self._uncertain.discard if is_certain else self._uncertain.add)(name)
            self._defined[name] = macro
            if removes:
                del self._defined[name]

    def _include(self, path: Path, directive: str, at: tuple[int, ...], arm: Arm, is_certain: bool) -> None:
        operand = ANY_OPERAND.match(directive)
        include = self._includes.get((path, operand[2])) if operand else None
        if include is None or len(at) > _MOST_DEPTH or self._visits > _MOST_VISITS:
            return
        for folder, name in include.found[:1] if include.is_exact else include.found:
            own_arm = arm if include.is_exact else Arm.POSSIBLE
            self._visit(located(folder / name), at, own_arm, is_certain and include.is_exact)


def _as_code(text: str) -> str:
    text = text.replace("\\\r\n", " \\\n").replace("\r\n", " \n").replace("\r", "\n")
    return re.sub(r"[^\t\n -~]", " ", without_comments(text))
