"""What a kernel does with each name, read from the text of a C-like language.

A value has the roles of all that it flows into. The reading ignores scopes and the order of statements, and
takes a macro for a function, so it errs towards giving a name too many roles.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from typing import Literal, NamedTuple

from isatool.case.c_tokens import tokens_of, without_comments

Role = Literal[
    "index", "masked-index", "modular-index", "stride", "loop", "guard", "shift", "divisor", "flag"
]
"""A `stride` is a factor of an index, a `guard` is compared with a work-item's id, and a `flag` picks a
branch."""


class Group(NamedTuple):
    bracket: str
    items: list["Item"]


Item = str | Group

_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(\([^)\n]*\))?(.*)", re.MULTILINE)
_SHIFT = re.compile(r"<<\s*(\d)[uU]?\b")
_NUMBER = re.compile(r"(\d+(?:\.\d*)?(?:e\d+)?)[uUfFhH]*", re.ASCII)
_CLAMP = re.compile(r"f?min|f?max|clamp|step|smoothstep")
_ID = re.compile(r"get_\w+_id|gl_\w+(ID|Index)")
_MEMORY_FUNCTION = re.compile(
    r"vloada?_?(half)?\d*|(read_image|texel|texture|imageLoad|coopMat(Load|Store))\w*"
)
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_DEEPEST = 100
_KEYWORDS = frozenset({"for", "while", "if", "switch", "layout", "__attribute__", "return"})
_SEPARATORS = frozenset({",", "?", ":", "&&", "||"})
_ASSIGNMENTS = frozenset(f"{operator}=" for operator in ["", "<<", ">>", *"-+*/%&|^"])
_COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})


class Roles:
    """A member goes by its name with a dot in front, as in `.width`."""

    def __init__(self, code: str) -> None:
        self._sources: dict[str, set[str]] = defaultdict(set)
        """Maps a name to those assigned to it. "&x" and "%x" stand for x after that operator."""
        self._sinks: dict[Role, set[str]] = defaultdict(set)
        self._subscripts: list[tuple[set[str], set[str]]] = []
        self._products: list[tuple[set[str], set[str]]] = []
        self._comparisons: list[tuple[set[str], set[str]]] = []
        self._equalities: list[tuple[set[str], set[str]]] = []
        self._clamps: list[tuple[set[str], set[str]]] = []
        self._pointers: set[str] = set()
        code = without_comments(code.replace("\\\n", " ").replace("->", "."))
        code = _SHIFT.sub(lambda shift: f"* {1 << int(shift[1])}", code)
        code = _DEFINE.sub(lambda m: f"{m[1]}{m[2] or '()'}{{return {m[3]};}}", code)
        words = [token.text for token in tokens_of(code)]
        tokens = ["." * (before == ".") + word for before, word in pairwise(["", *words]) if word != "."]
        self.names = set(tokens)
        self._block(_nested(tokens), function="")

    def of(self, names: Iterable[str], buffers: set[str]) -> set[Role]:
        """`buffers` are the names that hold data. A comparison with data is no guard."""
        sinks: dict[Role, set[str]] = self._sinks | {
            "stride": self._strides(),
            "guard": self._guards(buffers),
        }
        reached = {role: self._upstream(each) for role, each in sinks.items()}
        roles = {role for role, upstream in reached.items() if not upstream.isdisjoint(names)}
        bounded: dict[str, Role] = {"&": "masked-index", "%": "modular-index"}
        for sign, role in bounded.items():
            inner = {name[1:] for name in reached.get("index", ()) if name.startswith(sign)}
            roles |= {role} if not self._upstream(inner).isdisjoint(names) else set()
        return roles

    def indices_into(self, array: set[str]) -> set[str]:
        """Returns the names and whole numbers that an index into the array is made of."""
        bases = {name for base, _ in self._subscripts for name in base}
        views = {name for name in bases if self._is_view(name, array)}
        return self._upstream(set().union(*(index for base, index in self._subscripts if base & views)))

    def products_in(self, indices: set[str]) -> Iterator[tuple[set[str], set[str]]]:
        """Yields the names behind the two factors of each product among `indices`, in both orders."""
        for one, other in self._products:
            if one | other <= indices:
                factors = self._upstream(one), self._upstream(other)
                yield from (factors, factors[::-1])

    def limits_on(self, array: set[str], buffers: set[str]) -> Iterator[float]:
        """Yields the constants that a value derived from the array is compared with or clamped to."""
        for sides in (*self._comparisons, *self._clamps):
            for one, other in (sides, sides[::-1]):
                constants = self._upstream(other)
                if self._upstream(one) & array and constants.isdisjoint(buffers):
                    yield from (float(name) for name in constants if _NUMBER.fullmatch(name))

    def choices_of(self, names: set[str]) -> list[int]:
        """Returns the whole numbers that a scalar is tested to be equal to."""
        pairs = (each for sides in self._equalities for each in (sides, sides[::-1]))
        others = (other for one, other in pairs if one & names and len(one) <= 2)
        return [
            int(name)
            for other in others
            for name in self._upstream(other)
            if name.isdecimal() and len(name) < 3
        ]

    def _is_view(self, name: str, array: set[str]) -> bool:
        return name in array or (name in self._pointers and not self._upstream({name}).isdisjoint(array))

    def _strides(self) -> set[str]:
        indices = self._upstream(self._sinks["index"])
        products = (each for each in self._products if each[0] | each[1] <= indices)
        scaled = (
            one | other
            for one, other in products
            if not any(all(map(str.isdecimal, f)) for f in (one, other))
        )
        return set().union(*scaled)

    def _guards(self, buffers: set[str]) -> set[str]:
        guards = set()
        for sides in self._comparisons:
            for one, other in (sides, sides[::-1]):
                upstream = self._upstream(other, unmasked=True)
                if any(map(_ID.fullmatch, upstream)) and upstream.isdisjoint(buffers):
                    guards |= one
        return guards

    def _upstream(self, names: set[str], unmasked: bool = False) -> set[str]:
        seen, waiting = set(names), list(names)
        while waiting:
            name = waiting.pop()
            found = self._sources.get(name, set()) | ({name.lstrip("&%")} if unmasked else set())
            waiting += found - seen
            seen |= found
        return seen

    def _block(self, items: list[Item], function: str) -> None:
        statement: list[Item] = []
        for item in (*items, ";"):
            if isinstance(item, Group) and item.bracket == "{":
                self._block(item.items, self._defined(statement) or function)
            elif item != ";":
                statement.append(item)
                continue
            else:
                self._statement(statement, function)
            statement = []

    def _defined(self, head: list[Item]) -> str | None:
        """Returns the name of the function whose body follows `head`, if it is one."""
        match head:
            case [*_, str(name), Group("(", parameters)] if name not in _KEYWORDS:
                for position, parameter in enumerate(_split(parameters, {","})):
                    if declared := _last_name(parameter):
                        self._sources[declared].add(f"{name} {position}")
                        self._pointers |= {declared} if "*" in parameter else set()
                return name
        self._statement(head, "")
        return None

    def _statement(self, items: list[Item], function: str) -> None:
        while len(items) > 1 and items[0] in ("for", "while", "if", "switch", "else", "do"):
            keyword, *items = items
            if keyword not in ("else", "do") and isinstance(header := items.pop(0), Group):
                known = len(self._comparisons)
                parts = [self._value(part) for part in _split(header.items, {";"})]
                if keyword in ("if", "switch"):
                    self._sinks["flag"].update(*parts)
                else:
                    self._sinks["loop"].update(*parts, *(a | b for a, b in self._comparisons[known:]))
        values = self._value(items)
        if items[:1] == ["return"]:
            self._sources[function] |= values

    def _value(self, items: list[Item]) -> set[str]:
        """Returns the names that the value of an expression comes from."""
        if "," in items:
            return set().union(*map(self._value, _split(items, {","})))
        at = next((i for i, item in enumerate(items) if isinstance(item, str) and item in _ASSIGNMENTS), None)
        if at is not None:
            return self._assign(items[:at], str(items[at]), items[at + 1 :])
        names: set[str] = set()
        for part in _split(items, _SEPARATORS):
            operands = [
                set().union(*map(self._operand, _split(each, {"|", "^"})))
                for each in _split(part, _COMPARISONS)
            ]
            self._comparisons += pairwise(operands)
            if "==" in part or "!=" in part:
                self._equalities += pairwise(operands)
            elif "?" in items and not names and len(operands) == 1:
                self._sinks["flag"] |= operands[0] if part == items[: items.index("?")] else set()
            names |= operands[0] if len(operands) == 1 else set()
        return names

    def _assign(self, target: list[Item], operator: str, expression: list[Item]) -> set[str]:
        # A chain of assignments is one level deep, however long it is.
        *middle, last = _split(expression, _ASSIGNMENTS)
        names = self._value(last if operator == "=" else [*target, operator[:-1], Group("(", last)])
        for each in (target, *middle):
            self._operand(each)
            name = _last_name(each) or ""
            self._sources[name] |= names
            self._pointers |= {name} if "*" in each[1:] else set()
        return names

    def _operand(self, items: list[Item]) -> set[str]:
        terms = [self._term(before, item) for before, item in pairwise(["", *items])]
        for at, item in enumerate(items):
            if item == "*" and at:
                self._products.append((_factor(items, terms, at, -1), _factor(items, terms, at, 1)))
            elif item in ("/", "%", "<<", ">>"):
                self._sinks["shift" if item in ("<<", ">>") else "divisor"] |= _factor(items, terms, at, 1)
            if item == "%":
                for left in _beside(items, terms, at, -1):
                    terms[left] = _bounded("%", terms[left])
        names = set().union(*terms)
        bare = {
            item
            for before, item, after in zip(["", *items], items, [*items[1:], ""], strict=False)
            if isinstance(item, str)
            and item in self._pointers
            and not isinstance(after, Group)
            and before != "*"
        }
        if bare and ("+" in items or "-" in items):
            self._index(bare, names - bare)
            return bare
        return _bounded("&", names) if "&" in items[1:] else names

    def _term(self, before: Item, item: Item) -> set[str]:
        if isinstance(item, str):
            if number := _NUMBER.fullmatch(item):
                return {number[1]}
            return {item} if item.lstrip(".").isidentifier() else set()
        if isinstance(before, str) and _ID.fullmatch(before):
            return set()
        if item.bracket == "[":
            self._index({before} if isinstance(before, str) else set(), self._value(item.items))
            return set()
        arguments = [self._value(each) for each in _split(item.items, {","})]
        if isinstance(before, str) and before.isidentifier():
            for position, argument in enumerate(arguments):
                self._sources[f"{before} {position}"] |= argument
            if _CLAMP.fullmatch(before):
                self._clamps += combinations(arguments[:3], 2)
            if addressed := _addressed(before, arguments):
                memory, index = addressed
                width = set(re.findall(r"\d+", before))
                self._products += [(index, width)] if width else []
                self._index(memory, index | width)
                return memory
        return set().union(*arguments)

    def _index(self, base: set[str], index: set[str]) -> None:
        self._sinks["index"] |= index
        self._subscripts.append((base, index))


def _addressed(function: str, arguments: list[set[str]]) -> tuple[set[str], set[str]] | None:
    """Returns the memory and the index, for a built-in function that takes both."""
    if function.startswith("vstore"):
        arguments = arguments[1:]
    elif function.startswith(("write_image", "imageStore", "imageAtomic")):
        arguments = arguments[:2]
    elif not _MEMORY_FUNCTION.fullmatch(function):
        return None
    if not arguments:
        return None
    memory, *index = arguments[::-1] if function.startswith("v") else arguments
    return memory, set().union(*index)


def _bounded(operator: str, names: set[str]) -> set[str]:
    return {name if name.startswith("&") else operator + name.lstrip("%") for name in names}


def _factor(items: list[Item], terms: list[set[str]], at: int, step: int) -> set[str]:
    return set().union(*(terms[each] for each in _beside(items, terms, at, step)))


def _beside(items: list[Item], terms: list[set[str]], at: int, step: int) -> Iterator[int]:
    """Yields the positions of the operand that lies next to the operator at `at`."""
    while 0 <= (at := at + step) < len(items) and (terms[at] or isinstance(items[at], Group)):
        yield at


def _last_name(items: list[Item]) -> str | None:
    """Returns the variable in a declaration, or at the root of what is assigned to."""
    return next((item for item in reversed(items) if isinstance(item, str) and item.isidentifier()), None)


def _split(items: list[Item], separators: set[str] | frozenset[str]) -> Iterator[list[Item]]:
    part: list[Item] = []
    for item in items:
        if isinstance(item, str) and item in separators:
            yield part
            part = []
        else:
            part.append(item)
    yield part


def _nested(tokens: list[str]) -> list[Item]:
    """The branches of an `#if` can leave brackets unpaired, so a closer that fits no opener is dropped."""
    stack = [Group("", [])]
    for token in tokens:
        if token in _CLOSERS:
            if stack[-1].bracket == _CLOSERS[token]:
                stack.pop()
        elif token not in _CLOSERS.values():
            stack[-1].items.append(token)
        elif len(stack) < _DEEPEST:
            stack[-1].items.append(group := Group(token, []))
            stack.append(group)
    return stack[0].items
