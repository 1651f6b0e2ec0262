"""The full diff of one program, as a page."""

from isatool.engine.analysis import diff_builds
from isatool.engine.batch.job import Job, listing_of
from isatool.isa.files import ListingFile
from isatool.report.prose.diff import worded_diff
from isatool.report.view.listings import view_of_diff
from isatool.report.view.sheets.corpus import cost_statements
from isatool.results.finding import SIDES


def diff_page(left: Job, right: Job) -> str:
    from isatool.report.html.page import paint_html

    jobs = dict(zip(SIDES, (left, right), strict=True))
    listings = {side: listing_of(job) for side, job in jobs.items()}
    diff, analyses = diff_builds(listings)
    diff = worded_diff(diff)
    diff.left.name = diff.right.name = left.name
    ours, theirs = (
        (ListingFile(jobs[side].toolchain, listings[side].text, [each.program]), each.program)
        for side, each in analyses.items()
    )
    view = view_of_diff(diff, ours, theirs, (left.toolchain, right.toolchain))
    view.statements[1:1] = cost_statements(diff.gap)
    return paint_html(view)
