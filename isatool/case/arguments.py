"""Reads and evaluates the entries of a case's `[arguments]`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from isatool.base.errors import InputError
from isatool.base.run_folder import DATA_SUFFIXES
from isatool.base.spelling import suggestion
from isatool.case.document import (
    AddressTable,
    BufferTable,
    BytesTable,
    Expression,
    Expressions,
    FieldsTable,
    ImageTable,
    LocalTable,
    SamplerTable,
    ScalarTable,
    Table,
    as_list,
    read_table,
)
from isatool.case.expression import count, number
from isatool.case.model import (
    Argument,
    Array,
    Bytes,
    DataFile,
    DeviceAddress,
    ExpressionFill,
    Fill,
    ImageFormat,
    LocalMemory,
    Number,
    RandomFill,
    Sampler,
    Scalar,
    View,
)
from isatool.case.value_types import ElementType, bits_of, is_float, to_bytes

MOST_ELEMENTS = 2**29
_MOST_DIMENSIONS = 8
# A buffer of raw bytes may be as large as one of floats.
_MOST_NARROW_BYTES = 4 * MOST_ELEMENTS
ADDRESS_BYTES = 8
WIDE_FILL = "random wide"
BY_VALUE_KEYS = ("value", "bytes", "fields", "address")

_CHANNEL_TYPES: dict[str, ElementType] = {
    "32f": "float32",
    "16f": "float16",
    "32i": "int32",
    "16i": "int16",
    "8i": "int8",
    "32ui": "uint32",
    "16ui": "uint16",
    "8ui": "uint8",
    "16": "uint16",
    "8": "uint8",
}
IMAGE_FORMATS = {
    channels + suffix: ImageFormat(len(channels), element, normalized=suffix.isdigit())
    for channels in ("r", "rg", "rgba")
    for suffix, element in _CHANNEL_TYPES.items()
}
"""The keys are GLSL's names for the formats."""


def read_argument(
    entry: Any, key: str, parameters: Mapping[str, Number], folder: Path, seed: int
) -> Argument:
    if not isinstance(entry, dict):
        entry = {"value": entry}
    if "value" in entry:
        scalar = read_table(entry, ScalarTable, key)
        return read_scalar(scalar.value, key, parameters, scalar.type)
    if "local" in entry:
        return LocalMemory(count(read_table(entry, LocalTable, key).local, parameters, key))
    if "sampler" in entry:
        return _read_sampler(read_table(entry, SamplerTable, key), key)
    if "bytes" in entry:
        return _read_bytes(read_table(entry, BytesTable, key), key)
    if "fields" in entry:
        return _read_fields(read_table(entry, FieldsTable, key), key, parameters)
    if "address" in entry and "shape" not in entry:
        return _read_address(entry, key, parameters)
    if "image" in entry:
        return _read_array(read_table(entry, ImageTable, key), key, parameters, folder, seed)
    for name in entry.keys() - BufferTable.__struct_fields__:
        known = (*BufferTable.__struct_fields__, *BY_VALUE_KEYS, "local", "sampler", "image")
        raise InputError(f"unknown key '{key}.{name}'. {suggestion(name, known)}")
    return _read_array(read_table(entry, BufferTable, key), key, parameters, folder, seed)


def read_scalar(
    value: Expressions, key: str, parameters: Mapping[str, Number], element: ElementType | None = None
) -> Scalar:
    return Scalar(tuple(number(part, parameters, key) for part in as_list(value)), element)


def _read_bytes(table: BytesTable, key: str) -> Bytes:
    with suppress(ValueError):
        if data := bytes.fromhex(table.bytes):
            return Bytes(data)
    raise InputError(f"{key}.bytes: give two hexadecimal digits for each byte, in memory order.")


def _read_fields(table: FieldsTable, key: str, parameters: Mapping[str, Number]) -> Bytes:
    """Lays a struct out as C does. A field with several values is an array."""
    data, alignment = b"", 1
    for position, entry in enumerate(table.fields, 1):
        own_key = f"{key}.fields[{position}]"
        field = read_table(entry, ScalarTable, own_key)
        if field.type is None:
            raise InputError(f"{own_key}.type is missing.")
        size, values = bits_of(field.type) // 8, read_scalar(field.value, own_key, parameters).values
        try:
            data += bytes(-len(data) % size) + b"".join(to_bytes(value, field.type) for value in values)
        except ValueError as error:
            raise InputError(f"{own_key}: {error}") from None
        alignment = max(alignment, size)
    if not data:
        raise InputError(f"{key}.fields: give at least one value.")
    return Bytes(data + bytes(-len(data) % alignment))


