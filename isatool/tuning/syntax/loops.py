"""A kernel's `for` loops, and the proof that one's trip count is known when it starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from isatool.case.c_tokens import DIRECTIVE, Tokens
from isatool.tuning.syntax.effects import BARRIER, SUBGROUP, Use, any_match
from isatool.tuning.syntax.grammar import (
    HLSL_ATTRIBUTE,
    PARENTHESES,
    SHADERS,
    ancestors,
    descendants,
    integer_of,
    parse_expression,
    part_of,
    text_of,
)
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.preprocessor import Arm
from isatool.tuning.syntax.source import Declaration, Function

LOOPS = ("for_statement", "while_statement", "do_statement", "for_range_loop")
WIDE_INTEGER = re.compile(r"(unsigned |signed )?long( long)?( int)?|ulong|u?int64_t|size_t|ptrdiff_t")
_INTEGER = re.compile(r"int|uint|unsigned( int)?|u?int32_t")
_MOST_CONSTANT_TRIPS = 64
_HINT = re.compile(
    rf"\s*(#\s*pragma\s+(no)?unroll\b.*|\[\[[^\[\]]*\]\]|__attribute__\s*{PARENTHESES}|{HLSL_ATTRIBUTE})\s*"
)
_BUILT_IN = re.compile(
    r"gl_(NumWorkGroups|WorkGroup(Size|ID)|(Local|Global)InvocationID|LocalInvocationIndex|SubgroupSize)"
    r"|gl_NumSubgroups|(thread|block)Idx|(block|grid)Dim|warpSize|get_local_(size|id)"
)
_WIDE_BUILT_IN = re.compile(r"get_(global_(size|id)|group_id|num_groups)")
_PURE = frozenset({"min", "max", "clamp"})
_OPERATORS = frozenset("( ) , + - * / % << >> & | ^ ~ ? : < <= > >= == != && || !".split())  # noqa: SIM905
_SHARED = frozenset(
    {"volatile", "shared", "groupshared", "local", "static", "buffer", "global", "device", "managed"}
)
_NOT_COPYABLE = frozenset(
    {"goto", "static", "local", "__local", "__shared__", "__LINE__", "__COUNTER__", "_Pragma", "##"}
)


@dataclass(frozen=True, eq=False)
class Loop:
    kernel: Kernel
    function: Function
    node: Node

    def part(self, name: str) -> Node | None:
        return self.node.child_by_field_name(name)

    @property
    def header_end(self) -> int:
        return next(child.end_byte for child in self.node.children if child.type == ")")

    @cached_property
    def start(self) -> int | None:
        """Returns where it starts, with its hint. None if a directive or a macro before it may be one."""
        file = self.function.file
        lead = file.lead_of(self.node)
        before = file.code[lead : self.node.start_byte]
        if not before.strip() or _HINT.fullmatch(before):
            return self.node.start_byte - len(before.lstrip())
        is_unclear = file.parsed_code[lead : self.node.start_byte].strip() or re.search(r"pragma|\[", before)
        return None if is_unclear else self.node.start_byte

    @property
    def hint(self) -> str:
        return self.function.file.code[self.start : self.node.start_byte].strip() if self.start else ""

    @property
    def place(self) -> str:
        return self.kernel.place(self.function.file, self.node.start_byte)

    def holds(self, other: "Loop") -> bool:
        """True if the other loop is inside it, or in a function that it calls."""
        if other.function is not self.function:
            return other.function.name in self.words
        return self.node.start_byte < other.node.start_byte < self.node.end_byte

    @cached_property
    def words(self) -> set[str]:
        """Returns those of its body, and of all that it calls in this build."""
        body = self.function.file.parsed_code[self.header_end : self.node.end_byte]
        return self.kernel.effects.reachable_words(body, Arm.POSSIBLE)

    @cached_property
    def trips(self) -> int | None:
        """Returns the count that a short loop's header gives in this build. It only guides the search."""
        first = re.fullmatch(r"[\w\s]*?(\w+)\s*=([^,;]*);?", text_of(self.part("initializer")))
        update = re.sub(r"(\+|-)\1(\w+)|(\w+)(\+|-)\4", r"\2\3 \1\4= 1", text_of(self.part("update")))
        if not first or not (step := re.fullmatch(rf"{first[1]}\s*([-+*/]|<<|>>|)=(.*)", update, re.DOTALL)):
            return None
        counter, known = first[1], dict(self.kernel.constants)

        def value(expression: str) -> int | None:
            return self.kernel.source.constant(expression, self.function.file, self.header_end, known)

        current = value(first[2])
        for trips in range(_MOST_CONSTANT_TRIPS + 1):
            if current is None:
                break
            known[counter] = current
            if not (goes_on := value(text_of(self.part("condition")))):
                return None if goes_on is None else trips
            current = value(f"{counter} {step[1]} ({step[2]})" if step[1] else step[2])
        return None


