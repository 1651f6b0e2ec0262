"""A pair whose shader takes arrays of buffers, of uniform blocks and of images."""

CASE = """
    [launch]
    items = 8
    arguments = { rows = ["a", "b", "sum", "gap"], weights = ["u", "v"], tables = ["s", "t"] }
    [arguments]
    a = { type = "float32", shape = 8 }
    b = { type = "float32", shape = 16 }
    u = { type = "float32", shape = 4 }
    v = { type = "float32", shape = 4 }
    s = { image = "r32f", shape = [1, 8] }
    t = { image = "r32f", shape = [1, 8] }
    sum = { type = "float32", shape = 8, expect = "u[0] * a + v[0] * b[:8]" }
    gap = { type = "float32", shape = 8, expect = "s - t" }
"""
OPENCL = """
    kernel void k(global const float *a, global const float *b, constant float *u, constant float *v,
                  read_only image2d_t s, read_only image2d_t t, global float *sum, global float *gap) {
      int i = get_global_id(0);
      sum[i] = u[0] * a[i] + v[0] * b[i];
      gap[i] = read_imagef(s, (int2)(i, 0)).x - read_imagef(t, (int2)(i, 0)).x;
    }"""
GLSL = """
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Row { float at[]; } rows[5];
    layout(binding = 1) uniform Weight { float first, second; } weights[2];
    layout(set = 1, binding = 0) uniform sampler2D tables[2];
    void main() {
      int i = int(gl_GlobalInvocationID.x);
      float sum = 0;
      for (int k = 0; k < 2; k++) sum += weights[k].first * rows[k].at[i];
      rows[2].at[i] = sum;
      rows[3].at[i] = texelFetch(tables[0], ivec2(i, 0), 0).x - texelFetch(tables[1], ivec2(i, 0), 0).x;
    }"""
