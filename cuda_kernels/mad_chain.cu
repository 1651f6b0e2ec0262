// The CUDA twin of mad_chain.comp.
__global__ void __launch_bounds__(64)
mad_chain(const float4 *seeds, float4 *result, int trips, float gain, float offset) {
  int item = blockIdx.x * 64 + threadIdx.x;

  float4 x = seeds[item];
  for (int trip = 0; trip < trips; trip++) {
    for (int i = 0; i < 8; i++) {
      x = make_float4(x.x * gain + offset, x.y * gain + offset, x.z * gain + offset, x.w * gain + offset);
    }
  }
  result[item] = x;
}
