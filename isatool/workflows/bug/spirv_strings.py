"""Takes what a front end recorded about its machine out of a SPIR-V module. No code or id changes."""

import struct
from collections.abc import Callable

from isatool.base.errors import InputError
from isatool.languages.spirv.module import little_endian

_HEADER_BYTES = 20
_MOST_WORDS = 0xFFFF
_SOURCE_CONTINUED, _SOURCE, _STRING, _MODULE_PROCESSED = 2, 3, 7, 330
# The byte at which the string starts, also in OpSourceExtension, OpName, OpMemberName and OpDecorateString.
_STRING_AT = {_STRING: 4, 4: 0, 5: 4, 6: 8, 5632: 8}


def scrubbed_spirv(spirv: bytes, name: str, scrub: Callable[[str], str]) -> bytes:
    """Embedded source text and command lines are dropped. Strings, which instructions refer to, are kept."""
    spirv = little_endian(spirv)
    parts, at = [spirv[:_HEADER_BYTES]], _HEADER_BYTES
    while at < len(spirv):
        opcode, words = struct.unpack("<HH", spirv[at : at + 4].ljust(4, b"\0"))
        if words == 0 or at + 4 * words > len(spirv):
            raise InputError(f"{name} is not valid SPIR-V: the instruction at byte {at} is damaged.")
        operands, at = spirv[at + 4 : at + 4 * words], at + 4 * words
        if opcode == _SOURCE:
            # The language, its version and the file's id.
            operands = operands[:12]
        elif (start := _STRING_AT.get(opcode)) is not None:
            text = operands[start:].partition(b"\0")[0].decode(errors="surrogateescape")
            # A case finds its arguments by their names, so only a name that is a path is changed.
            if opcode == _STRING or "/" in text or "\\" in text:
                literal = scrub(text).encode(errors="surrogateescape")[: 4 * (_MOST_WORDS - 3) - 1]
                operands = operands[:start] + literal + bytes(4 - len(literal) % 4)
        if opcode not in (_SOURCE_CONTINUED, _MODULE_PROCESSED):
            parts += [struct.pack("<HH", opcode, 1 + len(operands) // 4), operands]
    return b"".join(parts)
