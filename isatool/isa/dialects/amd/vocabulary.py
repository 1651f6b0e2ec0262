"""The words of AMD's assembly, and the model's numbers for its registers."""

from isatool.isa.dialect import Vocabulary
from isatool.isa.model import RegisterFile
from isatool.isa.patterns import pattern

MNEMONIC = r"(?:[sv]|ds|global|flat|t?buffer|scratch|image|lds)_[a-z]\w*+"

_SCALAR, _SPECIAL = RegisterFile.SCALAR.value, RegisterFile.SPECIAL.value
FILES = {
    "v": range(256),
    "a": range(256, 512),
    "s": range(_SCALAR, _SCALAR + 106),
    "ttmp": range(_SCALAR + 108, _SCALAR + 124),
}
_PAIRS = {"vcc": _SCALAR + 106, "exec": _SPECIAL, "flat_scratch": _SPECIAL + 2, "xnack_mask": _SPECIAL + 4}
NAMED = {
    **{name: (low, low + 1) for name, low in _PAIRS.items()},
    **{f"{name}_{half}": (low + (half == "hi"),) for name, low in _PAIRS.items() for half in ("lo", "hi")},
    **dict.fromkeys(("scc", "src_scc"), (RegisterFile.FLAG.value,)),
    "m0": (RegisterFile.ADDRESS.value,),
}
REGISTER = pattern(r"([vsa]|ttmp)(?:(\d{1,3})|\[(\d{1,3})(?::(\d{1,3}))?\])(?:\.([lh]))?")

_BOTH_UNITS = {
    "mov": "Copies a value",
    "fma": "Multiplies and adds",
    "mad": "Multiplies and adds integers",
    "add": "Adds",
    "add_co": "Adds, and sets a carry",
    "addc": "Adds, with a carry",
    "add3": "Adds three integers",
    "sub": "Subtracts",
    "subrev": "Subtracts the first source from the second",
    "mul": "Multiplies",
    "mul_lo": "Takes the low half of a product",
    "mul_hi": "Takes the high half of a product",
    "min": "Takes the lesser value",
    "max": "Takes the greater value",
    "and": "Bitwise and",
    "or": "Bitwise or",
    "xor": "Bitwise exclusive or",
    "lshl": "Shifts left",
    "lshr": "Shifts right",
    "ashr": "Shifts right, keeping the sign",
    "lshl_add": "Shifts left and adds: usually an index to a base",
    "add_lshl": "Adds and shifts left",
    "bfe": "Extracts a field of bits",
    "cvt": "Converts a number to another type",
    "cmp": "Compares",
    "rcp": "Takes a reciprocal",
    "rsq": "Takes the reciprocal of a square root",
    "sqrt": "Takes a square root",
    "exp": "Raises 2 to a power",
    "log": "Takes a logarithm to base 2",
}
_MEANINGS = {
    **{f"v_{name}": f"{text}, in each lane." for name, text in _BOTH_UNITS.items()},
    **{f"s_{name}": f"{text}, once for the wave." for name, text in _BOTH_UNITS.items()},
    **{f"v_dual_{name}": "Two operations that issue together." for name in ("fma", "add", "mul")},
    "v_cmpx": "Compares, and switches off the lanes that fail.",
    "v_cndmask": "Picks one of two values in each lane, by a mask.",
    "v_readfirstlane": "Copies the first live lane's value to a scalar register.",
    "v_readlane": "Copies one lane's value to a scalar register.",
    "v_writelane": "Copies a scalar into one lane.",
    "v_wmma": "Multiplies and adds matrices that are spread over the wave.",
    "s_cselect": "Picks one of two values, by the scalar condition.",
    "s_and_saveexec": "Saves the mask of live lanes, and narrows it.",
    "s_branch": "Jumps.",
    "s_cbranch": "Jumps on a scalar condition, or by whether any lane is live.",
    "s_endpgm": "Ends the wave.",
    "s_wait": "Waits until no more than so many memory operations are outstanding.",
    "s_delay_alu": "Tells the hardware which earlier result the next instruction needs.",
    "s_clause": "Keeps the next memory instructions together.",
    "s_nop": "Idles.",
}


def numbers_of(name: str) -> tuple[int, ...]:
    """Returns nothing for a word that is no register, or lies outside its file."""
    register = REGISTER.fullmatch(name)
    if not register:
        return NAMED.get(name, ())
    first = int(register[2] or register[3])
    last = int(register[4] or first)
    file = FILES[register[1]]
    return tuple(file[first : last + 1]) if last < len(file) else ()


VOCABULARY = Vocabulary(
    comment=r";.*|//.*",
    rules=(
        ("scoreboard", r"[a-z]+cnt\(\d+\)"),
        ("opcode", MNEMONIC),
        (
            "register",
            r"-?\|?(?:(?:[vsa]|ttmp)(?:\d+\b|\[[\d:]+\])(?:\.[lh])?|(?:vcc|exec)(?:_lo|_hi)?\b|m0\b|scc\b)\|?",
        ),
        ("label", r"\.L\w+:?|BB\d\w*:?|[A-Za-z_][\w$]*:(?!\S)"),
        ("immediate", r"-?(?:0x[\da-f]+|\d[\d.]*(?:e[-+]\d+)?)"),
        # Operands such as `off`, and modifiers such as `offset:16`, change what the instruction does.
        ("text", r"[A-Za-z_]\w*(?::(?:\[[^\]\n]*\]|-?\w+))?"),
    ),
    registers_in=lambda text: numbers_of(text.strip("-|")),
    token_in=lambda _text: None,
    meanings=_MEANINGS,
)
