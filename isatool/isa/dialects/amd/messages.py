"""Memory instructions, in the names of gfx9 and gfx10 and in those of later generations."""

import re

from msgspec.structs import replace

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.amd.operands import NOTHING, read_operand, split_operands
from isatool.isa.dialects.amd.operation import Operation, covered
from isatool.isa.model import Access, Kind, Message, Operand, Space

MEMORY = re.compile(
    r"(?:ds|global|flat|t?buffer|scratch|image)_|s_(?:buffer_)?(?:load|store|atomic|prefetch)"
)

_SPACES = {"ds": Space.LOCAL, "flat": Space.UNKNOWN, "scratch": Space.SCRATCH, "s": Space.CONSTANT}
_UNITS = {"ds": "local data share", "s": "scalar memory"}
_NARROW = re.compile(r"_(?:([us]?byte|[iub]8)|[us]?short|[iub]16)(?:_|$)")
_RETURNS = re.compile(r"\b(?:glc|sc0)\b|_RETURN")
_EXCHANGES = ("ds_swizzle", "ds_permute", "ds_bpermute")


def read_memory(mnemonic: str, operands: str, lanes: int, is_scratch: bool) -> Operation:
    """`is_scratch` says that a buffer instruction here is for scratch memory."""
    path = mnemonic.partition("_")[0].removeprefix("t")
    words, modifiers = split_operands(operands)
    given = [read_operand(word, "u32", lanes) for word in words]
    if not given or (len(given) < 2 and "addtid" not in mnemonic and path != "ds"):
        raise Garbled(operands)
    if mnemonic.startswith(_EXCHANGES):
        opcode, sources = mnemonic.rpartition("_")[0], given[1:]
        return Operation(
            opcode, Kind.ARITHMETIC, lanes, given[0], tuple(sources), covered(sources), given[0].footprint,
            counters=("ds",),
        )  # fmt: skip
    access = _access(mnemonic)
    returns = access is Access.LOAD and "prefetch" not in mnemonic and " lds" not in f" {modifiers}"
    returns |= access is Access.ATOMIC and bool("_rtn" in mnemonic or _RETURNS.search(modifiers))
    result, address, data, rest = _arrange(path, mnemonic, access, returns, given)
    if "addtid" in mnemonic and path == "ds":
        # The address is the lane's number. Compilers use this only to spill.
        space, data, address = Space.SCRATCH, address, NOTHING
    else:
        space = _space(path, mnemonic, is_scratch)
    sources = [address, data, *rest]
    moved, narrow = result or data, _NARROW.search(mnemonic)
    size = (1 if narrow[1] else 2) if narrow else 4 * len(moved.footprint)
    block = path == "s"
    message = Message(
        access,
        space,
        _UNITS.get(path, "vector memory"),
        block,
        1 if block else lanes,
        size or None,
        len(address.footprint) + len(data.footprint),
        len(result.footprint) if result else 0,
    )
    # A load of 16 bits may leave the other half of its register as it was.
    kept = result.footprint if result and "d16" in mnemonic and narrow else ()
    return Operation(
        "send",
        Kind.SEND,
        1 if block else lanes,
        result,
        tuple(sources),
        covered(sources, kept),
        result.footprint if result else (),
        message,
        counters=_counters(path, space, returns or access is Access.LOAD),
    )


def _access(mnemonic: str) -> Access:
    if re.search("_(?:load|read|sample|gather|prefetch|get_|bvh|msaa)", mnemonic):
        return Access.LOAD
    return Access.STORE if re.search("_(?:store|write)(?!.*_rtn)", mnemonic) else Access.ATOMIC


def _arrange(
    path: str, mnemonic: str, access: Access, returns: bool, given: list[Operand]
) -> tuple[Operand | None, Operand, Operand, list[Operand]]:
    """Returns the result, the address, the data, and what else it reads."""
    result = given[0] if returns else None
    if path in ("buffer", "image", "s"):
        # One operand, the first, is both what is sent and what comes back.
        data = given[0] if access is not Access.LOAD else NOTHING
        address, *rest = given[1:] if returns or access is not Access.LOAD else given
        if mnemonic.startswith("s_buffer") and rest:
            address, rest = rest[0], [address]
        return result, address, data, rest
    address, *rest = given[returns:] or [NOTHING]
    if access is Access.LOAD or not rest:
        return result, address, NOTHING, rest
    if path == "ds":
        return result, address, replace(rest[0], footprint=covered(rest)), []
    return result, address, rest[0], rest[1:]


def _space(path: str, mnemonic: str, is_scratch: bool) -> Space:
    if path == "image":
        return Space.SAMPLER if "sample" in mnemonic or "gather" in mnemonic else Space.IMAGE
    if path == "buffer" and "format" in mnemonic:
        return Space.IMAGE
    return Space.SCRATCH if path == "buffer" and is_scratch else _SPACES.get(path, Space.GLOBAL)


def _counters(path: str, space: Space, returns: bool) -> tuple[str, ...]:
    """Names the counters as gfx12 does, which tells the most apart. A flat address may be local."""
    if path in ("s", "ds"):
        return ("km",) if path == "s" else ("ds",)
    counter = "sample" if space is Space.SAMPLER else "load" if returns else "store"
    return (counter, "ds") if path == "flat" else (counter,)
