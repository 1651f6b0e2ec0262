"""Lists every small fault that can be planted in a kernel, and draws from them by a seed."""

import random
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations, pairwise, zip_longest

from benchmarks.mutation.pairs import Pair, in_glsl, parameters

Edit = tuple[int, int, str]
"""Replaces the tokens from the first position up to the second."""
Fault = list[Edit]

_TOKEN = re.compile(
    r"//.*|#.*|\[\[\w+\]\]|\((?:float|u?int)\d?\)|get_\w+\(\d\)|int\(gl_[\w.]+\)|gl_[\w.]+|\d[\w.]*|\w+"
    r"|<<=?|>>=?|&&|\|\||\+\+|--|[-+*/^|&<>=!]=|\S"
)
_LEVELS = ("* / %", "+ -", "<< >>", "< <= > >=", "== !=", "&", "^", "|", "&&", "||")
_PRECEDENCE = {operator: -level for level, listed in enumerate(_LEVELS) for operator in listed.split()}
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "^=", "|=", "<<=", ">>="}
_SEPARATORS = {";", ",", "?", ":", "{", "}", *_ASSIGNMENTS}
_SCALAR_TYPES = {"int", "uint", "float"}


@dataclass(frozen=True)
class Mutant:
    pair: Pair
    kind: str
    side: str
    """`opencl` or `glsl`: where isatool meets the fault."""
    source: str
    opencl_twin: str
    """The OpenCL kernel with the same fault, for the reference."""

    @property
    def name(self) -> str:
        lines = zip(getattr(self.pair, self.side).splitlines(), self.source.splitlines(), strict=True)
        changed = [f"{at}: {new.strip()}" for at, (old, new) in enumerate(lines, 1) if old != new]
        return f"{self.pair.name} {self.kind} {self.side} {' '.join(changed)}"


class Body:
    """The tokens between the braces of a source's only function."""

    def __init__(self, source: str) -> None:
        self.source = source
        start = source.index("{", re.search(r"void \w+\(", source).end())
        found = [each for each in _TOKEN.finditer(source, start) if not each[0].startswith(("//", "#", "[["))]
        self.tokens = [each[0] for each in found]
        self.spans = [each.span() for each in found]

    def edited(self, fault: Fault) -> str:
        source = self.source
        for start, stop, text in sorted(fault, reverse=True):
            source = source[: self.spans[start][0]] + text + source[self.spans[stop - 1][1] :]
        return source

    def find(self, *wanted: str) -> list[int]:
        return [at for at, token in enumerate(self.tokens) if token in wanted]

    def is_binary(self, at: int) -> bool:
        return re.search(r"[\w)\]]$", self.tokens[at - 1]) is not None

    def reach(self, at: int, step: int, precedence: int = -len(_LEVELS)) -> int:
        """The token that ends the operand beside `at`: a separator, a bracket or an operator as weak."""
        opening, closing = ("([", ")]")[::step]
        depth = 0
        while True:
            at += step
            token = self.tokens[at]
            depth += (token in opening) - (token in closing)
            weak = _PRECEDENCE.get(token, 1) <= precedence and self.is_binary(at)
            if depth < 0 or (depth == 0 and (weak or token in _SEPARATORS)):
                return at

    def scalars(self, at: int) -> dict[str, str]:
        """The type of each scalar that is declared before `at`. The compiler refuses those out of scope."""
        known = {name: kind for name, kind in parameters(self.source) if kind in _SCALAR_TYPES}
        for kind in self.find(*_SCALAR_TYPES):
            if self.tokens[kind + 2] == "=" and self.reach(kind + 2, 1) < at:
                known[self.tokens[kind + 1]] = self.tokens[kind]
        return known

    def uses(self, start: int, stop: int) -> list[int]:
        """Where scalars are read."""
        known = self.scalars(start)
        return [
            at
            for at in range(start, stop)
            if self.tokens[at] in known
            and self.tokens[at - 1] != "."
            and self.tokens[at + 1] not in {*_ASSIGNMENTS, "++"}
        ]

    def plus(self, start: int, stop: int, term: str) -> Fault:
        if stop - start == 1:
            return [(start, stop, f"{self.tokens[start]} {term}")]
        return [
            (start, start + 1, f"({self.tokens[start]}"),
            (stop - 1, stop, f"{self.tokens[stop - 1]}) {term}"),
        ]


def signs(body: Body) -> Iterator[Fault]:
    for at in body.find("+", "-", "+=", "-="):
        yield [(at, at + 1, body.tokens[at].translate(str.maketrans("+-", "-+")))]
    for at in body.find("*"):
        yield [(at, at + 1, "* -")]


