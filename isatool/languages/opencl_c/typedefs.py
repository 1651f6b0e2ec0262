"""What a kernel's typedefs stand for. OpenCL gives only their names, so the compiler is asked."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from isatool.case.interface import OPENCL_TYPES, KernelInterface, Parameter
from isatool.languages.opencl_c.program import OpenClProgram

_LANES = (1, 2, 3, 4, 8, 16)
_EXTENSIONS = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}


def typedefs_of(interface: KernelInterface) -> list[str]:
    names = (parameter.type_name for parameter in interface.parameters)
    return [name for name in dict.fromkeys(names) if name and name != "void" and re.fullmatch(r"\w+", name)]


def type_queries(program: OpenClProgram, names: Sequence[str]) -> list[OpenClProgram]:
    """Returns a kernel per name, whose required workgroup size encodes its element type and lanes."""
    text = program.text
    for index, name in enumerate(names):
        place, lanes = "1\n", "1\n"
        for number, element in enumerate(OPENCL_TYPES, 1):
            tests = {
                n: f"__builtin_types_compatible_p({name}, {element}{n if n > 1 else ''})" for n in _LANES
            }
            guard = f"#if defined({_EXTENSIONS[element]})\n" if element in _EXTENSIONS else "#if 1\n"
            place += f"{guard}+ {number} * ({' + '.join(tests.values())})\n#endif\n"
            lanes += guard + "".join(f"+ {n - 1} * {test}" for n, test in tests.items()) + "\n#endif\n"
        text += (
            f"__kernel __attribute__((reqd_work_group_size({place}, {lanes}, 1))) void _type{index}() {{}}\n"
        )
    return [program._replace(text=text, entry=f"_type{index}") for index in range(len(names))]


def with_resolved_types(interface: KernelInterface, answers: dict[str, KernelInterface]) -> KernelInterface:
    dtypes = [None, *OPENCL_TYPES.values()]

    def resolved(parameter: Parameter) -> Parameter:
        answer = answers.get(parameter.type_name or "")
        if answer is None or answer.workgroup_size is None:
            return parameter
        place, lanes, _ = answer.workgroup_size
        return replace(parameter, dtype=dtypes[place - 1], lanes=lanes)

    return replace(interface, parameters=tuple(map(resolved, interface.parameters)))