class Counter(NamedTuple):
    """It moves by a fixed step towards a fixed bound, and the loop ends only there, or by a return."""

    name: str
    comparison: str
    bound: Node
    step: Node | None
    """None stands for 1."""
    type: str
    is_wide: bool


def loops_of(kernel: Kernel) -> Iterator[Loop]:
    for function in kernel.functions:
        for node in descendants(function.body, "for_statement"):
            previous = node.prev_sibling
            # A macro that the grammar could not place may be a hint.
            if not node.has_error and not (previous and previous.has_error):
                yield Loop(kernel, function, node)


def counter_of(loop: Loop) -> Counter | None:
    """Returns None unless the loop's passes can be shared out between two copies of its body."""
    condition, update = loop.part("condition"), loop.part("update")
    if not (condition and update and condition.type == "binary_expression") or loop.function.node.has_error:
        return None
    left, bound = condition.child_by_field_name("left"), condition.child_by_field_name("right")
    name, comparison = text_of(left), text_of(condition.child_by_field_name("operator"))
    step, sign = update.child_by_field_name("right"), text_of(update.child_by_field_name("operator"))
    moved = update.child_by_field_name("left") or update.child_by_field_name("argument")
    signs = {"<": ("++", "+="), "<=": ("++", "+="), ">": ("--", "-="), ">=": ("--", "-=")}
    if not bound or text_of(moved) != name or sign not in signs.get(comparison, ()) or not _is_copyable(loop):
        return None
    if not _keeps_its_shape(loop, condition) or not _keeps_its_shape(loop, update):
        return None
    declaration = loop.kernel.source.resolve(name, loop.function.file, loop.header_end)
    if not declaration or not _is_own(loop, declaration) or not (bits := _bits_of(loop, declaration)):
        return None
    bound_bits, step_bits = (_fixed_bits(loop, text_of(each) or "1", name) for each in (bound, step))
    # GLSL's signed integers wrap, where C's may be taken not to.
    most_bound_bits = bits if loop.kernel.source.language in SHADERS else 64
    if not (0 < bound_bits <= most_bound_bits and 0 < step_bits <= bits):
        return None
    return Counter(name, comparison, bound, step, text_of(declaration.type), is_wide=bits == 64)


def _keeps_its_shape(loop: Loop, node: Node) -> bool:
    """A macro with no parentheses round it may bring an operator that binds more loosely."""
    expanded = parse_expression(loop.kernel.source.preprocessor.expanded(text_of(node)))
    return all(
        text_of(part_of(expanded, name)) == text_of(part_of(node, name)) for name in ("left", "operator")
    )


def _is_copyable(loop: Loop) -> bool:
    file, effects = loop.function.file, loop.kernel.effects
    header, body = file.code[loop.node.start_byte : loop.header_end], _body_code(loop)
    function = file.code[loop.function.node.start_byte : loop.function.node.end_byte]
    if "#" in header or re.search(r"\bgoto\b|\[\s*&|#\s*(include|define|undef)", function):
        return False
    tokens, hidden = Tokens(body), effects.macro_words(body)
    words = {token.text for token in tokens.all}
    brackets = sum(token.text in "()[]{}" for token in tokens.all)
    if brackets != 2 * len(tokens.partners) or not _has_whole_conditionals(body):
        return False
    # Copies are indented, which could split a word that a backslash continues.
    if re.search(r"\w\s?\\\n\w", body):
        return False
    if _NOT_COPYABLE & (words | hidden) or {"break", "case", "default"} & hidden:
        return False
    # Only the first of a macro's statements would be in a loop that has no braces.
    if ";" in hidden and tokens.text(0) != "{":
        return False
    inner = [each for each in descendants(loop.node, *LOOPS, "switch_statement") if each != loop.node]
    for token in tokens.all:
        is_inner = any(each.start_byte <= loop.header_end + token.start < each.end_byte for each in inner)
        if token.text in ("break", "case", "default") and not is_inner:
            return False
    # Lanes whose trip counts differ would be in different copies, and miss one another there.
    reached = effects.reachable_words(body, Arm.DEAD)
    leaves_early = any_match(BARRIER, reached) and "return" in words | hidden
    return not leaves_early and not any_match(SUBGROUP, filter(lambda word: "gl_" not in word, reached))


def _body_code(loop: Loop) -> str:
    return loop.function.file.code[loop.header_end : loop.node.end_byte]