def indices(body: Body) -> Iterator[Fault]:
    tokens = body.tokens
    for at in body.find("["):
        if re.fullmatch(r"(float|u?int)\d?", tokens[at - 2]):
            continue
        stop = body.reach(at, 1)
        yield from (body.plus(at + 1, stop, term) for term in ("+ 1", "- 1"))
        known = body.scalars(at)
        for use in body.uses(at, stop):
            alike = [name for name in known if name != tokens[use] and known[name] == known[tokens[use]]]
            yield from ([(use, use + 1, name)] for name in alike[-2:])
    for at, token in enumerate(tokens):
        if token in ("x", "y", "z", "w") and tokens[at - 1] == ".":
            yield [(at, at + 1, "yxyz"["xyzw".index(token)])]
        if token.startswith("get_"):
            other = "local" if "global" in token else "global"
            yield [(at, at + 1, re.sub("global|local|group", other, token))]


def swapped_scalars(body: Body) -> Iterator[Fault]:
    """Two parameters change places, everywhere or at one use. So do two scalars of one statement."""
    tokens = body.tokens
    given = body.scalars(0)
    for first, second in combinations(given, 2):
        if given[first] == given[second]:
            fault = [
                (at, at + 1, first if tokens[at] == second else second) for at in body.find(first, second)
            ]
            yield fault
            yield from ([edit] for edit in fault)
    ends = body.find(";", "{", "}")
    for start, stop in pairwise(ends):
        known = body.scalars(start)
        for one, other in combinations(body.uses(start, stop), 2):
            commute = other == one + 2 and tokens[one + 1] in "+*"
            if tokens[one] != tokens[other] and known[tokens[one]] == known[tokens[other]] and not commute:
                yield [(one, one + 1, tokens[other]), (other, other + 1, tokens[one])]


def bounds(body: Body) -> Iterator[Fault]:
    for at in body.find("<", "<=", ">", ">="):
        operator = body.tokens[at]
        yield [(at, at + 1, operator[0] if "=" in operator else f"{operator}=")]
        stop = body.reach(at, 1, _PRECEDENCE[operator])
        yield body.plus(at + 1, stop, "- 1" if operator in ("<", ">=") else "+ 1")
    for at in body.find("for"):
        yield body.plus(at + 5, body.reach(at + 4, 1), "+ 1")
    for at in body.find("min", "max", "clamp"):
        comma = body.reach(at + 1, 1)
        while body.tokens[comma] == ",":
            start, comma = comma + 1, body.reach(comma, 1)
            yield from (body.plus(start, comma, term) for term in ("+ 1", "- 1"))


def dropped_terms(body: Body) -> Iterator[Fault]:
    for at in body.find("+", "-", "*", "/", "|", "^", "&", "&&", "||"):
        if body.is_binary(at):
            precedence = _PRECEDENCE[body.tokens[at]]
            yield [(at, body.reach(at, 1, precedence), "")]
            if body.tokens[at] not in "-/":
                yield [(body.reach(at, -1, precedence) + 1, at + 1, "")]
    for at in body.find("+=", "-=", "*=", "^="):
        if body.tokens[body.reach(at, 1)] == ";":
            yield [(at, at + 1, "=")]


KINDS = {"sign": signs, "index": indices, "swap": swapped_scalars, "bound": bounds, "drop": dropped_terms}


def _twin_positions(opencl: Body, glsl: Body) -> dict[int, int]:
    def spelling(token: str) -> str:
        return re.sub(r"int\((gl_.*)\)", r"\1", in_glsl(re.sub(r"^\((\w+)\)$", r"\1", token)))

    matcher = SequenceMatcher(
        None, *([*map(spelling, body.tokens)] for body in (opencl, glsl)), autojunk=False
    )
    return {a + step: b + step for a, b, size in matcher.get_matching_blocks() for step in range(size)}


def _in_twin(fault: Fault, positions: dict[int, int]) -> Fault | None:
    """None unless the twin has the same tokens at each edit, and on either side of it."""
    for start, stop, _ in fault:
        if len({positions.get(at, -at) - at for at in range(start - 1, stop + 1)}) > 1:
            return None
    return [(positions[start], positions[stop - 1] + 1, in_glsl(text)) for start, stop, text in fault]


def mutants_of(pair: Pair, kind: str, seed: int) -> list[Mutant]:
    """Every fault of the kind, shuffled. A coin picks the side, if the shader has the same code there."""
    chance = random.Random(f"{seed} {pair.name} {kind}")
    opencl, glsl = Body(pair.opencl), Body(pair.glsl)
    positions = _twin_positions(opencl, glsl)
    mutants = []
    for faulty, fault in {opencl.edited(fault): fault for fault in KINDS[kind](opencl)}.items():
        twin = _in_twin(fault, positions)
        if twin and chance.random() < 0.55:
            mutants.append(Mutant(pair, kind, "glsl", glsl.edited(twin), faulty))
        else:
            mutants.append(Mutant(pair, kind, "opencl", faulty, faulty))
    chance.shuffle(mutants)
    return mutants


def draw(pairs: list[Pair], seed: int, kinds: Collection[str] = KINDS) -> Iterator[Mutant]:
    """In rounds of one mutant for each pair and kind, so that long kernels do not crowd out short ones."""
    chance = random.Random(seed)
    for one_of_each in zip_longest(*(mutants_of(pair, kind, seed) for pair in pairs for kind in kinds)):
        yield from filter(None, chance.sample(one_of_each, len(one_of_each)))
