"""The case file of one recorded launch."""

import re
import struct
from math import isfinite
from typing import Any

from isatool.case.binding import distinct_parameters, numbers_in, pack
from isatool.case.interface import SPEC_FORMATS, KernelInterface, Parameter
from isatool.case.model import LocalMemory, Scalar
from isatool.case.new.template import inline_toml, toml_key
from isatool.case.value_types import bits_of
from isatool.recording.model import (
    Address,
    CannotRecord,
    Passed,
    Pipeline,
    RecordedLaunch,
    Span,
    blocks_of,
    spans_in,
)

Table = dict[str, Any]
# No float of any width has a top byte below this and is NaN, infinite or as large as 1.
_SAFE_BYTES = 0x3C


def case_text(pipeline: Pipeline, launch: RecordedLaunch, program: str, source: Table) -> str:
    """`source` has the keys of the side that name files."""
    assert pipeline.interface is not None
    options, device = pipeline.options, pipeline.device
    generated = launch.is_generated
    arguments = _Arguments(pipeline.interface, launch)
    tables: dict[str, Table] = {
        "": {
            "format": 2,
            "description": f"{pipeline.name}, as {program} launched it",
            "target": device.target,
        },
        "recording": {
            "program": program,
            "device": device.name,
            "driver": device.driver,
            "dispatches": pipeline.dispatches,
            "seconds": pipeline.seconds and float(f"{pipeline.seconds:.6g}"),
            "generated": generated,
        },
        "left": {
            **source,
            "entry": options.entry != "main" and options.entry,
            "defines": options.defines,
            "spec": {
                key: value if value.startswith("0x") else int(value) for key, value in options.spec.items()
            },
            "simd": options.simd,
            "robust": options.robust,
            "features": options.features,
            "cl_options": options.cl_options,
        },
        "launch": {
            "groups" if pipeline.api == "vulkan" else "items": launch.size,
            "group_size": launch.group_size,
            "arguments": arguments.mapping,
        },
    }
    remark = "Nothing ran this launch, so its inputs are generated and it has no `expect`."
    lines = [f"# {remark}"] * generated
    for title, table in tables.items():
        lines += ["", f"[{title}]"] * bool(title)
        lines += [f"{toml_key(key)} = {inline_toml(value)}" for key, value in table.items() if value]
    lines += [
        "",
        "[arguments]",
        *(f"{toml_key(key)} = {inline_toml(each)}" for key, each in arguments.entries.items()),
    ]
    return "\n".join(lines) + "\n"


