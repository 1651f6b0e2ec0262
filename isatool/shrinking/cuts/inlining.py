"""Puts a variable's value, or a function's body, where it is used."""

import re
from collections.abc import Iterator
from itertools import count

from tree_sitter import Node

from isatool.case.c_tokens import NAME
from isatool.shrinking.cuts.folding import PRIMARY
from isatool.shrinking.cuts.unused import removal_of
from isatool.shrinking.layout import COLUMNS
from isatool.shrinking.source import (
    Cut,
    Source,
    Span,
    applied,
    contains,
    in_place_of,
    names_in,
    statement_of,
)
from isatool.tuning.syntax.grammar import descendants, integer_of, text_of
from isatool.tuning.syntax.source import Declaration, Function

_INTEGER_TYPE = re.compile(r"bool|(unsigned )?u?(int|long|short)(\d+_t)?|size_t|unsigned")
_SPECIALISED = re.compile(r"(layout\s*\(\s*constant_id[^()]*\)|\[\[vk::constant_id[^\]]*\]\])\s*")


def constants(source: Source) -> Iterator[Cut]:
    """Inlines whole numbers, and variables that are only another's name."""
    for variable, value in _unchanging(source):
        is_number = value.type in ("true", "false") or integer_of(text_of(value)) is not None
        if is_number and _INTEGER_TYPE.fullmatch(text_of(variable.type)):
            yield _inlined(source, variable, value)
        elif value.type == "identifier":
            other = source.parsed.resolve(text_of(value), source.file, value.start_byte)
            if other and _is_unchanging(source, other) and text_of(other.type) == text_of(variable.type):
                yield _inlined(source, variable, value)


def specialisations(source: Source) -> Iterator[Cut]:
    """Makes plain constants of specialisation constants."""
    return ((Span(*each.span()),) for each in _SPECIALISED.finditer(source.text))


def variables(source: Source) -> Iterator[Cut]:
    """Inlines those that are used once, where the statement then still fits a line."""
    for variable, value in _unchanging(source):
        if len(uses := source.uses[variable]) == 1:
            column = uses[0].start - source.text.rfind("\n", 0, uses[0].start)
            rest = source.text.find("\n", uses[0].end) - uses[0].end
            if column + len(source.of(value)) + rest < COLUMNS and not _is_hidden(
                source, value, uses[0].start
            ):
                yield _inlined(source, variable, value)


def _unchanging(source: Source) -> Iterator[tuple[Declaration, Node]]:
    for variable, uses in source.uses.items():
        value, node = variable.value, variable.node
        is_counter = node.parent is not None and node.parent.type == "for_statement"
        is_plain = node.type == "declaration" and not (is_counter or variable.wrappers)
        if uses and value and is_plain and value.type != "initializer_list":
            is_specialised = "constant_id" in variable.qualifiers
            yield from [(variable, value)] * (_is_unchanging(source, variable) and not is_specialised)


def _is_unchanging(source: Source, variable: Declaration) -> bool:
    return not any(each.assignment for each in source.uses[variable])


def _is_hidden(source: Source, value: Node, offset: int) -> bool:
    """True if a name in the value means something else at that place."""
    resolve = source.parsed.resolve
    return any(
        resolve(name, source.file, offset) is not resolve(name, source.file, value.start_byte)
        for name in names_in(value)
    )


def _inlined(source: Source, variable: Declaration, value: Node) -> Cut:
    text = _operand(source.of(value), value)
    return removal_of(source, variable), *(Span(use.start, use.end, text) for use in source.uses[variable])


def _operand(text: str, node: Node) -> str:
    return text if node.type in PRIMARY and not text.startswith("-") else f"({text})"


def functions(source: Source) -> Iterator[Cut]:
    """Inlines those that are called once, and return only at their end."""
    for function in source.parsed.functions:
        calls, last = source.argument_lists(function), function.body.named_children[-1:]
        returns = [*descendants(function.body, "return_statement")]
        if len(re.findall(rf"\b{re.escape(function.name)}\b", source.text)) != 2 or len(calls) != 1:
            continue
        call, statement = calls[0].parent, statement_of(calls[0])
        is_simple = statement.type in ("expression_statement", "declaration", "return_statement")
        fits = len(calls[0].named_children) == len(source.parsed.parameters(function))
        is_in_function = any(contains(each.body, calls[0].start_byte) for each in source.parsed.functions)
        if call and is_in_function and is_simple and fits and returns in ([], last):
            yield _inlined_function(source, function, call, calls[0].named_children, returns)


def _inlined_function(
    source: Source, function: Function, call: Node, arguments: list[Node], returns: list[Node]
) -> Cut:
    """A parameter whose argument is a variable becomes that variable. The others are declared."""
    node, body = function.node, function.body
    given = dict(zip(source.parsed.parameters(function), arguments, strict=True))
    caller = next(each.node for each in source.parsed.functions if contains(each.node, call.start_byte))
    outside = set(NAME.findall(source.of(caller))) | {each.name for each in source.uses if not each.is_local}
    taken, renames, declared = set(NAME.findall(source.text)), list[Span](), []
    for variable in (each for each in source.uses if node.start_byte <= each.node.start_byte < node.end_byte):
        argument, name = given.get(variable), variable.name
        is_copied = not _is_unchanging(source, variable) and not {"out", "inout"} & variable.qualifiers
        if argument and argument.type == "identifier" and not (is_copied and not variable.wrappers):
            name, argument = text_of(argument), None
        elif name in outside:
            taken.add(name := next(new for n in count(2) if (new := f"{variable.name}{n}") not in taken))
        renames += [Span(use.start, use.end, name) for use in source.uses[variable]]
        renames.append(in_place_of(variable.identifier, name))
        if argument:
            declared.append((source.span(variable.node), source.of(argument)))

    def renamed(start: int, end: int) -> str:
        inside = [Span(a - start, b - start, new) for a, b, new in renames if start <= a < end]
        return applied(source.text[start:end], inside)

    head = "".join(f"{renamed(start, end)} = {value};\n" for (start, end, _), value in declared)
    code = head + renamed(body.start_byte + 1, returns[0].start_byte if returns else body.end_byte - 1)
    values = [each for statement in returns for each in statement.named_children]
    result = "".join(_operand(renamed(each.start_byte, each.end_byte), each) for each in values)
    start, end, _ = source.span(statement := statement_of(call))
    code += source.text[start : call.start_byte] + result + source.text[call.end_byte : end]
    # A declaration must stay in its scope, and any other statement may be the body of a loop.
    code = code if statement.type == "declaration" else f"{{\n{code}}}"
    return source.span(node), Span(start, end, f"\n{code}")
