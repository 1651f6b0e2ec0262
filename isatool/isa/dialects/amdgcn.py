"""AMD's assembly from gfx8 on, as LLVM and RADV print it: `global_load_b32 v4, v[2:3], off offset:16`."""

from isatool.isa.dialect import Dialect, Hints, Section
from isatool.isa.dialects.amd.operations import operation
from isatool.isa.dialects.amd.vocabulary import MNEMONIC, VOCABULARY
from isatool.isa.model import Program
from isatool.isa.patterns import pattern

# Shader sources have names such as v_position too, so the first operand must be there.
_OPERAND = r"(?:(?:[vsa]|ttmp)(?:\d|\[\d)|(?:vcc|exec|m0|null|off|flat_scratch)(?:_lo|_hi)?\b(?! =))"
_CONTROL = (
    r"s_(?:wait|c?branch|nop|clause|delay_alu|sendmsg|set|sleep|trap|barrier|inst_prefetch|cmp|bitcmp"
    r"|[a-z]++_mode|code_end|endpgm|[di]cache|ttracedata|[a-z]{3}perflevel)\w*+(?: [-\w.]| ;| //|$)"
    r"|(?:v_nop|ds_nop|v_pipeflush|(?:buffer|global)_(?:gl\d_inv|w?b?inv\w*|wb\w*))\b|v_cmpx_\w++ [-|\w]"
)


def _parse(section: Section, hints: Hints) -> Program:
    from isatool.isa.dialects.amd.program import read_program

    return read_program(section, hints)


DIALECT = Dialect(
    name="amdgcn",
    instruction=pattern(rf"{MNEMONIC} {_OPERAND}|{_CONTROL}|exp (?:mrt|pos|param|null|prim|dual)"),
    opening=pattern(r"; Kernel: |\.type \S+ ?@function|disasm:$|[\da-f]{16} <(?!L\d|BB\d)"),
    label=pattern(r"(?:[\da-f]{16} <)?([\w.$]+)>?:(?: ;.*)?$"),
    note=pattern(r";|\.[a-z]\w*(?: |$)|\(then repeated |\*{3} SHADER|[A-Z][\w -]+: \d+$"),
    resembles=pattern(rf"{MNEMONIC} [^=]*,|\(invalid instruction\)"),
    end_of_thread=pattern(r"^s_(?:endpgm|setpc)"),
    continues=lambda _text, _rest: False,
    parse=_parse,
    vocabulary=VOCABULARY,
    operation=operation,
    comment_mark=";",
    ignored=("\t.cfi_",),
)
