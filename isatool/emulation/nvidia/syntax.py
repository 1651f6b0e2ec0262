"""An instruction of SASS as words, and the form in which the tables give its meaning."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from isatool.emulation.threads import NotEmulated

Compute = Callable[..., Any]

_LINE = re.compile(r'\*/\s*(?:@(\S+)\s+)?([\w.]+)(.*?)(?:\(\*".*)?;\s*/\* 0x([0-9a-f]{8})')
_FLOAT = re.compile(r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|INF|[QS]NAN)")
_PREDICATE = re.compile(r"!?U?P[\dT]")


class Typed(NamedTuple):
    """The type is numpy's code (`u4`, `f8`), or one of the others that `Registers` lists."""

    word: str
    type: str


class Meaning(NamedTuple):
    """`compute` is a pure function of the sources. It gives a tuple if there are several results."""

    compute: Compute
    results: Sequence[Typed]
    sources: Sequence[Typed]


class Form:
    """Whoever gives it a meaning takes the modifiers that it understands, and none may be left."""

    def __init__(self, line: str) -> None:
        if not (parts := _LINE.search(line)):
            raise NotEmulated("The instruction is not listed with its encoding.")
        self.guard, self.mnemonic = parts[1], parts[2]
        self.name: str = self.mnemonic.partition(".")[0]
        self._modifiers: list[str] = self.mnemonic.split(".")[1:]
        self.operands: list[str] = []
        # The text of a float drops a NaN's bits, and that of a pair of halves is two words.
        bits = f"0x{parts[4]}"
        for word in parts[3].replace(".reuse", "").replace("] [", "][").replace(",", " ").split():
            if not _FLOAT.fullmatch(word):
                self.operands.append(word)
            elif self.operands[-1:] != [bits]:
                self.operands.append(bits)

    def take(self, names: Iterable[str], default: str = "") -> str:
        """Removes and returns the first modifier that is one of `names`."""
        found = next((each for each in self._modifiers if each in names), None)
        if found is None:
            return default
        self._modifiers.remove(found)
        return found

    def has(self, name: str) -> bool:
        return bool(self.take([name]))

    def need(self, names: Iterable[str]) -> str:
        if found := self.take(names):
            return found
        raise self.unknown()

    def allow(self, *names: str) -> None:
        """Takes modifiers that do not change the result, such as hints to a cache."""
        self._modifiers = [each for each in self._modifiers if each not in names]

    def finish(self) -> None:
        if self._modifiers:
            raise self.unknown()

    def unknown(self) -> NotEmulated:
        return NotEmulated(f"The emulator does not know this form of {self.mnemonic}.")

    def has_predicate(self, place: int) -> bool:
        return place < len(self.operands) and is_predicate(self.operands[place])

    def number(self, place: int) -> int:
        try:
            return int(self.operands[place], 16)
        except (ValueError, IndexError):
            raise self.unknown() from None

    def means(self, signature: str, compute: Compute, operands: Sequence[str] | None = None) -> Meaning:
        """A signature, such as `u4 = f4 f4`, has a type for each operand."""
        results, sources = (each.split() for each in signature.split("="))
        words = self.operands if operands is None else operands
        if len(words) != len(results) + len(sources):
            raise self.unknown()
        typed = list(map(Typed, words, results + sources))
        return Meaning(compute, typed[: len(results)], typed[len(results) :])


Table = dict[str, Callable[[Form], Meaning]]


def is_predicate(word: str) -> bool:
    return bool(_PREDICATE.fullmatch(word))
