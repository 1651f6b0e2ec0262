"""Holds ctypes declarations against C headers, by having the compiler assert each fact."""

import ctypes
import re
import subprocess

from tests.probes.made_up.rig import headers


def struct_facts(struct):
    name = struct.__doc__
    yield f"sizeof({name}) == {ctypes.sizeof(struct)}"
    for field in (field[0] for base in struct.__mro__ for field in vars(base).get("_fields_", ())):
        member = getattr(struct, field)
        yield f"offsetof({name}, {field}) == {member.offset}"
        yield f"sizeof((({name} *)0)->{field}) == {member.size}"


def function_facts(header_text, name, ours):
    """A typed pointer's target is checked too."""
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", header_text)
    parameters = re.search(rf"^{name}\((.*?)\);", code, re.DOTALL | re.MULTILINE)[1].split(",")
    theirs = [re.sub(r"\w+\s*$", "", parameter).strip() for parameter in parameters]
    assert len(theirs) == len(ours), name
    for c_type, our_type in zip(theirs, ours, strict=True):
        yield f"sizeof({c_type}) == {ctypes.sizeof(our_type)} /* {name} */"
        if hasattr(our_type, "contents"):
            target = our_type._type_
            yield f"sizeof(*({c_type})0) == {ctypes.sizeof(target)} /* {name} */"
            if issubclass(target, ctypes.Structure):
                yield f"__builtin_types_compatible_p(__typeof__(*({c_type})0), {target.__doc__})"


def untrue(facts, component, includes):
    """The compiler's complaints."""
    lines = [f"#include <{name}>" for name in ("stddef.h", "stdbool.h", *includes)]
    lines += [f'_Static_assert({fact}, "{fact}");' for fact in facts]
    folders = [headers(component) / each for each in (".", "xrt", "xrt/detail")]
    command = ["cc", "-fsyntax-only", "-w", *(f"-I{folder}" for folder in folders), "-xc", "-"]
    return subprocess.run(command, input="\n".join(lines), capture_output=True, text=True).stderr
