#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

void main() {
  coopmat<float16_t, gl_ScopeSubgroup, 8, 16, gl_MatrixUseA> left;
  coopmat<float16_t, gl_ScopeSubgroup, 16, N, gl_MatrixUseB> right;
  coopMatLoad(left, a, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(right, b, 0, N, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(coopMatMulAdd(left, right, coopmat<float, gl_ScopeSubgroup, 8, N, gl_MatrixUseAccumulator>(1)),
               c, 0, N, gl_CooperativeMatrixLayoutRowMajor);
}
