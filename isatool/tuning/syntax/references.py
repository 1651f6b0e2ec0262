"""Turns GLSL's storage blocks into buffer references that come with the push constants."""

import re
from collections.abc import Iterator, Mapping

from isatool.case.c_tokens import DIRECTIVE
from isatool.tuning.syntax.buffers import Buffer, blocks_of, names_of
from isatool.tuning.syntax.directives import extension
from isatool.tuning.syntax.grammar import ARGUMENT, PARENTHESES, part_of, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.splices import Splice, insertion, replacement

_LAYOUT = re.compile(rf"\blayout\s*({PARENTHESES})")
_LENGTH = re.compile(r"[\w\s.]*\.\s*length\b")


def can_be_reference(buffer: Buffer) -> bool:
    """Every use of its names must be in sight, and a reference has no length."""
    kernel = buffer.kernel
    if not _layout(buffer) or any(each.wrappers and not each.is_member for each in buffer.names):
        return False
    has_length = any(_LENGTH.match(each.file.code, each.end) for each in buffer.mentions)
    return not has_length and not any(
        kernel.effects.is_in_macro(each.name)
        or any(x is not each and not x.is_member and not x.is_local for x in kernel.source.named(each.name))
        for each in buffer.names
    )


def with_references(kernel: Kernel, addresses: Mapping[Buffer, str], first_offset: int) -> tuple[Splice, ...]:
    """The addresses follow the other push constants. It is empty if another build has other blocks."""
    if any(_has_hidden_blocks(file.code, file.parsed_code) for file in kernel.source.files):
        return ()
    buffers = sorted(addresses, key=lambda each: (each.parameter.set, each.parameter.binding))
    types = {addresses[each]: _type_of(each) for each in reversed(buffers)}
    members = [f"{types[name]} {name};" for name in dict.fromkeys(addresses[each] for each in buffers)]
    members[0] = f"layout(offset = {first_offset}) {members[0]}" if first_offset else members[0]
    first = min(buffers, key=lambda each: each.file.position(each.node))
    file, block = next(iter(blocks_of(kernel, "push_constant")), (first.file, first.node))
    start, instance, body = file.start_of(block), "", part_of(block, "body")
    later = [each for each in buffers if each.file.position(each.node) >= file.position(block)]
    lead = "".join(
        f"layout(buffer_reference) buffer {_type_of(each)};\n"
        for each in later
        if _type_of(each) in types.values()
    )
    splices = [*extension(kernel.source, "GL_EXT_buffer_reference")]
    if block == first.node or not body:
        lead += (
            f"layout(push_constant) uniform {kernel.unused_name('Addresses')} {{ {' '.join(members)} }};\n"
        )
    else:
        last = body.named_children[-1]
        is_own_line = file.file.line_of(last.end_byte) < file.file.line_of(body.end_byte - 1)
        end = file.file.line_start(body.end_byte - 1) if is_own_line else last.end_byte
        indent = file.file.indent_at(last.start_byte)
        splices.append(
            insertion(file.file, end, "".join(f"{indent}{x}\n" if is_own_line else f" {x}" for x in members))
        )
        instance = next((f"{each.name}." for each in names_of(kernel, file, block) if not each.is_member), "")
    for buffer in buffers:
        name = addresses[buffer]
        reference = (
            instance + name if types[name] == _type_of(buffer) else f"{_type_of(buffer)}({instance}{name})"
        )
        splices += _converted(buffer, reference)
    is_hidden = instance and len(kernel.source.named(instance[:-1])) > 1
    return () if is_hidden else (*splices, *[insertion(file.file, start, lead)] * bool(lead))


def _converted(buffer: Buffer, reference: str) -> Iterator[Splice]:
    file, layout = buffer.file, _layout(buffer)
    assert layout is not None
    items = (each.strip() for each in ARGUMENT.findall(layout[1][1:-1]))
    kept = [each for each in items if not re.match(r"(binding|set)\b", each)]
    yield replacement(file.file, *layout.span(1), f"({', '.join(['buffer_reference', *kept])})")
    source = buffer.kernel.source
    for variable in buffer.names:
        text = f"{reference}.{variable.name}" if variable.is_member else reference
        declared = {(each.file, each.identifier.start_byte) for each in source.named(variable.name)}
        for each in buffer.kernel.effects.mentions_of(variable):
            if (each.file, each.start) not in declared and source.resolve(
                variable.name, each.file, each.start
            ) is variable:
                yield replacement(each.file.file, each.start, each.end, text)
        if not variable.is_member:
            yield replacement(file.file, buffer.node.end_byte, variable.identifier.end_byte)


def _layout(buffer: Buffer) -> re.Match[str] | None:
    found = [
        *_LAYOUT.finditer(buffer.file.parsed_code, buffer.file.lead_of(buffer.node), buffer.node.start_byte)
    ]
    return found[0] if len(found) == 1 else None


def _type_of(buffer: Buffer) -> str:
    return text_of(part_of(buffer.node, "name"))


def _has_hidden_blocks(code: str, parsed_code: str) -> bool:
    block = re.compile(r"\b(?:buffer|push_constant)\b")
    return len(block.findall(DIRECTIVE.sub("", code))) != len(block.findall(parsed_code))
