import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.case.build_options import BuildOptions
from isatool.compilers import igc
from isatool.compilers.opencl_source import prepare_program
from isatool.compilers.source import read_source
from isatool.compilers.targets import find_target
from isatool.drivers.ocloc import invoke_ocloc
from isatool.drivers.ocloc_header import SKIP_OPENCL_C, Header, builtin_header
from isatool.toolchain.resolve import resolve
from isatool.worker.pool import borrow

PASTE = "#define CAT(a, b) a##b\n"
OVERLOAD = "float __attribute__((overloadable)) CAT(f, abs)(int a) { return 7; }"
KERNELS = {
    "plain": ("x[i] = mad(sqrt(x[i]), convert_float(i), 2.f); barrier(CLK_LOCAL_MEM_FENCE);", "", ""),
    "pasted name": ("x[i] = CAT(vload, 4)(i, x).y;", PASTE, ""),
    "pasted overload of a built-in": ("x[i] = CAT(f, abs)(x[i]);", PASTE + OVERLOAD, ""),
    "overload pasted by a digraph": (
        "x[i] = CAT(f, abs)(x[i]);",
        PASTE.replace("##", "%:%:") + OVERLOAD,
        "",
    ),
    "option that names a built-in": ("x[i] = 1;", "", "-Dtan=3"),
    "option that names parameters": ("x[i] = width + dst;", "", "-Dwidth=16 -D dst=2"),
    "option that names a feature": ("x[i] = 1;", "", "-cl-std=CL3.0 -D__opencl_c_pipes"),
    "name in the options": ("x[i] = F(x[i]);", "", "-DF=exp2"),
    "name over two lines": ("x[i] = ex\\\np2(x[i]);", "", ""),
    "name in an include": ("x[i] = twice(x[i]);", '#include "twice.h"', ""),
    "Intel's own": (
        "x[i] = intel_sub_group_shuffle(x[i], 1) + sub_group_reduce_add(i);",
        "",
        "-cl-std=CL3.0",
    ),
    "warning that cites a header": ("x[i] = M_PI_F;", "#define M_PI_F 3", ""),
    "error": ("x[i] = sqrt(x[i], 2);", "", ""),
    "clash with a built-in": ("x[i] = 1;", "constant int tan = 1;", ""),
}


@pytest.fixture(params=["igc-1.0", "igc-latest"])
def toolchain(request):
    return resolve(request.param, "igc")


@pytest.mark.parametrize(("body", "head", "options"), KERNELS.values(), ids=KERNELS)
def test_output_and_messages_are_those_of_the_whole_header(toolchain, kernel, write, body, head, options):
    write("twice.h", "float twice(float a) { return ldexp(a, 1); }\n")
    source = read_source(kernel(body, head), BuildOptions(cl_options=options))
    program = prepare_program(source)
    arguments = igc.ocloc_arguments(toolchain, find_target("tgl"), program.options)
    with borrow(toolchain.environment, "igc") as worker:
        whole = worker.call(invoke_ocloc, str(toolchain.library), arguments, program.text)
        assert igc.invoke(worker, toolchain, arguments, source, program.text) == whole


def test_the_front_end_takes_the_cut_header_for_its_own(toolchain):
    arguments = igc.ocloc_arguments(toolchain, find_target("tgl"), SKIP_OPENCL_C)
    source = "kernel void k(global float *x) { *x = sqrt(*x); }"
    with borrow(toolchain.environment, "igc") as worker:
        header = worker.call(builtin_header, igc.front_end_of(toolchain))
        statuses = [
            worker.call(invoke_ocloc, str(toolchain.library), arguments, source, header.cut_for(named))[0]
            for named in (source, "")
        ]
    assert [bool(status) for status in statuses] == [False, True]


def test_a_library_without_headers_gives_none():
    assert builtin_header("libm.so.6") is None
    assert builtin_header("libnot-there.so") is None


@pytest.mark.parametrize(
    "text",
    [
        '__attribute__((deprecated("a;")))\nint unused(int);',
        "#define DECLARE(unused) \\\nint unused(int);",
        "#define alias unused\nint unused(int);",
        "int used(int a) { a++;\nreturn unused(a); }\nint unused(int);",
        "__attribute__((const))\n#if A\nint unused(int);\n#endif",
    ],
)
def test_a_declaration_that_is_part_of_something_else_stays(text):
    assert Header(text).cut_for("").split() == text.split()


def test_only_a_macro_that_the_header_spells_rewrites_it():
    header = Header("#if pipes\nint a(int width);\n#endif\n")
    assert all(map(header.is_rewritten_by, ["-Dwidth=1", '-w -D "a=b c"', "-Dint=long", "-U pipes"]))
    assert not any(map(header.is_rewritten_by, ["", "-DN=1", "-DW=width", "-I width"]))


@pytest.mark.parametrize("paste", ["##", "%:%:", "??=??=", "#\\\n#", "#\\ \n#"])
def test_a_name_stays_however_its_pasting_is_spelt(paste):
    assert "ab(" in Header("int ab(int);\n").cut_for(f"#define AB a {paste} b")


def test_every_overload_of_a_function_stays_or_goes():
    header = Header("int a(int);\nint b(int);\n#if X\nint __attribute__((const)) a(\nlong);\n#endif\n")
    assert [header.cut_for(source).count("a(") for source in ("a", "b", "ab")] == [2, 0, 0]


STATEMENTS = st.sampled_from(
    [
        "int a(int);",
        "float __attribute__((overloadable))\nb(const float *p,\n int n);",
        "typedef int c(int);",
        "#define M(d) \\\nint d(int);",
        "#if A /* ; */",
        "// int a(int);",
        "/* ;\nint b(int); */",
        "__attribute__((aligned(4)))",
        "M(int)",
        "struct s { int e; };",
    ]
)


@given(st.lists(STATEMENTS, max_size=12), st.sampled_from(["", "a", "b", "a b"]))
def test_only_whole_declarations_of_unnamed_functions_are_cut(statements, source):
    def code(text):
        return re.sub(r"(?s)//[^\n]*|/\*.*?\*/|\s", "", text)

    text = "\n".join(statements)
    rest = code(Header(text).cut_for(source))
    before = ";"
    for statement in filter(code, statements):
        if rest.startswith(code(statement)):
            rest = rest.removeprefix(code(statement))
        else:
            name = re.search(r"\b([ab])\(", statement)
            assert name
            assert name[1] not in source
            assert before.endswith(";")
        before = before if statement.startswith("#") else statement
    assert not rest
