"""A sheet as one page, in the style of the comparison report."""

from functools import partial

from isatool.report.html.charts import sweep
from isatool.report.html.render import link_to, render
from isatool.report.view.sheets.model import Sheet


def paint_sheet_html(sheet: Sheet, run_folder: str = ".") -> str:
    """`run_folder` is the relative path from the page to the files that it links to."""
    return render(
        "sheet.html",
        ("page.css", "sheet.css"),
        ("page.js", "sheet.js"),
        sheet=sheet,
        plot=sweep,
        href=partial(link_to, run_folder),
    )
