"""Cases as `record` writes them: two views of one buffer that is otherwise full of garbage."""

import struct
import textwrap

import numpy as np

from isatool.languages.spirv.module import Op, instructions

N = 256
MARKER = np.float32(1234.5677)
"""The first input. Its product is the first output."""
BODY = "z[i] = x[i] * scale;"
GLSL = """#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer X { float x[]; };
    layout(binding = 1) buffer Dropped { float dropped[]; };
    layout(binding = 2) buffer Z { float z[]; };
    layout(binding = 3) uniform samplerBuffer texels;
    layout(binding = 4, rgba32f) uniform image2D picture;
    layout(binding = 5) uniform U { int a; int b; };
    layout(push_constant) uniform P { int spare; float scale; };
    void main() { int i = int(gl_GlobalInvocationID.x); %s }"""
OPENCL = """
    kernel void k(global float *x, int spare, global float *z, float scale) {
      int i = get_global_id(0); %s }"""


def write(folder, name, source, case):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(source)
    path = folder / f"{name.replace('.', '_')}.toml"
    path.write_text(f'format = 2\n[left]\nsource = "{name}"\n{textwrap.dedent(case)}\n')
    return path


def shader_case(folder, body=BODY, factor=2):
    return _case(folder, "k.comp", GLSL % body, ("set0_binding0", "set0_binding2", "offset4"), factor)


def opencl_case(folder, body=BODY, factor=2):
    return _case(folder, "k.cl", OPENCL % body, ("x", "z", "scale"), factor)


def _case(folder, name, source, names, factor):
    generator = np.random.default_rng(0)
    memory = np.frombuffer(generator.bytes(16384), np.float32).copy()
    memory[N : 2 * N] = MARKER, *generator.random(N - 1, np.float32)
    memory[4 * N : 5 * N] = 5
    memory[5 * N : 6 * N] = np.resize([np.nan, 1e30, 3e37, -np.inf], N)
    expected = memory[4 * N : 6 * N].copy()
    expected[:N] = factor * memory[N : 2 * N]
    (folder / "data").mkdir(parents=True, exist_ok=True)
    memory.tofile(folder / "data/memory.bin")
    expected.tofile(folder / "data/z.bin")
    case = f"""
        [recording]
        program = "infer"
        device = "Another GPU"
        dispatches = 12
        seconds = 0.0031
        [launch]
        items = {N}
        group_size = 64
        [arguments]
        memory0 = {{ type = "uint8", shape = [16384], fill = "data/memory.bin" }}
        {names[0]} = {{ view = "memory0", offset = 1024, type = "float32", shape = [{N}] }}
        {names[2]} = {{ bytes = "{struct.pack("<f", factor).hex()}" }}
        [arguments.{names[1]}]
        view = "memory0"
        offset = 4096
        type = "float32"
        shape = [{2 * N}]
        expect = "data/z.bin"
        """
    return write(folder, name, source, case)


def address_case(folder):
    source = """#version 450
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(local_size_x = 64) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
        layout(binding = 0) buffer Table { uvec2 count; Floats source; };
        layout(push_constant) uniform P { Floats addend; uvec2 target; };
        void main() {
          uint i = gl_LocalInvocationIndex;
          Floats(target).at[i] = source.at[i] + addend.at[i] + count.x;
        }"""
    case = """
        [launch]
        groups = 1
        [arguments]
        m = { type = "float32", shape = 256, fill = "range" }
        x = { view = "m", offset = 4, type = "float32", shape = 128 }
        y = { type = "float32", shape = 64 }
        z = { view = "m", offset = 768, type = "float32", shape = 64, expect = "x[2:66] + y + 3" }
        Table = { type = "uint32", shape = 4, fill = 3, addresses = { 8 = { address = "x", offset = 8 } } }
        offset0 = { address = "y" }
        offset8 = { address = "z" }"""
    return write(folder, "k.comp", source, case)


def stripped(spirv):
    kept = (each for each in instructions(spirv) if each.op not in (Op.NAME, Op.MEMBER_NAME))
    return spirv[:20] + b"".join(
        struct.pack(f"<HH{len(words)}I", op, 1 + len(words), *words) for op, words in kept
    )
