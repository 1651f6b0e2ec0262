"""A kernel that Mesa 22.3 really miscompiles: it drops the mask of a 16-bit shift."""

SHADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#define MIX(a, b) ((a) * 31u + (b))
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };
layout(push_constant) uniform P { uint rounds; };
shared uint tile[32];
uint narrow(uint value, uint count) {
  uint16_t low = uint16_t(value);
  return uint(low >> uint16_t(count & 15));
}
void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  tile[lane] = b[i];
  barrier();
  uint sum = 0;
  for (uint r = 0; r < rounds; r++) {
    sum = MIX(sum, tile[lane ^ 1]);
    if ((a[i] & 1) == 0) sum ^= r;
  }
  y[i] = sum + narrow(a[i], b[i]);
}
"""
TWIN = """kernel void k(global const uint *a, global const uint *b, global uint *y, uint rounds) {
  uint i = get_global_id(0), sum = 0;
  for (uint r = 0; r < rounds; r++) {
    sum = sum * 31u + b[i ^ 1];
    if ((a[i] & 1) == 0) sum ^= r;
  }
  y[i] = sum + ((a[i] & 0xffff) >> (b[i] & 15));
}
"""
CASE = """format = 1
target = "tgl"
left = { source = "shift.cl", toolchain = "igc-1.0" }
right = { source = "shift.comp", toolchain = "mesa-22.3" }
parameters = { N = 4096 }
cpu_parameters = { N = 128 }
launch = { items = "N" }
[arguments]
a = { type = "uint32", shape = "N", low = 0, high = 1000000 }
b = { type = "uint32", shape = "N", low = 0, high = 1000000 }
y = { type = "uint32", shape = "N", output = true }
rounds = 3
"""


def miscompiled_case(folder, shader=SHADER):
    (folder / "shift.comp").write_text(shader)
    (folder / "shift.cl").write_text(TWIN)
    (folder / "shift.toml").write_text(CASE)
    return folder / "shift.toml"
