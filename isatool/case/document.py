"""The case file as it is written: its keys, their types, and reading it."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct, field

from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.base.text_file import decode_text
from isatool.case.build_options import without_include_dirs
from isatool.case.value_types import Address, ElementType, Feature, Filter
from isatool.results.execution import RecordedFrom

FORMATS = (1, 2)
MOST_BYTES = 256 * 1024

Expression = bool | int | float | str
Expressions = Expression | list[Expression]
Table = dict[str, Any]


class _Table(Struct, kw_only=True, omit_defaults=True):
    pass


class _Contents(_Table, kw_only=True):
    shape: Expressions
    fill: Expression | list[Any] | None = None
    low: Expression | None = None
    high: Expression | None = None
    output: bool = False
    scratch: bool = False
    expect: Expression | None = None
    rtol: Expression | None = None
    atol: Expression | None = None


class BufferTable(_Contents, kw_only=True):
    type: ElementType
    view: str | None = None
    offset: Expression | None = None
    addresses: dict[str, str | Table] = field(default_factory=dict)


class ImageTable(_Contents, kw_only=True):
    image: str
    sampled_by: str | None = None


class ScalarTable(_Table, kw_only=True):
    value: Expressions
    type: ElementType | None = None


class BytesTable(_Table, kw_only=True):
    bytes: str


class FieldsTable(_Table, kw_only=True):
    fields: list[Table]


class AddressTable(_Table, kw_only=True):
    address: str
    offset: Expression = 0


class LocalTable(_Table, kw_only=True):
    local: Expression


class SamplerTable(_Table, kw_only=True):
    sampler: Filter
    address: Address = "edge"
    normalized: bool = True


class LaunchTable(_Table, kw_only=True):
    items: Expressions | None = None
    groups: Expressions | None = None
    group_size: Expressions | None = None
    source: str | None = None
    entry: str | None = None
    defines: dict[str, Expression] = field(default_factory=dict)
    spec: dict[str, Expression] = field(default_factory=dict)
    arguments: dict[str, Expressions] = field(default_factory=dict)
    listed: bool = False


class SideTable(_Table, kw_only=True):
    source: str
    toolchain: str | None = None
    entry: str | None = None
    defines: dict[str, Expression] = field(default_factory=dict)
    include_dirs: list[str] = field(default_factory=list)
    spec: dict[str, Expression] = field(default_factory=dict)
    simd: Expression | None = None
    robust: bool = False
    features: list[Feature] = field(default_factory=list)
    cl_options: str = ""
    parameters: dict[str, Expression] = field(default_factory=dict)
    launch: Table | list[Table] = field(default_factory=dict)
    arguments: Table = field(default_factory=dict)
    cpu_parameters: dict[str, Expression] = field(default_factory=dict)
    flops: Expression | None = None
    bytes: Expression | None = None
    seed: int = 0
    recording: Table | None = None

    def __post_init__(self) -> None:
        folders, self.cl_options = without_include_dirs(self.cl_options)
        self.include_dirs = self.include_dirs + folders


class Document(_Table, kw_only=True):
    format: int
    description: str = ""
    target: str | None = None
    flops: Expression | None = None
    bytes: Expression | None = None
    seed: int = 0
    independent: bool = False
    recording: Table | None = None
    parameters: dict[str, Expression] = field(default_factory=dict)
    cpu_parameters: dict[str, Expression] = field(default_factory=dict)
    left: Table | None = None
    right: Table | None = None
    launch: Table | list[Table] = field(default_factory=list)
    arguments: Table = field(default_factory=dict)


T = TypeVar("T", bound=Struct)


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"a case file may have at most {MOST_BYTES // 1024} KiB.")
        text = decode_text(content, "strict")
        table = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 or UTF-16 text. Save the case as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid TOML: {error}{_line_of(str(error), text)}") from None
    if isinstance(table.get("format"), int) and table["format"] not in FORMATS:
        raise InputError(f"this isatool reads format = 1 and 2, not {table['format']!r}. Try a newer one.")
    return read_table(table, Document, "")


def _line_of(message: str, text: str) -> str:
    """Quotes the faulty line with escapes, since the cause is often an invisible character."""
    place = re.search(r"at line (\d+)", message)
    return ": " + ascii(text.split("\n")[int(place[1]) - 1][:80]) if place else ""


def read_table(table: Table, form: type[T], key: str) -> T:
    """`key` is where the table stands in the file."""
    prefix = f"{key}." if key else ""
    fields = _fields_of(form)
    for name, value in table.items():
        if name not in fields:
            raise InputError(f"unknown key {prefix + name!r}. {suggestion(name, fields)}")
        try:
            msgspec.convert(value, fields[name].type)
        except msgspec.ValidationError as error:
            words = _words_of(fields[name].type)
            cause = f"{value!r} is not known. {suggestion(str(value), words)}" if words else f"{error}."
            raise InputError(f"{prefix}{name}: {cause}") from None
    for name, entry in fields.items():
        if entry.required and name not in table:
            raise InputError(f"{prefix}{name} is missing." + (f" Write format = {FORMATS[-1]}." * (not key)))
    return msgspec.convert(table, form)


@cache
def _fields_of(form: type[Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {entry.name: entry for entry in msgspec.structs.fields(form)}


def _words_of(annotation: Any) -> list[str]:
    """Returns the choices of a Literal, also inside a union."""
    if isinstance(annotation, str):
        return [annotation]
    return [word for part in get_args(annotation) for word in _words_of(part)]


def as_list(value: Expressions) -> list[Expression]:
    return value if isinstance(value, list) else [value]


def read_recording(table: Table | None, key: str) -> RecordedFrom | None:
    if table is None:
        return None
    recording = read_table(table, RecordedFrom, key)
    if (recording.dispatches or 0) < 0 or not 0 <= (recording.seconds or 0) < float("inf"):
        raise InputError(f"{key}: `dispatches` and `seconds` must be finite and not negative.")
    return recording
