"""An issue as Markdown. Its first line is the title."""

from isatool.report.issue.model import Issue
from isatool.report.issue.trackers import USUAL_HEADINGS
from isatool.report.markdown.syntax import as_text


def paint_issue(issue: Issue) -> str:
    blocks = [f"# {as_text(issue.title)}"]
    for section, heading in (issue.tracker.headings if issue.tracker else USUAL_HEADINGS).items():
        if body := [block for block in issue.sections.get(section, []) if block]:
            blocks += [heading, *body]
    return "\n\n".join(blocks) + "\n"
