"""`--xml-file`. It is read tag by tag, since an XML parser refuses a file that has lost either end."""

import html
import re
from collections.abc import Iterator

from isatool.probes.logs.clpeak.meanings import UNITS
from isatool.probes.logs.clpeak.records import Found, Record, events_of
from isatool.probes.logs.model import Event, Log, Unread

_TAG = re.compile(r"<(?P<end>/?)(?P<name>\w++)(?P<attributes>[^<>]*+)>(?=(?P<text>[^<]*+)(?P<closed></)?)")
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)=(?:"([^"]*+)"|'([^']*+)')""")


def read_xml(log: Log) -> Iterator[Event]:
    return events_of(_records(log))


def _records(log: Log) -> Iterator[Found]:
    """2.x has <run>, <test> and <metric>. 1.x has <platform>, <device>, and a tag for each test and row."""
    device: dict[str, str] = {}
    test: dict[str, str] = {}
    test_tag = None
    for line, tag in log.matches(_TAG):
        name = tag["name"]
        if tag["end"]:
            test_tag = None if name == test_tag else test_tag
            continue
        given = {key: html.unescape(a or b) for key, a, b in _ATTRIBUTE.findall(tag["attributes"])}
        value = tag["text"].strip() if tag["closed"] else ""
        if name == "run":
            device = {key: given.get(key, "") for key in ("backend", "platform", "device", "driver")}
        elif name == "device":
            driver = given.get("driver_version", "")
            device = {"backend": "OpenCL", "device": given.get("name", ""), "driver": driver}
        elif given.get("unit") in UNITS or (name == "test" and "unit" in given):
            test_tag = name
            test = {
                "test": given.get("name", name),
                "display": given.get("display", ""),
                "unit": given["unit"],
            }
            if name == "kernel_launch_latency" and value:
                yield line, Record(metric="", value=value, **test, **device)
        elif test_tag and (value or "status" in given):
            outcome = {"value": value, "status": given.get("status", ""), "reason": given.get("reason", "")}
            yield line, Record(metric=given.get("name", name), **outcome, **test, **device)
        elif name == "metric" and value:
            yield Unread(line, "no <test> above them says which of clpeak's tests they belong to")
