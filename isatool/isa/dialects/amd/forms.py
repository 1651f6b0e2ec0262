"""What the name of an arithmetic instruction says. There are some two thousand, but they are regular."""

import re
from functools import lru_cache
from typing import NamedTuple

from isatool.isa.model import Kind

_ENCODING = re.compile(r"(?:_(?:e32|e64|sdwa|dpp8?|dpp16))+$")
_TYPE = re.compile(r"_(bf|fp|[fiub]|iu)(4|8|16|24|32|64)(?=_|$)")
_CONDITION = re.compile(r"(?<=_cmp)([xk]?)_([a-z]+)")
# Generations and compilers spell one operation in several ways.
_RESPELLINGS = tuple(
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        ("_(?:nc|num|legacy|dx9_zero)(?=_|$)", ""),
        ("(?<=add|sub)_co_ci|(?<=addc)_co|(?<=sub)b(?:_co)?$", "c"),
        ("(?<=^s_add|^s_sub)_co$", ""),
        ("(?<=sh[lr])rev", ""),
        ("(?<=mov|add|mul|cmp)k$", ""),
        ("_not([01])", r"n\1"),
        ("^v_(?:dual|pk)_", "v_"),
    )
)
_FUSED = re.compile(r"[vs]_(?:fma|mad|mac)(?:c|[am]k|_mix(?:lo|hi)?|_co)?$")
_KINDS = (
    (Kind.MATRIX, re.compile("v_(?:s?wmma|s?mfma)")),
    (Kind.MAD, re.compile(r"v_dot\d")),
    (Kind.MATH, re.compile("v_(?:s_)?(?:rcp|rsq|sqrt|log|exp|sin|cos)")),
    (Kind.MOVE, re.compile("[vs]_(?:mov|cvt|read|writelane|accvgpr|swap$)")),
)
_ACCUMULATES = re.compile(r"_(?:f?mac|dot\d(?:c|acc)|addk|mulk|swmmac|smfmac)(?:_|$)")
_KEEPS_PART = re.compile("_(?:mix(?:lo|hi)|writelane|permlane|cmov|bitset|movreld|pkaccum|swap_)")
_TWO_RESULTS = re.compile(r"v_(?:(?:add|sub)\w*_co_|div_scale|mad_(?:co_)?[iu]64_|swap_)")
_TAKES_MASK = re.compile(r"v_(?:(?:dual_)?cndmask|addc|subb|\w+_co_ci)")
_SETS_SCC = re.compile(
    r"s_(?:(?:add|sub|min|max|abs)(?!.*_f\d|_nc)|cmp|bitcmp|n?and|[nx]?or|xnor|not|[la]sh[lr]|bfe|wqm|bcnt|quadmask)"
)
_READS_SCC = re.compile(r"s_(?:addc|subb|\w+_co_ci|cselect|cmov)")


class Form(NamedTuple):
    opcode: str
    kind: Kind
    result_type: str
    source_type: str
    results: int
    condition: str
    accumulates: bool
    """Its destination is also its addend."""
    keeps_part: bool
    takes_mask: bool
    """Its third source has a bit for each lane."""
    packed: bool
    """It does the job twice in each lane."""
    also_reads: tuple[str, ...]
    also_writes: tuple[str, ...]


@lru_cache(maxsize=1 << 12)
def form_of(mnemonic: str) -> Form:
    name = _ENCODING.sub("", mnemonic)
    types = [_model_type(*type) for type in _TYPE.findall(name)] or ["u32"]
    opcode = _TYPE.sub("", name)
    condition = _CONDITION.search(opcode)
    opcode = _CONDITION.sub(r"\1", opcode)
    for pattern, spelling in _RESPELLINGS:
        opcode = pattern.sub(spelling, opcode)
    kind = next((kind for kind, pattern in _KINDS if pattern.match(opcode)), Kind.ARITHMETIC)
    if _FUSED.match(opcode):
        kind, opcode = Kind.MAD, opcode[:2] + ("fma" if "f" in types[0] else "mad")
    elif kind is Kind.MATRIX:
        opcode = "_".join(opcode.split("_")[:2])
    moves_exec = ("exec",) if "exec" in name else ()
    return Form(
        opcode=f"{opcode}.f64" if types[0] == "f64" and not condition else opcode,
        kind=kind,
        result_type="" if condition else types[0],
        source_type=types[-1],
        results=0 if name.startswith(("s_cmp", "s_bitcmp")) else 2 if _TWO_RESULTS.match(name) else 1,
        condition={"lg": "ne", "neq": "ne"}.get(condition[2], condition[2]) if condition else "",
        accumulates=bool(_ACCUMULATES.search(name)),
        keeps_part=bool(_KEEPS_PART.search(name)),
        takes_mask=bool(_TAKES_MASK.match(name)),
        packed=name.startswith("v_pk_"),
        also_reads=moves_exec + _implicit_source(name),
        also_writes=(("exec",) if opcode == "v_cmpx" else moves_exec)
        + ("scc",) * bool(_SETS_SCC.match(name)),
    )


def _implicit_source(name: str) -> tuple[str, ...]:
    if name.startswith(("v_div_fmas", "v_dual_cndmask")):
        return ("vcc",)
    return ("m0",) if "movrel" in name else ("scc",) if _READS_SCC.match(name) else ()


def _model_type(letters: str, bits: str) -> str:
    return {"i": "s", "b": "u", "iu": "s", "fp": "f"}.get(letters, letters) + ("32" if bits == "24" else bits)