class _Arguments:
    """An argument is called as its parameter is. In a stripped module, that name gives its place."""

    def __init__(self, interface: KernelInterface, launch: RecordedLaunch) -> None:
        self._launch = launch
        self._blocks = {span: block for block in blocks_of(launch) for span in block.spans}
        self._names: dict[tuple[int, ...], str] = {}
        """By the allocation, start and size of a span or a shared block."""
        self._taken = {each.name.lower() for each in interface.parameters}
        self.entries: Table = {}
        self.mapping: Table = {}
        passed = [
            (each, launch.arguments.get(_place(each)))
            for each in dict.fromkeys(distinct_parameters(interface))
        ]
        # What writes a buffer knows best what it holds, and so names it.
        for parameter, value in sorted(passed, key=lambda each: not each[0].writable):
            for span in spans_in(value):
                self._add_buffer(span, parameter, is_whole=isinstance(value, Span))
        for parameter, value in passed:
            if value is not None:
                self._add(parameter, value)
            elif parameter.index is not None:
                raise CannotRecord(f"Its argument {parameter.name} was set by a function of an extension.")

    def _add(self, parameter: Parameter, value: Passed) -> None:
        name, is_buffer = parameter.name, parameter.kind in ("buffer", "uniform_buffer")
        if isinstance(value, Span) and is_buffer:
            if self._names[value.extent] != name:
                self.mapping[name] = self._names[value.extent]
        elif isinstance(value, Address):
            self.entries[name] = {"address": self._names[value.span.extent]}
        elif isinstance(value, LocalMemory) and parameter.kind == "local":
            self.entries[name] = {"local": value.nbytes}
        elif isinstance(value, bytes) and parameter.kind in ("scalar", "pointer"):
            self.entries[name] = _number(value, parameter)
        elif isinstance(value, tuple):
            self.mapping[name] = [self._names[span.extent] for span in value]
        elif is_buffer and (isinstance(value, LocalMemory) or value == bytes(8)):
            self.entries[name] = {"bytes": bytes(8).hex()}
        else:
            what = "a buffer from an extension" if is_buffer else f"a {parameter.kind.replace('_', ' ')}"
            raise CannotRecord(f"It takes {what}, and only plain buffers are recorded.")

    def _add_buffer(self, span: Span, parameter: Parameter, is_whole: bool) -> None:
        if span.extent in self._names:
            return
        launch, block = self._launch, self._blocks[span]
        element = (
            parameter.dtype
            if parameter.dtype and span.size % (bits_of(parameter.dtype) // 8) == 0
            else "uint8"
        )
        entry: Table = {"type": element, "shape": [span.size * 8 // bits_of(element)]}
        fill = {"fill": launch.before[block]} if launch.before else None
        if len({each.extent for each in block.spans}) > 1:
            key = span.allocation, block.start, block.size, 0
            if key not in self._names:
                self._names[key] = self._unused("memory")
                self.entries[self._names[key]] = {
                    "type": "uint8",
                    "shape": [block.size],
                    **(fill or {"fill": 0}),
                }
            entry = {"view": self._names[key], "offset": span.start - block.start, **entry}
        else:
            entry |= fill or _generated(parameter, element)
        if changed := next((file for each, file in launch.after.items() if each.extent == span.extent), None):
            entry["expect"] = changed
        self._names[span.extent] = name = (
            parameter.name if is_whole else self._unused(re.sub(r"\W", "_", parameter.name) + "_")
        )
        self.entries[name] = entry

    def _unused(self, stem: str) -> str:
        name = next(
            name
            for number in range(len(self._taken) + 1)
            if (name := f"{stem}{number}").lower() not in self._taken
        )
        self._taken.add(name.lower())
        return name


def _place(parameter: Parameter) -> str:
    if parameter.index is not None:
        return str(parameter.index)
    return (
        f"set{parameter.set}_binding{parameter.binding}"
        if parameter.offset is None
        else f"offset{parameter.offset}"
    )


def _generated(parameter: Parameter, element: str) -> Table:
    """Integers may be indices or counts, so they are 0. Mixed structs get bytes that are small floats."""
    if parameter.kind == "uniform_buffer" or (
        parameter.dtype and "float" not in element and bits_of(element) >= 32
    ):
        return {"fill": 0}
    return {} if "float" in element else {"high": _SAFE_BYTES}


def _number(data: bytes, parameter: Parameter) -> object:
    """Writes numbers where they give the same bytes again, and else the bytes."""
    if parameter.kind == "scalar" and (form := SPEC_FORMATS.get(parameter.dtype or "")):
        count, size = numbers_in(parameter), struct.calcsize(form)
        values = (
            [_shortest(each, form) for (each,) in struct.iter_unpack(form, data[: count * size])]
            if len(data) >= count * size
            else []
        )
        if (
            values
            and all(map(isfinite, values))
            and all(abs(each) < 2**63 for each in values if isinstance(each, int))
        ):
            again, value = pack(Scalar(tuple(values)), parameter), values if count > 1 else values[0]
            # A run does not learn what a typedef stands for, nor that a vector of three is padded.
            if parameter.type_name:
                if again == data and parameter.lanes != 3:
                    return {"type": parameter.dtype, "value": value}
            elif again == data or (
                parameter.lanes == 3
                and again[: count * size] == data[: count * size]
                and len(again) == len(data)
            ):
                return value
    return {"bytes": data.hex()}


def _shortest(value: float, form: str) -> float:
    """Gives 0.1 in place of 0.10000000149011612, where both are one float of that width."""
    if isinstance(value, float) and isfinite(value):
        for digits in range(1, 10):
            short = float(f"{value:.{digits}g}")
            if abs(short) <= abs(value) * 1.0001 and struct.pack(form, short) == struct.pack(form, value):
                return short
    return value