def _read_address(entry: str | Table, key: str, parameters: Mapping[str, Number]) -> DeviceAddress:
    table = read_table({"address": entry} if isinstance(entry, str) else entry, AddressTable, key)
    return DeviceAddress(table.address, count(table.offset, parameters, f"{key}.offset", least=0))


def _read_addresses(
    table: BufferTable, nbytes: int, key: str, parameters: Mapping[str, Number]
) -> tuple[tuple[int, DeviceAddress], ...]:
    entries = [
        (count(offset, parameters, key, least=0), _read_address(entry, f"{key}.{offset}", parameters))
        for offset, entry in table.addresses.items()
    ]
    entries.sort(key=lambda entry: entry[0])
    for offset, following in pairwise([*(offset for offset, _ in entries), nbytes]):
        if offset + ADDRESS_BYTES > following:
            raise InputError(f"{key}: the address at byte {offset} runs into the next, or past the end.")
    return tuple(entries)


def _read_view(table: BufferTable, key: str, parameters: Mapping[str, Number]) -> View | None:
    if table.view is None:
        if table.offset is not None:
            raise InputError(f"{key}: only a view has an `offset`. Name its parent with `view`.")
        return None
    if table.fill is not None or table.addresses:
        raise InputError(f"{key}: a view has no `fill` or `addresses` of its own. Give them to {table.view}.")
    return View(table.view, count(table.offset or 0, parameters, f"{key}.offset", least=0))


def _read_sampler(table: SamplerTable, key: str) -> Sampler:
    if table.address in ("repeat", "mirror") and not table.normalized:
        raise InputError(f"{key}: both APIs allow address = {table.address!r} only with normalized = true.")
    return Sampler(table.sampler, table.address, table.normalized)


