"""What a piece of code can reach and change.

It reads tokens and not the tree, so that it also sees macros and the arms that another build compiles.
In doubt, a variable is changed.
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from isatool.case.c_tokens import ASSIGNMENT, NAME, Tokens
from isatool.tuning.syntax.grammar import CUDA, SHADERS
from isatool.tuning.syntax.preprocessor import Arm
from isatool.tuning.syntax.source import Declaration, ParsedFile, ParsedSource

BARRIER = re.compile(r"barrier|Barrier|^__sync|fence|Fence|^sync$")
SUBGROUP = re.compile(
    r"[sS]ub_?[gG]roup|^coop|ARB$|AMD$|NV$|Invocations?(Equal)?$|^[qQ]uad[A-Z]|^Wave[A-Z]|mma|^cooperative_groups$|^asm$"
    r"|^__(shfl|ballot|all|any|match|reduce|syncwarp|activemask|asm|builtin_amdgcn)|^warpSize$"
)
_REFERENCE_TYPE = re.compile(r"\b(typedef|using)\b[^;{]*&|\bdecltype\s*\(\s*auto")
_STATEMENTS = frozenset({"if", "while", "for", "switch", "return", "else", "do"})
_SHADER_WRITERS = re.compile(
    r"modf|frexp|uaddCarry|usubBorrow|[ui]mulExtended|atomic|coop|sparse|rayQuery"
    r"|Interlocked|sincos|asuint|GetDimensions|Load|Sample|Gather"
)
# A function of a CUDA header may take a reference, unless it is one of these.
_CUDA_READERS = re.compile(
    r"__(?!asm)\w+|u?(min|max|abs)|f?(min|max|abs|ma|exp2?|log2?|r?sqrt|sin|cos|tanh?|pow|floor|ceil)f?"
    r"|make_[a-z]+\d|atomic[A-Z]\w*|float|double|half|int|unsigned|long|size_t|u?int\d*(_t)?"
)


class Use(Enum):
    READ = auto()
    STORED = auto()
    """It is the left side of a plain assignment."""
    UPDATED = auto()
    ESCAPED = auto()
    """Its address or a reference to it may be taken."""


class Mention(NamedTuple):
    file: ParsedFile
    start: int
    end: int
    subscripts: list[tuple[int, int]]
    """The ranges inside the brackets that directly follow it."""
    use: Use


class _Definition(NamedTuple):
    file: ParsedFile
    parameters: frozenset[str]
    start: int
    end: int


class Effects:
    def __init__(self, source: ParsedSource) -> None:
        self._language, self._macros = source.language, source.preprocessor.macros
        self.macro_words = source.preprocessor.words_behind
        self._tokens = {file: _Code(file.code) for file in source.files}
        self._hides_references = any(_REFERENCE_TYPE.search(file.code) for file in source.files)
        self._functions: dict[str, list[_Definition]] = {}
        for file, code in self._tokens.items():
            for name, parameters, start, end in code.functions():
                self._functions.setdefault(name, []).append(_Definition(file, parameters, start, end))

    def reachable_words(self, code: str, least: Arm) -> set[str]:
        """Returns the words of the code and of all that it can call, in the arms from `least` on."""
        found, pending = set[str](), set(NAME.findall(code))
        while pending:
            found.add(word := pending.pop())
            texts = [macro.body for macro in self._macros.get(word, ())]
            for file, _, start, end in self._functions.get(word, ()):
                texts.append((self._possible[file] if least else file.code)[start:end])
                if re.search(r"#\s*include", file.code[start:end]):
                    texts.append("##")
            if any("##" in text for text in texts):
                # Any function's name could be put together, and any file be a part of the body.
                texts += [*(each.code for each in self._tokens), *self._macros]
            pending |= set(NAME.findall(" ".join(texts))) - found
        return found

    def is_in_macro(self, name: str) -> bool:
        return not {name, "##"}.isdisjoint(self.macro_words(" ".join(self._macros)))

    def mentions(
        self, name: str, file: ParsedFile, start: int = 0, end: int | None = None
    ) -> Iterator[Mention]:
        """Yields the places where the name stands as a variable, in any arm. Its declaration is one."""
        code = self._tokens[file]
        for at in code.places.get(name, ()):
            token = code.all[at]
            if start <= token.start < (end or len(file.code)) and code.text(at - 1) not in (".", "->"):
                brackets, last = [], at
                while code.text(last + 1) == "[" and last + 1 in code.partners:
                    brackets.append((code.all[last + 1].end, code.all[last := code.partners[last + 1]].start))
                yield Mention(file, token.start, token.end, brackets, self._use(code, at))

    def mentions_of(self, variable: Declaration) -> Iterator[Mention]:
        """Yields those after its declaration and in its scope. They may be of a variable that hides it."""
        start, end = (
            (variable.identifier.end_byte, variable.scope.end_byte) if variable.is_local else (0, None)
        )
        for file in [variable.file] if variable.is_local else self._tokens:
            for each in self.mentions(variable.name, file, start, end):
                if (file, each.start) != (variable.file, variable.identifier.start_byte):
                    yield each

    def may_change(self, name: str, file: ParsedFile, start: int, end: int) -> bool:
        """Functions that the range calls are not looked into, so the variable must be a local one."""
        hidden = self.macro_words(file.code[start:end])
        uses = {each.use for each in self.mentions(name, file, start, end)}
        return bool({name, "##"} & hidden or uses - {Use.READ})

    @cached_property
    def _possible(self) -> dict[ParsedFile, str]:
        return {file: file.preprocessed.kept(Arm.POSSIBLE) for file in self._tokens}

    def _use(self, code: "_Code", at: int) -> Use:
        for callee in code.enclosing_calls(at):
            if callee in self._macros and self._may_change_arguments(callee, set()):
                return Use.ESCAPED
        first, last = code.operand(at, self._macros)
        before, after = code.text(first - 1), code.text(last + 1)
        if before in ("++", "--") or ASSIGNMENT.fullmatch(after):
            return Use.STORED if after == "=" else Use.UPDATED
        if code.takes_address(first - 1, self._language) or self._is_operator_macro(before, after):
            return Use.ESCAPED
        if self._language == CUDA and (self._hides_references or code.may_bind_reference(first, last)):
            return Use.ESCAPED
        callee = next(code.enclosing_calls(first), "") if before in ("(", ",") and after in (")", ",") else ""
        return Use.ESCAPED if callee and self._may_change_arguments(callee, set()) else Use.READ

    def _is_operator_macro(self, *words: str) -> bool:
        bodies = (macro.body for word in words for macro in self._macros.get(word, ()))
        return any(not re.fullmatch(r"[\w\s]*", body) for body in bodies)

    def _may_change_arguments(self, callee: str, seen: set[str]) -> bool:
        if callee in _STATEMENTS or callee in seen:
            return False
        seen.add(callee)
        if callee in self._macros:
            return any(self._macro_may_change(macro.body, seen) for macro in self._macros[callee])
        if callee in self._functions:
            words = {word for each in self._functions[callee] for word in each.parameters}
            return bool({"out", "inout", "&", "&&"} & (words | self.macro_words(" ".join(words))))
        if self._language == CUDA:
            return not _CUDA_READERS.fullmatch(callee)
        return self._language in SHADERS and bool(_SHADER_WRITERS.match(callee))

    def _macro_may_change(self, body: str, seen: set[str]) -> bool:
        code = _Code(body)
        for at, token in enumerate(code.all):
            if (
                ASSIGNMENT.fullmatch(token.text)
                or token.text == "#"
                or code.takes_address(at, self._language)
            ):
                return True
            may_be_called = code.text(at + 1) in ("(", "") or token.text in self._macros
            if NAME.fullmatch(token.text) and may_be_called and self._may_change_arguments(token.text, seen):
                return True
        return False


def any_match(pattern: re.Pattern[str], words: Iterable[str]) -> bool:
    return any(map(pattern.search, words))


class _Code(Tokens):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.places: dict[str, list[int]] = {}
        self._openers = {closer: opener for opener, closer in self.partners.items()}
        self._enclosing: list[int] = []
        waiting = [-1]
        for at, token in enumerate(self.all):
            self.places.setdefault(token.text, []).append(at)
            if at in self._openers:
                waiting.pop()
            self._enclosing.append(waiting[-1])
            if at in self.partners:
                waiting.append(at)

    def functions(self) -> Iterator[tuple[str, frozenset[str], int, int]]:
        """Yields each name with the tokens of its parameters, and the range of its definition.

        Where `#if` arms give one body two heads, the range runs on to the end of the file.
        """
        for opener, closer in self.partners.items():
            name, brace = self.text(opener - 1), closer + 1
            if self.text(opener) != "(" or name in _STATEMENTS or not NAME.fullmatch(name):
                continue
            while NAME.fullmatch(self.text(brace)) and self.text(brace) not in _STATEMENTS:
                brace += 1
            if self.text(brace) in ("{", "(") and (self.text(brace) == "{" or brace > closer + 1):
                last = self.partners.get(brace, -1) if self.text(brace) == "{" else -1
                if self.text(brace) == "{" or (self._enclosing[opener] < 0 and self._is_typed(opener - 1)):
                    parameters = frozenset(map(self.text, range(opener, closer)))
                    yield name, parameters, self.all[opener].start, self.all[last].end

    def _is_typed(self, name: int) -> bool:
        return bool(NAME.fullmatch(self.text(name - 1))) and not self.text(name).startswith("__")

    def enclosing_calls(self, at: int) -> Iterator[str]:
        """Yields what the token is an argument of, the innermost first, up to a subscript or a block."""
        while self.text(at := self._enclosing[at]) == "(":
            yield self.text(at - 1) if NAME.fullmatch(self.text(at - 1)) or self.text(at - 1) == ">" else ""

    def operand(self, at: int, macros: Iterable[str]) -> tuple[int, int]:
        """Returns the first and last token of the variable, with its members, subscripts and parentheses."""
        first = last = at
        while True:
            after, callee = self.text(last + 1), self.text(first - 2)
            is_call = bool(NAME.fullmatch(callee)) and callee not in ("return", "else", "do")
            if after in (".", "->"):
                last += 2
            elif after == "[" and last + 1 in self.partners:
                last = self.partners[last + 1]
            elif self.text(first - 1) != "(" or after != ")" or (is_call and callee not in macros):
                return first, last
            else:
                first, last = first - 1 - is_call, last + 1

    def takes_address(self, at: int, language: str) -> bool:
        """A closing parenthesis may end a cast, so an `&` after one counts."""
        before = self.text(at - 1)
        is_binary = before == "]" or (before[:1].isalnum() and before not in _STATEMENTS)
        return self.text(at) == "&" and language not in SHADERS and not is_binary

    def may_bind_reference(self, first: int, last: int) -> bool:
        """In C++, a conditional and a comma give their operand itself, and a method may change its object."""
        before, after = self.text(first - 1), self.text(last + 1)
        if (
            after == "("
            or before == "{"
            or (before in ("?", ":", ",") and after in (":", ")", ";", ",", "}"))
        ):
            return before != "," or not next(self.enclosing_calls(first), "")
        is_bound = before == "=" and self.text(first - 3) in ("&", "&&") and after in (";", ",")
        return is_bound or (before == "(" and after == ")" and self.text(first - 2) == ">")
