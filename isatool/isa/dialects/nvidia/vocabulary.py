"""The words of SASS, and the model's numbers for its registers."""

import re

from isatool.isa.dialect import Vocabulary
from isatool.isa.dialects.nvidia.opcodes import IDIOMS, OPCODES
from isatool.isa.model import RegisterFile

FILES = {
    "R": range(RegisterFile.GENERAL, RegisterFile.GENERAL + 255),
    "UR": range(RegisterFile.SCALAR, RegisterFile.SCALAR + 255),
    "P": range(RegisterFile.FLAG, RegisterFile.FLAG + 7),
    "UP": range(RegisterFile.FLAG + 8, RegisterFile.FLAG + 15),
}


def _registers_in(text: str) -> tuple[int, ...]:
    named = re.findall(r"\b(U?[RP])(\d{1,3})\b", text)
    return tuple(register for file, number in named for register in FILES[file][int(number) :][:1])


def _token_in(text: str) -> int | None:
    return int(text[-1]) if text[-1].isdecimal() else None


VOCABULARY = Vocabulary(
    comment=r'//.*|/\*[^*\n]*\*/|\(\*"[^"\n]*"\*\)',
    rules=(
        ("scoreboard", r"&(?:wr|rd|req)=\d|SB\d"),
        ("option", r"\?stall=\d+|\.reuse"),
        ("predicate", r"@?!?U?P[0-6TR]\b"),
        ("register", r"[-~]?\|?U?R(?:\d{1,3}|Z)\b\|?|SR(?:Z|_[\w.]+)|B\d\d?\b"),
        ("text", r"(?:g?desc|cx?)(?=\[)"),
        ("label", r"`\([^)\n]*\)|[.$_a-z][\w.$]*:"),
        ("text", r"\.\w+|[123]D\b"),
        ("immediate", r"[-+]?(?:0x[\da-f]+|\d[\d.]*(?:e[-+]\d+)?|INF|[QS]NAN)"),
        ("opcode", r"[A-Z][\w.]*"),
    ),
    registers_in=_registers_in,
    token_in=_token_in,
    meanings={name.lower(): opcode.meaning for name, opcode in (OPCODES | IDIOMS).items()},
)
