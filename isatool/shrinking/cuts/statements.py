"""Removes statements, and takes the loops and branches from around them."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from isatool.shrinking.cuts.folding import arms_of, without_braces
from isatool.shrinking.cuts.unused import items_of
from isatool.shrinking.guards import Guards
from isatool.shrinking.source import BLOCK, LOOPS, Cut, Source, Span
from isatool.tuning.syntax.grammar import ancestors, descendants, part_of

_SIMPLE = ("expression_statement", "return_statement", "break_statement", "continue_statement")
_JUMPS = ("break_statement", "continue_statement")
_ADORNMENT = re.compile(
    r"^[ \t]*#(?!version).*\n|\[\[(?!vk::)[^\[\]]*\]\] *|\[(?:unroll|loop|branch|flatten)\] *"
    r'|\b_Pragma\([^()]*\) *|(?:namespace \w*|extern "C")\s*\{\s*\}',
    re.MULTILINE,
)


def statements(source: Source) -> Iterator[Cut]:
    """The largest come first, since each success spares the tests of all that it holds."""
    guards = Guards(source)
    nodes = source.nodes(*_SIMPLE, *LOOPS, BLOCK, "if_statement", "else_clause", "switch_statement")
    cuts = [
        source.span(node) if node.type == "else_clause" else source.removal(node)
        for node in (*nodes, *source.nodes("case_statement"))
        if _stands_alone(node) and not _gives_a_value(node) and guards.may_remove(node)
    ]
    items = items_of(source)
    definitions = Counter(name for each in items for name in each.defined)
    # Nothing tells which of several overloads is called, or whether an item with no name matters.
    cuts += [each.span for each in items if all(definitions[name] > 1 for name in each.defined)]
    kept = re.compile(r"local_size_x")
    cuts = [each for each in cuts if not kept.search(source.text, each.start, each.end)]
    return ((each,) for each in sorted(cuts, key=lambda each: each.start - each.end))


def _stands_alone(node: Node) -> bool:
    """The only statement of a loop or a branch goes with that."""
    parent = node.parent
    if node.type == "else_clause":
        return True
    if not parent or parent.type not in (BLOCK, "case_statement"):
        return False
    return len(parent.named_children) > 1 or not parent.parent or parent.parent.type not in LOOPS


def _gives_a_value(node: Node) -> bool:
    """True for the last statement of a function, if it returns a value."""
    body = node.parent
    is_last = (
        body and body.parent and body.parent.type == "function_definition" and not node.next_named_sibling
    )
    return bool(is_last and any(each.named_children for each in descendants(node, "return_statement")))


def branches(source: Source) -> Iterator[Cut]:
    """Puts one of its arms in the place of a branch."""
    guards = Guards(source)
    for node in source.nodes("if_statement"):
        for arm in arms_of(node):
            if guards.may_replace(node, arm):
                yield _around(source, node, arm, "", "")


def loops(source: Source) -> Iterator[Cut]:
    """Runs a loop's body once."""
    guards = Guards(source)
    for node in source.nodes(*LOOPS):
        body, first = part_of(node, "body"), part_of(node, "initializer")
        if body and guards.may_run_once(node) and not _jumps(node):
            start = f"{source.whole(first).rstrip(';')};" if first else ""
            yield _around(source, node, body, f"{{ {start}", "}")


def _around(source: Source, node: Node, kept: Node, before: str, after: str) -> Cut:
    """Leaves the kept part where it is, so that other cuts can still be made in it."""
    head = Span(source.span(node).start, source.span(kept).start, f"{before}\n")
    return head, Span(kept.end_byte, node.end_byte, after)


def _jumps(loop: Node) -> bool:
    owners = (*LOOPS, "switch_statement")
    jumps = descendants(loop, *_JUMPS)
    return any(next(each for each in ancestors(jump) if each.type in owners) == loop for jump in jumps)


def braces(source: Source) -> Iterator[Cut]:
    """Removes those around a single simple statement."""
    for node in source.nodes(BLOCK):
        is_body = node.parent and node.parent.type in (*LOOPS[:2], "if_statement", "else_clause")
        if is_body and [each.type in _SIMPLE for each in node.named_children] == [True]:
            yield without_braces(node)


def directives(source: Source) -> Iterator[Cut]:
    """Removes extensions, pragmas, the compiler's own headers, hints, and empty namespaces."""
    return ((Span(*each.span()),) for each in _ADORNMENT.finditer(source.text))
