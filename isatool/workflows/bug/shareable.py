"""The copy of a comparison that can be made public."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from isatool.base.archive import require_within_limits
from isatool.base.registry import KERNEL_APIS, is_binary
from isatool.base.run_folder import RUN_FILE
from isatool.case.arguments import is_data_file
from isatool.case.document import Document
from isatool.case.layout import SOURCES
from isatool.report.issue.blame import evidence_timing
from isatool.results.comparison import ComparedSide, Comparison
from isatool.results.encoding import to_json
from isatool.results.execution import Execution
from isatool.toolchain.driver_settings import DRICONF
from isatool.toolchain.request import is_released
from isatool.toolchain.resolve import SYSTEM
from isatool.workflows.bug.generated import data_files_in, remove_recorded_data
from isatool.workflows.bug.privacy import Scrubber, code_of, local_names, scrub_strings, strings_of, words_of
from isatool.workflows.bug.spirv_strings import scrubbed_spirv
from isatool.workflows.compare.reproduction import instructions_of
from isatool.workflows.compare.saved import portable_files

OWN_BUILD = "own build"

# A run records every variable with a compiler's prefix, which licence servers and oneAPI's scripts share.
# These are the ones that Mesa reads, with driconf's in lower case. IGC's keys are in mixed case.
_COMPILER_VARIABLE = re.compile(
    r"INTEL_(DEBUG|SIMD_\w+|PRECISE_TRIG|LOWER_DPAS|JAY)|(ANV|NIR|BRW|RADV|ACO)_\w+"
    r"|MESA_(DEBUG|VK_\w+|SPIRV_\w+)|(IGC|VISA)_\w*[a-z]\w*"
    rf"|({'|'.join(DRICONF)})[a-z\d_]*",
    re.ASCII,
)


class Shareable(NamedTuple):
    run: Comparison
    files: dict[str, bytes]
    scrubber: Scrubber
    notes: list[str]


def shareable(original: Comparison, with_data: bool) -> Shareable:
    files, data = portable_files(original)
    if original.holds_recorded_data and not with_data:
        document = msgspec.toml.decode(files[original.case_file], type=Document)
        remove_recorded_data(document)
        files[original.case_file] = msgspec.toml.encode(document)
        data = {name: file for name, file in data.items() if name in data_files_in(document)}
        original = replace(original.without_recorded_values(), holds_recorded_data=False)
    require_within_limits(Path(original.folder or ""), [file.stat().st_size for file in data.values()])
    files |= {name: file.read_bytes() for name, file in data.items()}
    scrubber = Scrubber(local_names(), _vocabulary(original, files))
    run = _run(original, scrubber)
    copies = {name: _file(name, content, run, scrubber) for name, content in files.items()}
    copies[RUN_FILE] = to_json(run)
    notes = [*_edits(original, files, copies), *_left_out(original, run)]
    return Shareable(run, copies, scrubber, notes)


def _vocabulary(run: Comparison, files: Mapping[str, bytes]) -> set[str]:
    """Returns words that must not be scrubbed as names. A host may be called `dg2`."""
    texts = ["intel mesa igc", *KERNEL_APIS, run.host.system]
    texts += [device.name for device in run.execution.devices.values()] if run.execution else []
    for side in run.sides.values():
        texts += [side.build.target or "", *instructions_of(_text(files[side.files.listing]))]
        if not is_binary(PurePath(side.files.source)):
            # Comments speak of the functions that the code calls: `max`, `dot`.
            texts += re.findall(r"\b\w+(?=\()", code_of(_text(files[side.files.source])))
    return words_of(" ".join(texts))


def _run(run: Comparison, scrubber: Scrubber) -> Comparison:
    return replace(
        scrub_strings(run, scrubber.paths),
        timing=(timing := evidence_timing(run)) and scrub_strings(timing, scrubber.paths),
        command=["isatool", "compare", "."],
        sides={name: _side(side, scrubber) for name, side in run.sides.items()},
        execution=run.execution and _execution(scrub_strings(run.execution, scrubber.paths), scrubber),
        host=replace(run.host, kernel=scrubber.prose(run.host.kernel)),
        reproduction=None,
        folder=None,
    )


def _side(side: ComparedSide, scrubber: Scrubber) -> ComparedSide:
    build = side.build
    is_public = build.toolchain == SYSTEM or is_released(build.toolchain)
    build = replace(
        build,
        toolchain=build.toolchain if is_public else OWN_BUILD,
        version=scrubber.prose(build.version),
        defines={name: scrubber.define(value) for name, value in build.defines.items()},
        cl_options=scrubber.options(build.cl_options),
        variables={
            name: scrubber.prose(value)
            for name, value in build.variables.items()
            if _COMPILER_VARIABLE.fullmatch(name)
        },
    )
    recording = side.recording and scrub_strings(side.recording, scrubber.prose)
    return replace(side, build=build, warnings=scrubber.prose(side.warnings), recording=recording)


def _execution(execution: Execution, scrubber: Scrubber) -> Execution:
    devices = {
        name: replace(
            device, uuid=None, pci_address=None, driver_version=scrubber.prose(device.driver_version)
        )
        for name, device in execution.devices.items()
    }
    return replace(
        execution,
        devices=devices,
        recordings={name: scrub_strings(each, scrubber.prose) for name, each in execution.recordings.items()},
        timing=None,
        listings={},
        notes=[scrubber.prose(note) for note in execution.notes],
        error=execution.error and scrubber.prose(execution.error),
    )


def _file(name: str, content: bytes, run: Comparison, scrubber: Scrubber) -> bytes:
    if name == run.case_file:
        return msgspec.toml.encode(_case_table(msgspec.toml.decode(content), scrubber))
    if is_binary(PurePath(name)):
        return scrubbed_spirv(content, name, scrubber.prose)
    if is_data_file(name):
        return content
    scrub = scrubber.source if name.startswith(f"{SOURCES}/") else scrubber.compiler_output
    return scrub(_text(content)).encode(errors="surrogateescape")


def _case_table(value: Any, scrubber: Scrubber, key: str = "") -> Any:
    """A case's other strings are expressions, and paths inside the run."""
    scrubs: dict[str, Callable[[str], str]] = {
        "description": scrubber.prose,
        "recording": scrubber.prose,
        "cl_options": scrubber.options,
        "defines": scrubber.define,
    }
    if isinstance(value, dict):
        return {
            name: _case_table(each, scrubber, key if key in scrubs else name) for name, each in value.items()
        }
    if isinstance(value, list):
        return [_case_table(each, scrubber, key) for each in value]
    return scrubs[key](value) if isinstance(value, str) and key in scrubs else value


