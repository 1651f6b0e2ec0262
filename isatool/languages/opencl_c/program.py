"""All that a worker needs in order to build an OpenCL kernel."""

from typing import NamedTuple


class OpenClProgram(NamedTuple):
    name: str
    """Names the source in messages."""
    text: str
    options: str
    entry: str | None
