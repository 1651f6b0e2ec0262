"""What a CUDA kernel takes. The compiler gives the types and sizes, and the source's text gives the names."""

import re
from collections.abc import Iterable
from itertools import takewhile

from isatool.case.c_tokens import Tokens
from isatool.case.interface import OPENCL_TYPES, KernelInterface, Parameter
from isatool.case.steps import in_3d
from isatool.languages.cuda.nvrtc import Cubin, CudaProgram, compile_cubin, demangled, run_nvrtc

# A kernel that is `extern "C"` has no types in its symbol, but a template's instance for its type has.
_PROBE = "\ntemplate <class> __global__ void isatool_signature() {}\n"
_PARAMETER = re.compile(r"\.param .*?\.[bfsu](\d+) .*?_param_\d+(?:\[(\d+)\])?")
_REQUIRED_SIZE = re.compile(r"^\.reqntid (.*)", re.MULTILINE)
_DYNAMIC_SHARED = re.compile(r"^\.extern \.shared .* ([\w$]+)\[\];", re.MULTILINE)
_SPELLINGS = (
    (r" const| volatile|_(16|32)a$", ""),
    ("unsigned ", "u"),
    ("^signed ", ""),
    ("long ?long", "long"),
    ("^__half", "half"),
    ("^__nv_bfloat16", "bfloat"),
    ("^bool", "uchar"),
)
"""These rewrite the demangler's type names as OpenCL's."""
_TYPES = OPENCL_TYPES | {"bfloat": "bfloat16"}


def reflect_for(program: CudaProgram, architecture: str) -> KernelInterface:
    return reflect(program, compile_cubin(program, architecture), architecture)


def reflect(program: CudaProgram, cubin: Cubin, architecture: str) -> KernelInterface:
    code = cubin.ptx.partition(f".entry {cubin.symbol}(")[2].partition("\n}")[0]
    head = code.partition("{")[0]
    sizes = [int(bits) // 8 * int(count or 1) for bits, count in _PARAMETER.findall(head)]
    types = _types(program, cubin.entry, architecture)
    names = _names(program.declarations, plain_name(cubin.entry), len(sizes))
    parameters = [
        _parameter(index, *each) for index, each in enumerate(zip(names, types, sizes, strict=True))
    ]
    # A function that was not inlined may use it on the kernel's behalf.
    users = cubin.ptx if re.search(r"\bcall\b", code) else code
    dynamic = [
        symbol
        for symbol in _DYNAMIC_SHARED.findall(cubin.ptx)
        if re.search(rf", \[?{re.escape(symbol)}\b|\[{re.escape(symbol)}\b", users)
    ]
    parameters += [Parameter(name=plain_name(demangled(symbol)), kind="local") for symbol in dynamic[:1]]
    return KernelInterface(
        entry=cubin.entry,
        workgroup_size=required_size(cubin),
        parameters=tuple(parameters),
        local_memory_bytes=static_shared_bytes(cubin),
    )


def required_size(cubin: Cubin) -> tuple[int, int, int] | None:
    """Only `__block_size__` fixes a block's size. `__launch_bounds__` gives an upper limit."""
    head = cubin.ptx.partition(f".entry {cubin.symbol}(")[2].partition("{")[0]
    if not (found := _REQUIRED_SIZE.search(head)):
        return None
    return in_3d(tuple(map(int, found[1].split(","))))


def static_shared_bytes(cubin: Cubin) -> int:
    report = cubin.log.partition(f"entry function '{cubin.symbol}'")[2].partition("entry function")[0]
    return int(next(iter(re.findall(r"(\d+) bytes smem", report)), 0))


def plain_name(entry: str) -> str:
    """Drops the namespace and the template arguments."""
    return entry.partition("<")[0].rpartition("::")[2].strip()


def _types(program: CudaProgram, entry: str, architecture: str) -> list[str]:
    probed = program._replace(text=program.text + _PROBE)
    options = [architecture.replace("sm_", "-arch=compute_")]
    _, (symbol,) = run_nvrtc(probed, options, [f"isatool_signature<decltype({entry})>"])
    listed = demangled(symbol).partition("(")[2].removesuffix("()").rpartition(")")[0]
    return ["".join(each).strip() for each in _split(listed)]


def _names(declarations: str, function: str, count: int) -> list[str]:
    """Macros can hide the names, or an `#if` give two sets. The case's arguments then go by their order."""
    code, found = Tokens(declarations), set()
    for opener, closer in code.definitions(function):
        words = (
            half for at in range(opener + 1, closer) for half in re.findall(r"[<>]|[^<>]+", code.text(at))
        )
        found.add(tuple(map(_declared_name, _split(words))))
    fitting = [names for names in found if len(set(names)) == len(names) == count and all(names)]
    return list(fitting[0]) if len(fitting) == 1 else [f"arg{index}" for index in range(count)]


def _declared_name(words: list[str]) -> str:
    declarator = [*takewhile(lambda word: word not in ("[", "=", ")"), words)]
    return declarator[-1] if len(declarator) > 1 and declarator[-1].isidentifier() else ""


def _split(words: Iterable[str]) -> list[list[str]]:
    """Splits a list of parameters at the commas that no bracket encloses."""
    parts: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word in ("(", "<", "[")) - (word in (")", ">", "]"))
        if word == "," and depth == 0:
            parts.append([])
        else:
            parts[-1].append(word)
    return [part for part in parts if part]


def _parameter(index: int, name: str, declared: str, size: int) -> Parameter:
    is_pointer = declared.endswith("*") or "(*)" in declared
    spelled = pointee = declared.partition("(*)")[0].removesuffix("*").strip()
    for pattern, replacement in _SPELLINGS:
        spelled = re.sub(pattern, replacement, spelled)
    element = re.fullmatch(r"([a-z]+)([1-4]?)", spelled)
    dtype = _TYPES.get(element[1]) if element else None
    return Parameter(
        name=name,
        kind="buffer" if is_pointer else "scalar",
        dtype=dtype,
        lanes=int(element[2] or 1) if element and dtype else 1,
        writable=is_pointer and " const" not in pointee,
        size=None if is_pointer else size,
        index=index,
        type_name=None if dtype else spelled,
    )
