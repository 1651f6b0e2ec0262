"""Bundles a probe run as a bug report."""

import re
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE
from isatool.report.html.sheet import paint_sheet_html
from isatool.report.issue.probe import probe_issue
from isatool.report.view.sheets.probe import sheet_of_probe
from isatool.results.encoding import to_json
from isatool.results.finding import SideName
from isatool.results.probe import ProbeRun
from isatool.workflows.bug.bundle import Bundle, bundle_name
from isatool.workflows.bug.privacy import Scrubber, local_names, scrub_strings, words_of

_IDENTIFIER = re.compile(
    r"\b(?:[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}|(?:[\da-f]{4}:)?[\da-f]{2}:[\da-f]{2}\.[0-7])\b",
    re.IGNORECASE,
)
"""A GPU's UUID, or its PCI address."""


def bundle_probe(original: ProbeRun, side: SideName | None) -> Bundle:
    """A log's own text stays out: it is often a whole thread, or a terminal with its prompts."""
    if side:
        raise InputError("--side is for a run of `compare`. A probe run has no sides.")
    run = _shareable(original)
    name = bundle_name("probe")
    issue = probe_issue(run, name)
    notes = []
    if issue.claim == "none":
        notes.append("No finding of this run points at a driver, so there is nothing to file.")
    elif issue.tracker is None:
        notes.append("isatool knows no tracker for this driver. Send the issue to its vendor.")
    if run.log and issue.claim != "none":
        notes.append(
            "The log is not in the archive. Attach it, and add its command line, the OS and the kernel."
        )
    page = paint_sheet_html(sheet_of_probe(run))
    return Bundle(name, issue, {RUN_FILE: to_json(run), "report.html": page.encode()}, notes)


def _shareable(run: ProbeRun) -> ProbeRun:
    terms = [run.host.system if run.host else "", *(each.name or "" for each in run.devices)]
    terms += [
        f"{each.test} {each.status} {each.probe} {each.counts} {msgspec.to_builtins(each.setup)}"
        for each in run.measurements
    ]
    scrubber = Scrubber(local_names(), words_of(" ".join(terms)))

    bare = replace(
        run,
        devices=[replace(each, uuid=None, pci_address=None) for each in run.devices],
        log=run.log and PurePath(run.log).name,
        folder=None,
    )
    return scrub_strings(bare, lambda text: _IDENTIFIER.sub("DEVICE", scrubber.prose(text)))