def _read_array(
    table: BufferTable | ImageTable, key: str, parameters: Mapping[str, Number], folder: Path, seed: int
) -> Array:
    shape = tuple(count(extent, parameters, f"{key}.shape") for extent in as_list(table.shape))
    if not 1 <= len(shape) <= _MOST_DIMENSIONS:
        raise InputError(f"{key}.shape: give 1 to {_MOST_DIMENSIONS} sizes.")
    if isinstance(table, BufferTable):
        array = Array(type=table.type, shape=shape, fill=_read_view(table, key, parameters))
        addresses = _read_addresses(table, array.nbytes, f"{key}.addresses", parameters)
        array = msgspec.structs.replace(array, addresses=addresses)
    else:
        array = _image(table, shape, key)
    if array.size > (most := max(MOST_ELEMENTS, 8 * _MOST_NARROW_BYTES // bits_of(array.type))):
        raise InputError(f"{key}: {array.size:,} elements are more than the limit of {most:,}.")
    output = table.output or table.expect is not None
    if table.scratch and output:
        raise InputError(f"{key}: a scratch buffer is not checked, so it is no output. Remove `scratch`.")
    if not output and (table.rtol, table.atol) != (None, None):
        raise InputError(f"{key}: only an output has a tolerance. Add `output = true`.")
    poisoned = table.fill is None and (output or table.scratch)
    fill = array.view or (None if poisoned else _read_fill(table, array, key, parameters, folder, seed))
    if fill is None and array.addresses:
        raise InputError(f"{key}: a buffer that holds addresses needs a `fill` for its other bytes.")
    if not isinstance(fill, RandomFill) and (table.low, table.high) != (None, None):
        raise InputError(f'{key}: `low` and `high` need fill = "random".')
    return msgspec.structs.replace(
        array,
        fill=fill,
        output=output,
        scratch=table.scratch,
        expect=None if table.expect is None else _file_or_text(str(table.expect), folder, f"{key}.expect"),
        rtol=_tolerance(table.rtol, f"{key}.rtol", parameters),
        atol=_tolerance(table.atol, f"{key}.atol", parameters),
    )


def _image(table: ImageTable, shape: tuple[int, ...], key: str) -> Array:
    if table.image not in IMAGE_FORMATS:
        raise InputError(
            f"{key}.image: {table.image!r} is not known. {suggestion(table.image, IMAGE_FORMATS)}"
        )
    if len(shape) != 2:
        raise InputError(f"{key}.shape: an image's shape is [height, width].")
    image = IMAGE_FORMATS[table.image]
    shape = shape if image.channels == 1 else (*shape, image.channels)
    return Array(type=image.type, shape=shape, fill=None, image=image, sampled_by=table.sampled_by)


def _read_fill(
    table: BufferTable | ImageTable,
    array: Array,
    key: str,
    parameters: Mapping[str, Number],
    folder: Path,
    seed: int,
) -> Fill:
    text = "random" if table.fill is None else _as_text(table.fill)
    if is_data_file(text):
        return DataFile(existing_file(folder, text, f"{key}.fill"))
    if text not in ("random", WIDE_FILL):
        return ExpressionFill(f"arange({array.size})" if text == "range" else text)
    low, high = (-1, 1) if is_float(array.type) else (0, 100)
    if text == WIDE_FILL and not is_float(array.type):
        values = 2 ** bits_of(array.type)
        low, high = (0, values) if array.type.startswith("u") else (-values // 2, values // 2)
    fill = RandomFill(
        seed,
        low if table.low is None else number(table.low, parameters, f"{key}.low"),
        high if table.high is None else number(table.high, parameters, f"{key}.high"),
        wide=text == WIDE_FILL,
    )
    if not fill.low < fill.high:
        raise InputError(f"{key}: low ({fill.low}) must be less than high ({fill.high}).")
    return fill


def _as_text(fill: object) -> str:
    return f"[{', '.join(map(_as_text, fill))}]" if isinstance(fill, list) else str(fill)


def _file_or_text(text: str, folder: Path, key: str) -> DataFile | str:
    return DataFile(existing_file(folder, text, key)) if is_data_file(text) else text


def is_data_file(name: object) -> bool:
    return isinstance(name, str) and name.lower().endswith(DATA_SUFFIXES)


def with_files_at(arguments: Table, place: Callable[[str], str]) -> Table:
    """Returns a table of arguments in which `place` has respelled the path of each data file."""
    return {
        name: entry | {key: place(entry[key]) for key in ("fill", "expect") if is_data_file(entry.get(key))}
        if isinstance(entry, dict)
        else entry
        for name, entry in arguments.items()
    }


def require_consistent(arguments: Mapping[str, Argument]) -> None:
    """Checks each argument that names another."""
    samplers = [name for name, each in arguments.items() if isinstance(each, Sampler)]
    buffers = {name: each for name, each in arguments.items() if isinstance(each, Array) and not each.image}
    for name, argument in arguments.items():
        key = f"arguments.{name}"
        if isinstance(argument, DeviceAddress):
            _require_part(buffers, argument.buffer, argument.offset, f"{key}.address")
        if not isinstance(argument, Array):
            continue
        if argument.sampled_by and argument.sampled_by not in samplers:
            hint = suggestion(argument.sampled_by, samplers)
            raise InputError(f"{key}.sampled_by: {argument.sampled_by!r} is not a sampler. {hint}")
        for _, address in argument.addresses:
            _require_part(buffers, address.buffer, address.offset, f"{key}.addresses")
        if view := argument.view:
            _require_part(buffers, view.parent, argument.span.stop, f"{key}.view")
            if buffers[view.parent].view or buffers[view.parent].fill is None:
                raise InputError(f"{key}.view: {view.parent} must be a buffer with a `fill`, and no view.")


def _require_part(buffers: Mapping[str, Array], name: str, end: int, key: str) -> None:
    if name not in buffers:
        raise InputError(f"{key}: {name!r} is not a buffer. {suggestion(name, buffers)}")
    if end > buffers[name].nbytes:
        raise InputError(f"{key}: it reaches byte {end:,} of {name}, which has {buffers[name].nbytes:,}.")


def _tolerance(value: Expression | None, key: str, parameters: Mapping[str, Number]) -> float | None:
    if value is None:
        return None
    tolerance = float(number(value, parameters, key))
    if not 0 <= tolerance < float("inf"):
        raise InputError(f"{key}: a tolerance must be finite and not negative.")
    return tolerance


def existing_file(folder: Path, name: str, key: str) -> Path:
    if "\0" in name or not (folder / name).is_file():
        raise InputError(f"{key}: there is no file {folder / name}. Paths are relative to the case file.")
    return (folder / name).resolve()
