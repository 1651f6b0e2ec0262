"""The checksums that a run is saved with, by which a file that is cut, edited, swapped or lost is noticed."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PurePath

import msgspec

CHECKSUMS_FILE = "checksums.json"

# `isatool report` may write the reports anew, and the issue is there to be edited.
_UNCHECKED = ("report.html", "report.md", "rows.csv", "issue.md", CHECKSUMS_FILE)
_BINARY = (".spv", ".npy", ".bin")
_LINE_END = re.compile(rb"\r+\n")


def checksum_of(name: str, content: bytes) -> str:
    """Git and editors change a text's line ends and its byte-order mark, and that is no damage."""
    if PurePath(name).suffix.lower() not in _BINARY:
        content = _LINE_END.sub(b"\n", content.removeprefix(b"\xef\xbb\xbf")).rstrip(b"\r\n")
    return hashlib.sha256(content).hexdigest()


def checksums_file(files: Mapping[str, bytes]) -> bytes:
    """`files` are by their paths in the run folder."""
    sums = {name: checksum_of(name, files[name]) for name in sorted(files) if name not in _UNCHECKED}
    return msgspec.json.format(msgspec.json.encode(sums)) + b"\n"
