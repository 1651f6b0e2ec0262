"""What every result has: its JSON form, a short `repr`, and the path at which it was saved."""

import re
from itertools import accumulate

import msgspec

from isatool.base.errors import InputError

_NUMBER_ARRAY = re.compile(rb"\[\n[-+.,\deE\snul]+\]")
_MOST_REPR, _MOST_VALUE = 400, 70
_PATH_FIELDS = ("folder", "archive", "path")
_KEY_FIELDS = ("name", "verified", "summary", *_PATH_FIELDS)


class Brief(msgspec.Struct, kw_only=True):
    """Gives a short `repr` to a struct whose full one would fill a screen. `to_json` shows it all."""

    def __repr__(self) -> str:
        values = {name: getattr(self, name) for name in self.__struct_fields__ if name != "schema"}
        # Plain values say the most, so they come before the sizes of lists.
        names = sorted(
            (name for name, value in values.items() if value is not None),
            key=lambda name: (name not in _KEY_FIELDS, not isinstance(values[name], str | int | float)),
        )
        parts = [f"{name}={_briefly(values[name])}" for name in names]
        shown = [
            part for part, end in zip(parts, accumulate(map(len, parts)), strict=True) if end < _MOST_REPR
        ]
        return f"{type(self).__name__}({', '.join(shown + ['...'] * (shown != parts))})"


def _briefly(value: object) -> str:
    if isinstance(value, list | dict) and value:
        return f"<{len(value)} {'item' if len(value) == 1 else 'items'}>"
    if len(text := repr(value)) <= _MOST_VALUE:
        return text
    return f"{text[:_MOST_VALUE]}...{text[-1]}" if isinstance(value, str) else f"<{type(value).__name__}>"


class Result(Brief, kw_only=True):
    """The base of what a command prints with `--json`."""

    schema: int = 1

    def __fspath__(self) -> str:
        """Lets a result stand for the run, archive or case that it saved."""
        for name in _PATH_FIELDS:
            if path := getattr(self, name, None):
                return str(path)
        advice = " Give out= to the call that made it." if hasattr(self, "folder") else ""
        raise InputError(f"This {type(self).__name__} was not saved, so it cannot stand for a path.{advice}")

    def _repr_html_(self) -> str | None:
        """A notebook shows a run's report, in a frame that keeps its styles and its script to itself."""
        if not hasattr(self, "folder") or self.__struct_config__.tag is None:
            return None
        import html

        import isatool

        # Without a base of its own, the frame's links would lead to the notebook's address.
        page = isatool.render_report(self).replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def to_json(result: Result) -> bytes:
    """Indents the JSON, but keeps each array of numbers on one line: they have a value per instruction."""
    indented = msgspec.json.format(msgspec.json.encode(result), indent=2)
    return _NUMBER_ARRAY.sub(lambda array: b"".join(array[0].split()), indented) + b"\n"
