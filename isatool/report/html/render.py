"""Fills a template. Everything that a user wrote passes through Jinja's escaping."""

import base64
import hashlib
import marshal
import re
import sys
from collections.abc import MutableMapping
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from isatool.base.wording import counted, number
from isatool.report.view import wording
from isatool.report.view.model import ORIGIN_MEANINGS
from isatool.toolchain.compile_cache import cached, stamp

_HERE = Path(__file__).parent
_IN_BACKTICKS = re.compile(r"(?<![^\s(])`([^`]+)`(?![^\s.,;:)])")


def render(template: str, styles: tuple[str, ...], scripts: tuple[str, ...] = (), **names: object) -> str:
    """The styles and scripts, from `static`, go into the page. Its policy lets no other script run."""
    script = _static_text(scripts)
    page = _templates().get_template(template)
    return page.render(
        style=Markup(_static_text(styles)),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **names,
    )


def link_to(run_folder: str, file: str) -> str:
    return quote(str(PurePosixPath(run_folder, file)))


class _CachingLoader(jinja2.FileSystemLoader):
    """Compiling a template takes longer than filling it. Jinja's own cache fails when read-only."""

    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, object] | None = None
    ) -> jinja2.Template:
        source, file, _ = self.get_source(environment, name)
        inputs = (source, name, stamp(jinja2.__file__), sys.version)
        code = cached(inputs, bytes, lambda: marshal.dumps(environment.compile(source, name, file)))
        return jinja2.Template.from_code(environment, marshal.loads(code), globals or {})


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_CachingLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(
        origins=ORIGIN_MEANINGS,
        unfair=wording.UNFAIR,
        number=number,
        counted=counted,
        duration=wording.duration,
        line_list=wording.line_list,
        where_the_time_goes=wording.where_the_time_goes,
    )
    environment.filters["with_code"] = _with_code
    return environment


def _with_code(text: str) -> Markup:
    """Advice and notes put commands in backticks, for the terminal."""
    return Markup(_IN_BACKTICKS.sub(r"<code>\1</code>", str(escape(text))))


def _static_text(names: tuple[str, ...]) -> str:
    return "\n".join((_HERE / "static" / name).read_text("utf-8") for name in names)
