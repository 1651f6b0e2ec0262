"""Fixes integer arguments at the values that the case passes, so that loops unroll and divisions fold."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from isatool.case.interface import Member, Parameter
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.edits.wording import listed
from isatool.tuning.spirv.push_constants import loaded_offsets, sizing_offsets, with_values
from isatool.tuning.syntax.grammar import SHADERS, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.scalars import Scalar, scalar_named
from isatool.tuning.syntax.splices import Splice, insertion, replacement

ID = "constant-scalar"

_INTEGERS = ("int32", "uint32", "int64", "uint64")
_MOST_NAMED = 3


class _Argument(NamedTuple):
    name: str
    offset: int | None
    """It is set for a push constant."""
    values: tuple[np.integer, ...]
    """The distinct ones that the launches pass, the case's own first."""
    scalar: Scalar | None


def propose(subject: Subject) -> Iterator[Edit]:
    arguments = [*_arguments(subject)]
    if subject.module:
        loaded = {
            each.offset: each for each in arguments if each.offset in loaded_offsets(subject.module).values()
        }
        arguments, sizes = (
            [*loaded.values()],
            [loaded[x] for x in sizing_offsets(subject.module) if x in loaded],
        )
    else:
        arguments = [each for each in arguments if each.scalar and each.scalar.reads]
        sizes = [x for x in arguments if x.scalar and x.scalar.bounds_loop]
        sizes += [x for x in arguments if x.scalar and x.scalar.divides and x not in sizes]
    fixed_sizes, fixed = ([each for each in group if len(each.values) == 1] for group in (sizes, arguments))
    varying = [each for each in sizes if each not in fixed_sizes]
    choices = ((fixed, 0.4), (fixed_sizes[:1], 0.45), (varying[:1], 0.45), (fixed_sizes, 0.72))
    unique = {
        frozenset(each.name for each in chosen): (chosen, promise) for chosen, promise in choices if chosen
    }
    yield from (_edit(subject, chosen, promise) for chosen, promise in unique.values())


def _edit(subject: Subject, chosen: list[_Argument], promise: float) -> Edit:
    first, kernel = chosen[0], subject.kernel
    values = listed(f"{each.name} = {each.values[0]}" for each in chosen)
    by_offset = {each.offset or 0: each.values[0].tobytes() for each in chosen}
    places = f"offset{'s' * (len(chosen) > 1)} {listed(by_offset)}"
    return Edit(
        id=ID,
        label=f"fix {values}"
        if len(chosen) <= _MOST_NAMED
        else f"fix {first.name} and {len(chosen) - 1} more integers",
        slot="constants",
        remedies=("integer-division", "loop-overhead", "address-arithmetic", "bounds-checks"),
        promise=promise,
        assumes=f"every launch has {values}",
        contradicted=f"Another launch has {first.name} = {first.values[1]}." if first.values[1:] else None,
        fits_one_size=True,
        splices=tuple(
            x
            for each in chosen
            if kernel and each.scalar
            for x in _splices(kernel, each.scalar, each.values[0])
        ),
        rewrite_module=partial(with_values, values=by_offset) if subject.module else None,
        source_change=f"Use specialisation constants in place of the push constants at {places}."
        if subject.module
        else None,
    )


def _arguments(subject: Subject) -> Iterator[_Argument]:
    kernel = subject.kernel
    if kernel and kernel.is_called:
        return
    for parameter in subject.draft.interface.parameters:
        passed = [bound[parameter] for _, bound in subject.launches]
        if not passed or not all(isinstance(each, bytes) and each for each in passed):
            continue
        parts: tuple[Parameter | Member, ...] = parameter.members or (parameter,)
        for part in parts:
            is_single = part.lanes == 1 and part.count == 1
            if (
                part.dtype in _INTEGERS
                and is_single
                and part.used
                and parameter.kind in ("scalar", "uniform_buffer")
            ):
                start = part.offset or 0 if parameter.kind == "uniform_buffer" else 0
                values = (np.frombuffer(x, part.dtype, 1, start)[0] for x in passed if isinstance(x, bytes))
                name = parameter.name if parameter.kind == "scalar" else part.name
                scalar = scalar_named(kernel, name) if kernel else None
                yield _Argument(name, parameter.offset, (*dict.fromkeys(values),), scalar)


def _splices(kernel: Kernel, scalar: Scalar, value: np.integer) -> Iterator[Splice]:
    """C assigns to the parameter. A shader's is read-only, so its readers get a constant in its place."""
    variable, file = scalar.declaration, scalar.declaration.file
    literal = f"{value}{'u' * (value.dtype.kind == 'u')}{'l' * (value.itemsize == 8)}"
    if kernel.source.language not in SHADERS:
        head = file.lead_of(variable.node), variable.identifier.start_byte
        for found in re.compile(r"\bconst\b[ \t]*").finditer(file.parsed_code, *head):
            yield replacement(file.file, *found.span())
        yield insertion(
            file.file,
            kernel.entry.body.start_byte + 1,
            f"\n{kernel.entry.indent_step}{variable.name} = {literal};",
        )
    elif block := variable.scope.parent:
        name, start = kernel.unused_name(f"fixed_{variable.name}"), file.start_of(block)
        qualifier = "static const" if "cbuffer" in variable.qualifiers else "const"
        yield insertion(
            file.file,
            start,
            f"{qualifier} {text_of(variable.type)} {name} = {literal};\n{file.file.indent_at(start)}",
        )
        yield from (
            replacement(each.file, node.start_byte, node.end_byte, name) for each, node in scalar.reads
        )