def _edits(run: Comparison, files: Mapping[str, bytes], copies: Mapping[str, bytes]) -> Iterator[str]:
    sources = [name for name in files if name.startswith(f"{SOURCES}/")]
    texts = {
        name: _text(files[name])
        for name in sources
        if not is_binary(PurePath(name)) and not is_data_file(name)
    }
    edited = [name for name in sources if copies[name] != files[name]]
    in_code = [
        name
        for name in edited
        if name in texts and strings_of(texts[name]) != strings_of(_text(copies[name]))
    ]
    before, after = (set(_settings(msgspec.toml.decode(each[run.case_file]))) for each in (files, copies))
    # A define that no source or other define names cannot change the kernel.
    code = " ".join([*map(code_of, texts.values()), *(value for _, value in before)])
    used = {"cl_options", *re.findall(r"\w+", code)}
    changed = sorted({name for name, _ in before - after})
    in_code += [name for name in changed if name.partition("(")[0] in used]
    if harmless := [name for name in (*edited, *changed) if name not in in_code]:
        yield f"Names, full paths or debug text were taken out of {', '.join(harmless)}. No code changed."
    if in_code:
        yield (
            f"A full path was blanked in {', '.join(in_code)}, where the compiler sees it. That changes the "
            "kernel if it reads the path's letters or includes that file. Run `isatool compare` on the "
            "archive before you file it. If it does not reproduce, take the path out of the kernel."
        )


def _settings(table: Any) -> Iterator[tuple[str, str]]:
    """Yields each define and each `cl_options` of a case, with its value."""
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        if key == "defines" and isinstance(value, dict):
            yield from ((name, str(each)) for name, each in value.items())
        elif key == "cl_options":
            yield key, str(value)
        elif isinstance(value, dict | list):
            yield from _settings(value)


def _left_out(original: Comparison, run: Comparison) -> Iterator[str]:
    before, after = (
        {name for side in each.sides.values() for name in side.build.variables} for each in (original, run)
    )
    if before - after:
        yield f"Left out, as no compiler is known to read them: {', '.join(sorted(before - after))}."
    if original.timing and original.timing.device_kind == "gpu" and not run.timing:
        yield f"The times on {original.timing.device} are left out: they are not those of these listings."


def _text(content: bytes) -> str:
    """Bytes that are not UTF-8 survive the way back."""
    return content.decode(errors="surrogateescape")
