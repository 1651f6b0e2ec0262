"""Branches, waits, barriers, and whatever else steers a wave."""

import re

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.amd.operands import named, read_operand
from isatool.isa.dialects.amd.operation import Operation, covered
from isatool.isa.dialects.amd.vocabulary import numbers_of
from isatool.isa.model import Access, Kind, Message, Operand, Space

CONTROL = re.compile(
    r"s_(?:wait|c?branch|nop|clause|delay_alu|sendmsg(?!_rtn)|set|swappc|call|sleep|trap|barrier|inst_prefetch"
    r"|\w+_mode|code_end|endpgm|[di]cache|ttracedata|\w+perflevel)|[vd]s?_nop|v_pipeflush|exp(?:ort)?$"
    r"|(?:buffer|global)_(?:gl\d_inv|w?b?inv|wb)"
)

_IDLE = re.compile("s_(?:nop|clause|delay_alu|sleep|(?:set_)?inst_prefetch|setprio|code_end)|[vd]s?_nop")
_COUNT = re.compile(r"(vm|lgkm)cnt\((\d{1,2})\)")
_NUMBER = re.compile(r"0x[\da-f]{1,4}|\d{1,5}")
_BARRIER = Message(Access.BARRIER, Space.NONE, "barrier", False, None, None, None, None)


def read_control(mnemonic: str, operands: str, lanes: int) -> Operation:
    words = operands.replace(",", " ").split()
    if mnemonic.startswith("s_wait"):
        return Operation("s_wait", Kind.WAIT, 1, limits=_limits(mnemonic, operands, words))
    if _IDLE.match(mnemonic):
        return Operation(mnemonic, Kind.WAIT, 1)
    if mnemonic == "s_barrier" or mnemonic.startswith("s_barrier_signal"):
        return Operation("send", Kind.SEND, 1, message=_BARRIER)
    if "branch" in mnemonic:
        return _read_branch(mnemonic, words, lanes)
    # The rest changes what later instructions do, so like a branch it stays where it is.
    registers = [read_operand(word, "u32", lanes) for word in words if numbers_of(word)]
    links = registers[:1] if mnemonic.startswith(("s_swappc", "s_call")) else []
    return Operation(
        mnemonic,
        Kind.BRANCH,
        1,
        sources=tuple(registers[len(links) :]),
        reads=covered(registers[len(links) :]),
        writes=covered(links),
        falls_through=not mnemonic.startswith(("s_endpgm", "s_setpc")),
    )


def _read_branch(mnemonic: str, words: list[str], lanes: int) -> Operation:
    if not words:
        raise Garbled(mnemonic)
    if mnemonic == "s_branch":
        return Operation(mnemonic, Kind.BRANCH, 1, falls_through=False, place=words[-1])
    tested = next((name for name in ("exec", "vcc", "scc") if name in mnemonic), "scc")
    flag = Operand("", named(tested)[: lanes // 32], "", broadcast=tested != "exec")
    # A branch on the mask of live lanes is how lanes part, so it counts as taken by each lane.
    width = lanes if tested == "exec" else 1
    return Operation("s_cbranch", Kind.BRANCH, width, None, (flag,), flag.footprint, place=words[-1])


def _limits(mnemonic: str, operands: str, words: list[str]) -> tuple[tuple[str, int], ...]:
    if not words and mnemonic != "s_wait_idle":
        raise Garbled(mnemonic)
    if mnemonic == "s_waitcnt":
        if operands == "0":
            return ("vm", 0), ("lgkm", 0)
        return tuple((name, int(count)) for name, count in _COUNT.findall(operands))
    names = re.findall("_(load|store|sample|ds|km|vs|vm|lgkm)cnt", mnemonic)
    if not names:
        return ()
    if not _NUMBER.fullmatch(words[-1]):
        raise Garbled(operands)
    count = int(words[-1], 16 if "x" in words[-1] else 10)
    # Two counts share one operand, a byte each.
    counts = [count >> 8, count & 0xFF][-len(names) :]
    return tuple(zip(("store" if name == "vs" else name for name in names), counts, strict=False))
