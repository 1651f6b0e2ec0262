"""Text for Rich, in which nothing that a user wrote is markup or an escape sequence."""

from rich.text import Text

from isatool.report.plain import printable


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
