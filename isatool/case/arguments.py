"""Reads and evaluates the entries of a case's `[arguments]`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.case.document import (
    BufferTable,
    Expression,
    Expressions,
    ImageTable,
    LocalTable,
    SamplerTable,
    ScalarTable,
    as_list,
    read_table,
)
from isatool.case.expression import count, number
from isatool.case.model import (
    Argument,
    Array,
    ExpressionFill,
    FileFill,
    Fill,
    ImageFormat,
    LocalMemory,
    Number,
    RandomFill,
    Sampler,
    Scalar,
)
from isatool.case.value_types import ElementType, bits_of

MOST_ELEMENTS = 2**29
_MOST_DIMENSIONS = 8
WIDE_FILL = "random wide"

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
    if "image" in entry:
        return _read_array(read_table(entry, ImageTable, key), key, parameters, folder, seed)
    for name in entry.keys() - BufferTable.__struct_fields__:
        known = (*BufferTable.__struct_fields__, "value", "local", "sampler", "image")
        raise InputError(f"unknown key '{key}.{name}'. {suggestion(name, known)}")
    return _read_array(read_table(entry, BufferTable, key), key, parameters, folder, seed)


def read_scalar(
    value: Expressions, key: str, parameters: Mapping[str, Number], element: ElementType | None = None
) -> Scalar:
    return Scalar(tuple(number(part, parameters, key) for part in as_list(value)), element)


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
        array = Array(type=table.type, shape=shape, fill=None)
    else:
        array = _image(table, shape, key)
    if array.size > MOST_ELEMENTS:
        raise InputError(f"{key}: {array.size:,} elements are more than the limit of {MOST_ELEMENTS:,}.")
    output = table.output or table.expect is not None
    if table.scratch and output:
        raise InputError(f"{key}: a scratch buffer is not checked, so it is no output. Remove `scratch`.")
    if not output and (table.rtol, table.atol) != (None, None):
        raise InputError(f"{key}: only an output has a tolerance. Add `output = true`.")
    poisoned = table.fill is None and (output or table.scratch)
    fill = None if poisoned else _read_fill(table, array, key, parameters, folder, seed)
    if not isinstance(fill, RandomFill) and (table.low, table.high) != (None, None):
        raise InputError(f'{key}: `low` and `high` need fill = "random".')
    return msgspec.structs.replace(
        array,
        fill=fill,
        output=output,
        scratch=table.scratch,
        expect=None if table.expect is None else str(table.expect),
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
    if is_file_fill(text):
        return FileFill(existing_file(folder, text, f"{key}.fill"))
    if text not in ("random", WIDE_FILL):
        return ExpressionFill(f"arange({array.size})" if text == "range" else text)
    low, high = (-1, 1) if array.type.startswith("float") else (0, 100)
    if text == WIDE_FILL and not array.type.startswith("float"):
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


def is_file_fill(fill: object) -> bool:
    return isinstance(fill, str) and fill.lower().endswith(".npy")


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
