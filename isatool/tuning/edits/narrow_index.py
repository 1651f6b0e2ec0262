"""Computes indices in 32 bits where the source asks for 64, which GPUs do in several instructions."""

from collections.abc import Iterator

from tree_sitter import Node

from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.edits.wording import listed
from isatool.tuning.syntax.effects import Use
from isatool.tuning.syntax.grammar import CUDA, SHADERS, ancestors, descendants, part_of, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.loops import WIDE_INTEGER
from isatool.tuning.syntax.source import Declaration, ParsedFile
from isatool.tuning.syntax.splices import Splice, replacement

ID = "narrow-index"

_LIMIT = 2**31
_SUBSCRIPT = "subscript_argument_list"


def propose(subject: Subject) -> Iterator[Edit]:
    if not (kernel := subject.kernel):
        return
    subscripts = list(kernel.nodes(_SUBSCRIPT))
    variables = _index_variables(kernel, subscripts)
    expressions = [*subscripts, *((each.file, each.value) for each in variables if each.value)]
    types = [(each.file, each.type) for each in variables if each.type]
    types += [(file, each) for file, node in expressions for each in _conversions(kernel, node)]
    if not (splices := tuple(filter(None, (_narrowed(kernel, *each) for each in types)))):
        return
    wide = [each.name for each in variables if each.type and _narrowed(kernel, each.file, each.type)]
    large = (
        name for side, _ in subject.launches for name, each in side.arrays.items() if each.nbytes >= _LIMIT
    )
    yield Edit(
        id=ID,
        label=f"compute {listed(dict.fromkeys(wide)) if wide else 'indices'} in 32 bits",
        slot="index types",
        remedies=("wide-arithmetic", "address-arithmetic", "integer-division"),
        promise=0.7,
        assumes="every index, and every value on the way to one, fits in 32 bits",
        contradicted=next((f"The buffer {name} has 2 GiB or more." for name in large), None),
        needs_emulation=True,
        splices=splices,
    )


def _index_variables(kernel: Kernel, subscripts: list[tuple[ParsedFile, Node]]) -> list[Declaration]:
    """Returns the local variables that subscripts are computed from. Hashes need all their bits."""
    found, pending = list[Declaration](), [each for each in subscripts if not _has_bit_operations(each[1])]
    while pending:
        file, node = pending.pop()
        for name in descendants(node, "identifier"):
            each = kernel.source.resolve(text_of(name), file, name.start_byte)
            if each and each not in found and _is_plain_integer(kernel, each):
                found.append(each)
                pending += [(file, each.value)] if each.value else []
    siblings = [each for each in kernel.source.declarations if each not in found]
    alone = [each for each in found if not any(x.file is each.file and x.node == each.node for x in siblings)]
    return sorted(alone, key=lambda each: each.file.position(each.identifier))


def _is_plain_integer(kernel: Kernel, variable: Declaration) -> bool:
    if not variable.is_local or variable.wrappers or variable.node.type != "declaration":
        return False
    uses = [each for each in descendants(variable.scope, "identifier") if text_of(each) == variable.name]
    statements = [
        next(x for x in ancestors(each) if x.parent and x.parent.type.endswith("statement")) for each in uses
    ]
    escapes = any(each.use == Use.ESCAPED for each in kernel.effects.mentions_of(variable))
    return not escapes and not any(map(_has_bit_operations, statements))


def _has_bit_operations(node: Node) -> bool:
    """A shift by a small literal is a multiplication or a division."""
    for each in descendants(node, "binary_expression", "assignment_expression"):
        sign, right = text_of(part_of(each, "operator")).rstrip("="), text_of(part_of(each, "right"))
        if sign == "^" or (sign in ("<<", ">>") and not (right.isdecimal() and int(right) < 16)):
            return True
    return False


def _conversions(kernel: Kernel, node: Node) -> Iterator[Node]:
    if _has_bit_operations(node):
        return
    kind, part = (
        ("call_expression", "function") if kernel.source.language in SHADERS else ("cast_expression", "type")
    )
    yield from filter(None, (part_of(each, part) for each in descendants(node, kind)))


def _narrowed(kernel: Kernel, file: ParsedFile, node: Node) -> Splice | None:
    name = " ".join(kernel.source.preprocessor.expanded(text_of(node)).split())
    if not WIDE_INTEGER.fullmatch(name):
        return None
    unsigned = "unsigned" if kernel.source.language == CUDA else "uint"
    return replacement(
        file.file, node.start_byte, node.end_byte, unsigned if name[0] == "u" or name == "size_t" else "int"
    )
