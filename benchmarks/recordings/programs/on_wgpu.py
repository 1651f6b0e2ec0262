"""A matrix-vector product and a tree sum in WGSL."""

import numpy as np
from wgpu.utils.compute import compute_with_buffers

BUFFERS = """
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
"""
PRODUCT = """
@group(0) @binding(2) var<storage, read> x: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  var sum = 0.0;
  for (var k = 0u; k < 1024u; k++) { sum += a[id.x * 1024u + k] * x[k]; }
  y[id.x] = sum;
}"""
SUM = """
var<workgroup> partial: array<f32, 256>;
@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
  partial[lane] = a[group.x * 256u + lane];
  for (var reach = 128u; reach > 0u; reach >>= 1u) {
    workgroupBarrier();
    if (lane < reach) { partial[lane] += partial[lane + reach]; }
  }
  if (lane == 0u) { y[group.x] = partial[0]; }
}"""

a = np.random.default_rng(0).random((4096, 1024), np.float32)
product = compute_with_buffers({0: a, 2: a[0].copy()}, {1: (4096, "f")}, BUFFERS + PRODUCT, n=64)
sums = compute_with_buffers({0: a}, {1: (16384, "f")}, BUFFERS + SUM, n=16384)
assert np.allclose(np.frombuffer(product[1], "f"), a @ a[0], rtol=1e-4)
assert np.allclose(np.frombuffer(sums[1], "f"), a.reshape(-1, 256).sum(axis=1), rtol=1e-4)
