"""The sections that let a maintainer see the same thing: the system, and the steps."""

import shlex
from collections.abc import Mapping
from pathlib import PurePath

from isatool.base.registry import api_title, caveats
from isatool.report.issue.blame import compiler_name, side_name
from isatool.report.issue.model import Attachment
from isatool.report.markdown.syntax import as_text, fenced
from isatool.report.view.run import build_flags
from isatool.results.comparison import Comparison
from isatool.results.finding import SIDES, SideName


def system(run: Comparison, attachment: Attachment) -> str:
    builds = {name: run.sides[name].build for name in SIDES}
    present = next((build.device for build in builds.values() if build.device), None)
    pci_id = f" [8086:{attachment.pci_id:04x}]" if attachment.pci_id else ""
    absent = (
        f"{builds['left'].target}{pci_id}. The listings were compiled offline for it, and did not run on one"
    )
    facts = [
        f"OS: {run.host.system}, {run.host.architecture}",
        f"GPU: {present}{pci_id}" if present else f"GPU: {absent}",
        f"Kernel version: {run.host.kernel}",
    ]
    for name, build in builds.items():
        how = "on that GPU" if build.device else "offline"
        own = ", a custom build" if build.toolchain not in ("system", attachment.toolchains[name]) else ""
        what = " ".join([PurePath(build.source).name, *build_flags(build)])
        facts.append(
            f"{api_title(build.api)}, the {name} side: {compiler_name(run, name)}{own}, {how}; {what}"
        )
    facts += caveats(build.source for build in builds.values())
    return "\n".join(f"- {as_text(fact)}" for fact in facts)


def steps(run: Comparison, attachment: Attachment, first: SideName) -> list[str]:
    blocks = [
        f"Unpack the attached `{attachment.name}.zip`. In its folder, with a C compiler and the headers:"
    ]
    for name in sorted(SIDES, key=lambda name: name != first):
        own = attachment.steps[name]
        lines = [f"# {' '.join(side_name(run, name).split())}", own.build]
        if own.dump:
            lines.append(f"{own.dump}  # dumps the ISA of listings/{name}.asm")
        if own.run:
            lines.append(f"{own.run}  # runs it, and prints the device's time and the outputs")
        if own.offline:
            lines += ["# The listing, with no GPU:", own.offline]
        blocks.append(fenced("\n".join(lines), "sh"))
    if attachment.generated_inputs:
        blocks.append(
            "The run was made on data recorded from a program, which is not attached. The archive has "
            "generated inputs and no expected output. Its listings are the same, but its results and times "
            "may differ."
        )
    return [*blocks, *_with_isatool(run, attachment)]


def _with_isatool(run: Comparison, attachment: Attachment) -> list[str]:
    if not all(side.build.target for side in run.sides.values()):
        return [
            "Or with isatool, on such a GPU:",
            fenced(f"isatool compare {attachment.name}.zip --device gpu", "sh"),
        ]
    variables = {name: value for side in run.sides.values() for name, value in side.build.variables.items()}
    nearest = dict.fromkeys(
        toolchain
        for name, toolchain in attachment.toolchains.items()
        if toolchain != run.sides[name].build.toolchain
    )
    if attachment.confined:
        arguments = f"{attachment.name}.zip"
        text = (
            "Or with isatool and no GPU, beside the archive. It says whether the listings come out the same"
        )
    else:
        arguments = f"{shlex.quote(f'./{run.case_file}')} --no-run"
        text = (
            "Or with isatool and no GPU, in that folder. Read the case first, since it is then not confined"
        )
    text += f", and takes the nearest packaged {as_text(' and '.join(nearest))}:" if nearest else ":"
    return [text, fenced(f"{assignments(variables)}isatool compare {arguments}", "sh")]


def assignments(variables: Mapping[str, str]) -> str:
    """Spells the variables as a prefix for a shell command."""
    return "".join(f"{name}={shlex.quote(value)} " for name, value in variables.items())
