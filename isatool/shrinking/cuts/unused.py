"""Removes what nothing uses: functions, types, variables, parameters and members."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from isatool.case.c_tokens import NAME, Tokens
from isatool.shrinking.source import Cut, Source, Span, contains, statement_of
from isatool.tuning.syntax.grammar import descendants, part_of, text_of
from isatool.tuning.syntax.source import Declaration

_TYPES = ("struct_specifier", "union_specifier", "class_specifier", "enum_specifier", "alias_declaration")
_WITH_DECLARATORS = frozenset({"struct", "union", "class", "enum", "buffer", "uniform", "="})


class Item(NamedTuple):
    """A declaration or a definition at the top level."""

    span: Span
    defined: set[str]
    used: set[str]


def items_of(source: Source) -> list[Item]:
    """It splits by tokens, since the tree has no node for an item that is all qualifiers."""
    names = [*_global_names(source)]
    return [
        Item(
            span,
            {text_of(name) for name in names if span.start <= name.start_byte < span.end},
            set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", source.text[span.start : span.end])),
        )
        for span in _top_level(source.text)
    ]


def unused_items(source: Source) -> Iterator[Cut]:
    """The later come first, since they may use the earlier."""
    items = items_of(source)
    needed = {"main", *NAME.findall(source.entry)}
    needed |= set(NAME.findall(" ".join(re.findall(r"#pragma.*", source.text))))
    unused = items
    while reached := [each for each in unused if not each.defined or each.defined & needed]:
        needed.update(*(each.used for each in reached))
        unused = [each for each in unused if each not in reached]
    return ((each.span,) for each in reversed(unused))


def unused_variables(source: Source) -> Iterator[Cut]:
    """A variable that is only assigned goes with its assignments."""
    for variable, uses in source.uses.items():
        node = variable.node
        if node.type != "declaration" or (node.parent and node.parent.type == "for_statement"):
            continue
        if (uses or not variable.is_local) and not source.is_own_storage(variable):
            continue
        changes = {each.assignment.parent for each in uses if each.assignment and each.assignment.parent}
        statements = [each for each in changes if each.type == "expression_statement"]
        if all(any(contains(each, use.start) for each in statements) for use in uses):
            yield (removal_of(source, variable), *map(source.removal, statements))


def removal_of(source: Source, variable: Declaration) -> Span:
    declarators = variable.node.children_by_field_name("declarator")
    if len(declarators) == 1:
        return source.removal(variable.node)
    return source.removal_from_list(variable.declarator, declarators)


def unused_parameters(source: Source) -> Iterator[Cut]:
    for function in source.parsed.functions:
        parameters = source.parsed.parameters(function)
        calls = [each.named_children for each in source.argument_lists(function)]
        if any(len(each) != len(parameters) for each in calls):
            continue
        nodes = [each.node for each in parameters]
        for at, parameter in enumerate(parameters):
            if not source.uses[parameter]:
                own = source.removal_from_list(parameter.node, nodes)
                # HLSL has a semantic after the name.
                semantic = re.match(r"(\s*:\s*\w+)?", source.text[own.end :])
                own = own._replace(end=own.end + (semantic.end() if semantic else 0))
                yield (own, *(source.removal_from_list(each[at], each) for each in calls))


def unused_members(source: Source) -> Iterator[Cut]:
    for member in reversed(source.parsed.declarations):
        is_named = source.uses[member] or re.search(rf"(\.|->)\s*{member.name}\b", source.text)
        if member.is_member and not is_named and statement_of(member.node) == member.node:
            yield (removal_of(source, member),)


def _global_names(source: Source) -> Iterator[Node]:
    for each in source.parsed.declarations:
        is_global = not each.is_member or source.parsed.resolve(each.name, source.file, 0) is each
        yield from [each.identifier] * (is_global and not each.is_local)
    for node in source.nodes("function_declarator", "type_definition"):
        for declarator in node.children_by_field_name("declarator"):
            yield from [*descendants(declarator, "identifier", "type_identifier", "primitive_type")][:1]
    for node in source.nodes(*_TYPES, "enumerator"):
        is_definition = node.type not in _TYPES[:-1] or part_of(node, "body")
        if is_definition and (name := part_of(node, "name")):
            yield name


def _top_level(text: str) -> Iterator[Span]:
    """What a namespace or `extern "C"` holds is at the top level too."""
    code, first, at = Tokens(text), 0, 0
    while at < len(code.all):
        word, end = code.text(at), code.partners.get(at, at)
        head = {code.text(each) for each in range(first, at)} if word == "{" else set()
        if word == "}" or (word == "{" and ("namespace" in head or head == {"extern"})):
            first, end = at + 1, at
        elif word == ";" or (word == "{" and (code.text(at - 1) == ")" or not head & _WITH_DECLARATORS)):
            end += word == "{" and code.text(end + 1) == ";"
            yield Span(code.all[first].start, code.all[end].end)
            first = end + 1
        at = end + 1