def _has_whole_conditionals(code: str) -> bool:
    depth = 0
    for directive in DIRECTIVE.finditer(code):
        if depth == 0 and directive[1] in ("elif", "else", "endif"):
            return False
        depth += directive[1].startswith("if") - (directive[1] == "endif")
    return depth == 0


def _is_own(loop: Loop, variable: Declaration) -> bool:
    """True if it is the work-item's own, has no other name, and is left alone by the loop's body."""
    file, effects, name = loop.function.file, loop.kernel.effects, variable.name
    if not variable.is_local or variable.wrappers or _SHARED & variable.qualifiers:
        return False
    if name in loop.kernel.source.preprocessor.macros:
        return False
    if loop.kernel.source.language not in SHADERS:
        start, end = variable.identifier.end_byte, variable.scope.end_byte
        escapes = any(each.use == Use.ESCAPED for each in effects.mentions(name, file, start, end))
        if escapes or {name, "##"} & effects.macro_words(file.code[start:end]):
            return False
    return not effects.may_change(name, file, loop.header_end, loop.node.end_byte)


def _bits_of(loop: Loop, variable: Declaration) -> int:
    return 0 if variable.wrappers else _type_bits(loop.kernel.source.type_name(variable))


def _type_bits(name: str) -> int:
    return 32 if _INTEGER.fullmatch(name) else 64 if WIDE_INTEGER.fullmatch(name) else 0


def is_fixed(loop: Loop, expression: str, counter: str) -> bool:
    """True for an integer expression that has no effect, and is the same in every pass."""
    return _fixed_bits(loop, expression, counter) > 0


def _fixed_bits(loop: Loop, expression: str, counter: str) -> int:
    """Returns the width of an integer expression that is the same in every pass, and 0 for any other."""
    source = loop.kernel.source
    if counter in loop.kernel.effects.macro_words(expression):
        return 0
    code, bits = Tokens(source.preprocessor.expanded(expression)), [32]
    for at, (word, _, _) in enumerate(code.all):
        if word == counter or (word in ("*", "&") and code.text(at - 1) in _OPERATORS - {")"} | {""}):
            return 0
        # What is left of a macro takes arguments or has several meanings, and `.5` is a float.
        if word in source.preprocessor.macros or (word == "." and code.text(at + 1)[:1].isdigit()):
            return 0
        if word in _OPERATORS or word == "." or code.text(at - 1) == ".":
            continue
        if (literal := integer_of(word)) is not None:
            bits.append(64 if "l" in word.lower() or literal >= 2**31 else 32)
        elif variable := source.resolve(word, loop.function.file, loop.header_end):
            members, last = [], at
            while code.text(last + 1) == ".":
                members.append(code.text(last := last + 2))
            is_called = code.text(last + 1) == "("
            bits.append(0 if is_called else _variable_bits(loop, variable, members))
        elif any(function.name == word for function in source.functions):
            return 0
        else:
            is_narrow = _BUILT_IN.fullmatch(word) or word in _PURE
            bits.append(32 if is_narrow else 64 if _WIDE_BUILT_IN.fullmatch(word) else _type_bits(word))
    return max(bits) if all(bits) else 0


def _variable_bits(loop: Loop, variable: Declaration, members: list[str]) -> int:
    is_template_parameter = any(each.type == "template_parameter_list" for each in ancestors(variable.node))
    is_read_only = (
        bool({"const", "constexpr", "uniform", "cbuffer"} & variable.qualifiers) or is_template_parameter
    )
    is_read_only |= "ConstantBuffer" in variable.qualifiers
    is_constant = is_read_only and not variable.wrappers and not _SHARED & variable.qualifiers
    if not (is_constant or _is_own(loop, variable)):
        return 0
    if not members:
        return _bits_of(loop, variable)
    # A member of a buffer reference is in memory, so only a variable's own members are taken.
    if len(members) > 1 or not _is_aggregate(loop, variable):
        return 0
    widths = [_bits_of(loop, each) for each in loop.kernel.source.named(members[0]) if each.is_member]
    return max(widths) if widths and all(widths) else 0


def _is_aggregate(loop: Loop, variable: Declaration) -> bool:
    """True for an instance of a uniform block, or of a struct that the source defines."""
    if variable.type and variable.type.type == "struct_specifier":
        return True
    name = re.escape(re.sub(r"ConstantBuffer\s*<\s*(\w+)\s*>", r"\1", loop.kernel.source.type_name(variable)))
    return any(
        re.search(rf"\bstruct\s+{name}\b|\}}\s*{name}\s*;", each.code) for each in loop.kernel.source.files
    )
