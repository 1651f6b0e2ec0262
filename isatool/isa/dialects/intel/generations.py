"""Which generation a listing is for, where no header says."""

from isatool.isa.dialect import Garbled, Section
from isatool.isa.dialects.intel import lsc
from isatool.isa.dialects.intel.syntax import Syntax
from isatool.isa.model import Access
from isatool.isa.patterns import pattern

REGISTER_BYTES = {"gen9": 32, "gen11": 32, "gen12": 32, "xe-hpg": 32, "xe-hpc": 64, "xe2": 64, "xe3": 64}

# Gen12 brought the scoreboard, Xe-HPG its pipe letters and the load/store cache, and Xe3 the scalar register.
_SCOREBOARD_MARKS = ("@", "$", "sync", "ugm")
_XE_HPG_MARKS = ("I@", "A@", "F@", "L@", "M@", "ugm", "slm", "tgm", "dpas", "add3")
_XE3_MARKS = ("sendg", " s0", "[s0", "S@")
# Gen11 dropped align16, and brought align1 three-source instructions and rotates.
_GEN9_MARKS = ("align16", "Align16", "<2;1>", "pln")
_GEN11_MARKS = ("rol", "ror", "<8;1>", "<1,1,1>", "mad (")
# No operand spans more than two registers, and a subregister lies inside its register.
_NEEDS_64_BYTES = pattern(
    r"\(32(?:\|M0)?\) [rg][\d.]+(?:<1>)?(?::u?d|:f|U?D|F)? "
    r"|\(16(?:\|M\d+)?\) [rg][\d.]+(?:<1>)?(?::u?q|:df|U?Q|DF) "
    r"|[rg]\d+\.(?:[89]|1[0-5])(?:<[\d,;]+>)?(?::u?d|:f|U?D|F)\b|\bf[23]\.[01]|\$(?:1[6-9]|[23]\d)[ ,]*[.}]"
)
_COMMENT = pattern("//.*")
# Before Xe3, the end-of-thread message must be sent from r112 or above.
_FIRST_END_OF_THREAD_REGISTER = 112


def infer_generation(section: Section, syntax: Syntax) -> str | None:
    """Returns the oldest generation that explains the text, or None if nothing in it tells."""
    code = _COMMENT.sub("", "\n".join({text for _, _, _, text in section.statements}))

    def has(marks: tuple[str, ...]) -> bool:
        return any(mark in code for mark in marks)

    # Split sends have a mnemonic of their own only before Gen12, for which Mesa 26.2 prints stray marks.
    if "sends" in code or not has(_SCOREBOARD_MARKS):
        if has(_GEN9_MARKS):
            return "gen9"
        if "send" in code:
            return "gen11" if has(_GEN11_MARKS) else "gen9"
        return "xe3" if has(_XE3_MARKS) else "xe2" if _NEEDS_64_BYTES.search(code) else None
    if has(_XE3_MARKS):
        return "xe3"
    if not has(_XE_HPG_MARKS):
        return "gen12"
    size = _register_bytes_of_messages(section, syntax) or (64 if _NEEDS_64_BYTES.search(code) else 32)
    if size == 32:
        return "xe-hpg"
    return "xe3" if _ends_from_low_register(section, syntax) else "xe2"


def _register_bytes_of_messages(section: Section, syntax: Syntax) -> int | None:
    """A message of known shape takes half as many registers of 64 bytes as of 32."""
    for _, _, head_text, text in section.statements:
        if "ugm" not in text and "slm" not in text:
            continue
        try:
            head = syntax.head(head_text)
            send = syntax.send(head, _operands(head_text, text), "")
        except Garbled:
            continue
        descriptor = send.descriptors.descriptor
        if not isinstance(descriptor, int):
            continue
        layout = lsc.layout_of(descriptor)
        if layout.two_dimensional:
            return 64
        if layout.access in (Access.LOAD, Access.STORE):
            loads = layout.access is Access.LOAD
            shown = (send.result.length or descriptor >> 20 & 0x1F) if loads else send.second.length
            fitting = [size for size in (32, 64) if layout.data_registers(head.width, size) == shown]
            if len(fitting) == 1:
                return fitting[0]
    return None


def _ends_from_low_register(section: Section, syntax: Syntax) -> bool:
    for _, _, head_text, text in reversed(section.statements):
        if "EOT" in text:
            try:
                register = syntax.send(syntax.head(head_text), _operands(head_text, text), "").first.register
            except Garbled:
                return False
            return register is not None and register < _FIRST_END_OF_THREAD_REGISTER
    return False


def _operands(head: str, text: str) -> str:
    return text[len(head) :].partition("//")[0].partition("{")[0]
