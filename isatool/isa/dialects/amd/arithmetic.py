"""Instructions of the vector and scalar arithmetic units."""

import re

from msgspec.structs import replace

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.amd.forms import form_of
from isatool.isa.dialects.amd.operands import named, read_operand, split_operands
from isatool.isa.dialects.amd.operation import Operation, covered
from isatool.isa.footprints import merged
from isatool.isa.model import Footprint, Kind, Operand

_LANE_NUMBERS = Operand("", (), "", per_lane_immediate=True)
_KEEPS_PART = re.compile("UNUSED_PRESERVE|(?:row|bank)_mask:0x[^f]")
_HALF_SOURCES = re.compile(r"op_sel_hi:\[([01],[01],[01])\]")
_BY_WORK = ("v_fma", "v_mul", "v_add")


def read_arithmetic(mnemonic: str, operands: str, lanes: int) -> Operation:
    form = form_of(mnemonic)
    words, modifiers = split_operands(operands)
    # From gfx10 on, a comparison into the mask of live lanes names no result.
    count = 0 if form.opcode == "v_cmpx" and len(words) == 2 else form.results
    if len(words) < count + _fewest_sources(form.opcode, form.kind, form.accumulates):
        raise Garbled(operands)
    results = [read_operand(word, form.result_type, lanes) for word in words[:count]]
    sources = [read_operand(word, form.source_type, lanes) for word in words[count:]]
    if "_mix" in mnemonic and (halves := _HALF_SOURCES.search(modifiers)):
        flags = halves[1].split(",")
        sources = [
            replace(each, type="f16") if flag == "1" else each
            for each, flag in zip(sources, flags, strict=False)
        ]
    if form.takes_mask and len(sources) == 3:
        sources[2] = replace(sources[2], broadcast=False)
    if form.accumulates:
        sources.insert(0, results[0])
    elif form.kind is Kind.MAD:
        sources.insert(0, sources.pop())
    if form.opcode.endswith(("movrels", "movrelsd")):
        sources[0] = replace(sources[0], footprint=named("m0"), indirect=True)
    # What these give a lane depends on its place in the wave.
    if (
        "row_" in modifiers
        or "dpp8" in modifiers
        or form.opcode.startswith(("v_mbcnt", "v_writelane", "v_perml"))
    ):
        sources.append(_LANE_NUMBERS)
    reads = _implicit(form.also_reads, lanes) if form.also_reads else ()
    if form.keeps_part or (modifiers and _KEEPS_PART.search(modifiers)):
        reads += covered(results)
    destination = results[0] if results else None
    if destination and form.opcode.endswith(("movreld", "movrelsd")):
        destination = replace(destination, indirect=True)
    return Operation(
        form.opcode,
        form.kind,
        1 if mnemonic[0] == "s" else 2 * lanes if form.packed else lanes,
        destination,
        tuple(sources),
        covered(sources, reads),
        covered(results, _implicit(form.also_writes, lanes) if form.also_writes else ()),
        None,
        form.condition or ("sat" if "clamp" in modifiers else ""),
    )


def joined(first: Operation, second: Operation) -> Operation:
    """A dual-issue pair is one instruction. It goes by the half that does more work, or is twice as wide."""
    main, other = sorted((first, second), key=_rank)
    both = main._replace(
        sources=main.sources + other.sources,
        reads=merged(main.reads + other.reads),
        writes=merged(main.writes + other.writes),
    )
    if _rank(main) == _rank(other) < len(_BY_WORK):
        return both._replace(opcode=main.opcode.replace("v_", "v_dual_"), width=2 * main.width)
    return both


def _rank(half: Operation) -> int:
    is_float = half.destination is not None and half.destination.type == "f32"
    opcode = "v_add" if half.opcode.startswith("v_sub") else half.opcode
    if is_float and opcode in _BY_WORK:
        return _BY_WORK.index(opcode)
    return len(_BY_WORK) + (half.kind is Kind.MOVE)


def _fewest_sources(opcode: str, kind: Kind, accumulates: bool) -> int:
    if kind is Kind.MAD:
        return 2 if accumulates else 3
    return 0 if opcode in ("s_getpc", "v_swap") else 1


def _implicit(names: tuple[str, ...], lanes: int) -> Footprint:
    """A mask for 32 lanes is the low half of its pair."""
    return tuple(piece for name in names for piece in named(name)[: lanes // 32])
