"""Writes a baseline's text, with the comments that the user added to the one before."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AoT, Array, Comment, Item, Table

Keys = tuple[object, ...]
"""The path to a value. A kernel is known by its source, entry and target, and not by its position."""

_HEADING = "# `isatool check` checks these kernels against the figures below. --update rewrites them."


@dataclass
class _Comments:
    above: list[str] = field(default_factory=list)
    beside: str = ""
    array: Array | None = None
    """The array as it was written, if it has comments among its values."""


def baseline_text(table: dict[str, Any], old: str | None) -> str:
    """Writes one figure to a line, with dotted keys, so that a change reads well in a review."""
    notes: dict[Keys, _Comments] = defaultdict(_Comments)
    last = _gather(tomlkit.parse(old), (), notes, []) if old else []
    lines = [] if old else [_HEADING]
    sections: list[tuple[str, Keys, dict[str, Any]]] = [
        ("", (), {name: table[name] for name in ("format", "isatool")}),
        *((f"[{name}]", (name,), table[name]) for name in ("build", "limits") if table.get(name)),
        *(("[[kernel]]", _identity(kernel), kernel) for kernel in table["kernel"]),
    ]
    by_section: dict[Keys, list[Keys]] = defaultdict(list)
    for keys in notes:
        by_section[keys[:1]].append(keys)
    for header, section, content in sections:
        lines += ["", *_commented(header, notes.pop(section, None))] if header else []
        for keys, value in _assignments(content, section):
            own = notes.pop(keys, None)
            key = ".".join(tomlkit.key(str(name)).as_string() for name in keys[len(section) :])
            lines += _commented(f"{key} = {_value(value, own)}", own)
        lines += _orphaned([notes.pop(keys) for keys in by_section[section] if keys in notes])
    rest = [*_orphaned(list(notes.values())), *last]
    return "\n".join([*lines, *[""] * bool(rest), *rest]) + "\n"


def _identity(kernel: Any) -> Keys:
    return (tuple(kernel.get(name) for name in ("source", "entry", "target")),)


def _gather(container: Container, path: Keys, notes: dict[Keys, _Comments], waiting: list[str]) -> list[str]:
    """A comment on a line of its own belongs to what follows. Returns those that nothing follows yet."""
    for key, item in container.body:
        if isinstance(item, Comment):
            waiting = [*waiting, item.trivia.comment.rstrip()]
        elif key is not None:
            members: list[tuple[Keys, Item]] = [((*path, key.key), item)]
            if isinstance(item, AoT):
                members = [(_identity(each) if not path else (*path, key.key), each) for each in item.body]
            for keys, member in members:
                waiting = _gather_item(member, keys, notes, waiting, key.is_dotted())
    return waiting


def _gather_item(
    item: Item, keys: Keys, notes: dict[Keys, _Comments], waiting: list[str], dotted: bool
) -> list[str]:
    if not (isinstance(item, Table) and (dotted or item.is_super_table())):
        notes[keys].above += waiting
        notes[keys].beside = item.trivia.comment.rstrip()
        waiting = []
    if isinstance(item, Array) and "#" in item.as_string():
        notes[keys].array = item
    return _gather(item.value, keys, notes, waiting) if isinstance(item, Table) else waiting


def _assignments(table: dict[str, Any], path: Keys) -> Iterator[tuple[Keys, object]]:
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from _assignments(value, (*path, name))
        else:
            yield (*path, name), value


def _value(value: object, notes: _Comments | None = None) -> str:
    if notes and notes.array is not None:
        if notes.array.unwrap() == value:
            return notes.array.as_string().replace("\r\n", "\n")
        notes.above += _inside(notes.array)
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(name).as_string()} = {_value(each)}" for name, each in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if not isinstance(value, list | tuple):
        return tomlkit.item(value).as_string()
    if value and isinstance(value[0], dict):
        return "[\n" + "".join(f"  {_value(each)},\n" for each in value) + "]"
    return f"[{', '.join(map(_value, value))}]"


def _inside(array: Array) -> list[str]:
    """Comments out each line of the array that has a comment, so that the comment keeps its subject."""
    lines = (line.strip() for line in array.as_string().splitlines() if "#" in line)
    return [line if line.startswith("#") else f"# {line}" for line in lines]


def _commented(line: str, notes: _Comments | None) -> list[str]:
    return [*notes.above, f"{line}  {notes.beside}" if notes.beside else line] if notes else [line]


def _orphaned(gone: list[_Comments]) -> list[str]:
    """Returns the comments of values that are no longer there."""
    lines = (
        line
        for each in gone
        for line in (*each.above, each.beside, *(_inside(each.array) if each.array else ()))
    )
    return list(filter(None, lines))
