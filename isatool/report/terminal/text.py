"""Text for Rich, in which nothing that a user wrote is markup or an escape sequence."""

from rich.text import Text

from isatool.report.plain import printable


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def heading(title: str, subtitle: str) -> Text:
    return Text.assemble(styled(title, "bold underline"), styled(f"  {subtitle}".rstrip()))
