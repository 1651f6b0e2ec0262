#version 450
#extension GL_EXT_control_flow_attributes : require
// The compute probe's chains of multiply-adds: CHAINS vectors of WIDTH, and 512 mads a trip.
// SHAPE: 0 is x * x + c; 1 is x * a + b with uniform a and b; 2 is x * y + z with y and z in each lane.
#ifndef SHAPE
#define SHAPE 0
#define BITS 32
#define INTEGER 0
#define WIDTH 1
#define CHAINS 8
#endif
#if INTEGER
#define SCALAR uint
#define FAMILY uvec
#elif BITS == 32
#define SCALAR float
#define FAMILY vec
#elif BITS == 16
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define SCALAR float16_t
#define FAMILY f16vec
#else
#define SCALAR double
#define FAMILY dvec
#endif
#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#if WIDTH == 1
#define VECTOR SCALAR
#define PART(v, w) v
#elif WIDTH <= 4
#define VECTOR JOIN(FAMILY, WIDTH)
#define PART(v, w) v[w]
#else
#error Unsupported: GLSL has no vectors wider than 4.
#endif
#if INTEGER
#define VALUE(n) (n)
#define MAD(a, b, c) (a * b + c)
#else
#define VALUE(n) SCALAR(float(n) * (-1.0 / 1024))
#define MAD(a, b, c) fma(a, b, c)
#endif

layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer Result { float result[]; };
// `spread` is 0. The compiler cannot know that, and so keeps y and z for each lane.
layout(push_constant) uniform Chain { uint trips; uint gain; uint offset; uint spread; };

void main() {
  uint lane = gl_LocalInvocationID.x, own = SHAPE == 2 ? lane & spread : 0;
  VECTOR y = VECTOR(VALUE(gain + own)), z = VECTOR(VALUE(offset + own));

  VECTOR x[CHAINS];
  [[unroll]] for (uint c = 0; c < CHAINS; c++) {
    [[unroll]] for (uint w = 0; w < WIDTH; w++) PART(x[c], w) = VALUE(2 * (lane + c * WIDTH + w));
  }
  [[dont_unroll]] for (uint trip = 0; trip < trips; trip++) {
    [[unroll]] for (uint step = 0; step < 512 / (CHAINS * WIDTH); step++) {
      [[unroll]] for (uint c = 0; c < CHAINS; c++) x[c] = MAD(x[c], (SHAPE == 0 ? x[c] : y), z);
    }
  }
  VECTOR sum = x[0];
  [[unroll]] for (uint c = 1; c < CHAINS; c++) sum += x[c];
  SCALAR total = SCALAR(0);
  [[unroll]] for (uint w = 0; w < WIDTH; w++) total += PART(sum, w);
#if INTEGER
  total >>= 8;
#endif
  result[gl_GlobalInvocationID.x] = float(total);
}
