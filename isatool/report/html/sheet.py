"""A sheet as one page, in the style of the comparison report."""

import base64
import hashlib
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from isatool.report.sheets.model import Sheet
from isatool.report.view.model import ORIGIN_MEANINGS

_HERE = Path(__file__).parent


def paint_sheet(sheet: Sheet, run_folder: str = ".") -> str:
    """`run_folder` is the way from the page to the files that it links to."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    style, script = (
        "\n".join((_HERE / "static" / f"{name}.{kind}").read_text("utf-8") for name in ("page", "sheet"))
        for kind in ("css", "js")
    )
    return environment.get_template("sheet.html").render(
        sheet=sheet,
        origins=ORIGIN_MEANINGS,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        href=lambda file: quote(str(PurePosixPath(run_folder, file))),
    )
