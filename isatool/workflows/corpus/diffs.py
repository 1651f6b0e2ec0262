"""The full diff of one program, as a page."""

from isatool.analysis.analyse import analyse
from isatool.analysis.diff import diff_programs
from isatool.engine.analysis import program_of
from isatool.engine.batch.job import Job, listing_of
from isatool.isa.files import ListingFile
from isatool.report.view.listings import view_of_diff
from isatool.report.view.sheets.corpus import cost_statements


def diff_page(left: Job, right: Job) -> str:
    from isatool.report.html.page import paint_html

    listings = [listing_of(job) for job in (left, right)]
    ours, theirs = map(program_of, listings)
    ours.name = theirs.name = left.name
    diff = diff_programs(analyse(ours), analyse(theirs), one_source=True)
    view = view_of_diff(
        diff,
        (ListingFile(left.toolchain, listings[0].text, [ours]), ours),
        (ListingFile(right.toolchain, listings[1].text, [theirs]), theirs),
        (left.toolchain, right.toolchain),
    )
    view.statements[1:1] = cost_statements(diff.gap)
    return paint_html(view)
