"""The words of the three Intel syntaxes, which are alike enough to share one set of rules."""

import re

from isatool.isa.dialect import Garbled, Vocabulary
from isatool.isa.dialects.intel.opcodes import OPCODES, OTHER_SPELLINGS
from isatool.isa.dialects.intel.operands import REGISTER_NAME, TYPES, register_named

_MNEMONICS = "|".join(sorted({name.partition(".")[0] for name in [*OPCODES, *OTHER_SPELLINGS]}))
_TYPES = "|".join(sorted(TYPES, key=len, reverse=True))
_MODIFIER = r"[-~]?(?:\(abs\)|\(sat\))?"


def _registers_in(text: str) -> tuple[int, ...]:
    try:
        return tuple(map(register_named, re.findall(rf"\b{REGISTER_NAME}", text)))
    except Garbled:
        return ()


def _token_in(text: str) -> int | None:
    return int(text[1:].partition(".")[0]) if text.startswith("$") else None


VOCABULARY = Vocabulary(
    comment=r"//.*|/\*[^*\n]*\*/"
    r"|\b(?:dp data 1|pixel interp|rt accel|[a-z][\w/:]{1,20}) MsgDesc:[^{\n]*[^{\s]",
    rules=(
        ("scoreboard", r"\$\d\d?(?:\.(?:dst|src|inc))?|[AFILMS]?@\d"),
        ("option", r"[{},;]|\w{1,20}(?=[^{}\n]{0,120}\})"),
        ("predicate", r"\((?:W|(?:W&)?[-+~]?f\d[\w.]{0,12})\)|\([a-z]{2}\)f\d\.\d"),
        ("width", r"\(\d\d?(?:\|M\d\d?)?\)"),
        ("descriptor", r"null"),
        ("register", rf"{_MODIFIER}(?:{REGISTER_NAME}(?:\.\d\d?)?(?![a-z_\d])|[rg]\[[^\]\n]{{1,20}}\])"),
        ("opcode", r"bfn\S*?(?=\(\d|\s|$)"),
        ("opcode", rf"(?:{_MNEMONICS}|(?:load|store|atomic|fence|read_state)\w*(?=\.))\b[\w.]*"),
        ("opcode", r"[a-z]{1,12}(?=\(\d)"),
        ("region", r"<[\d;,VxH]{1,9}>(?:\.[xyzwr]{1,4})?|:\d\d?\b|\.(?:mme\d|nomme)"),
        ("type", rf":(?:{_TYPES})\b|(?<=[>\da-fl])(?:{_TYPES.upper()})\b"),
        # Mesa's older syntax ends a value with its type, which may be D or F; a descriptor has 8 digits.
        ("immediate", r"-?0x(?:[\dA-F]{8}(?!\w)|[\dA-F]+(?=[:\]])|[\da-f]+(?=[A-Z]{1,2}\b)|[\dA-Fa-f]+)"),
        ("immediate", r"-?(?:\d[\d.]*(?:e[-+]?\d+)?|inf\b|[qs]nan\(\w+\))"),
        ("text", r"[jJuU][iI][pP]:|(?:flat|bti|bss|ss)(?=\[)"),
        ("label", r"[A-Za-z_][\w$.]*"),
    ),
    registers_in=_registers_in,
    token_in=_token_in,
    has_descriptors=True,
    meanings={name: opcode.meaning for name, opcode in OPCODES.items()},
)
