// The memory probe's streams. PATTERN: 0 reads `a`, 1 writes a hash, 2 copies, 3 is a + key * b.
// A workgroup takes 64 KiB. Reads wrap at `mask` words, which sets the working set.
#ifndef PATTERN
#define PATTERN 0
#define WIDTH 4
#endif
#if WIDTH == 1
#define VECTOR uint
#define LANES 0u
#define TOTAL(v) (v)
#elif WIDTH == 2
#define VECTOR uint2
#define LANES (uint2)(0, 1)
#define TOTAL(v) (v.x + v.y)
#else
#define VECTOR uint4
#define LANES (uint4)(0, 1, 2, 3)
#define TOTAL(v) (v.x + v.y + v.z + v.w)
#endif
#define FETCHES (64 / WIDTH)
#if PATTERN == 0
#define RESULT uint
#else
#define RESULT VECTOR
#endif

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void probe_stream(global const VECTOR *restrict a, global const VECTOR *restrict b,
                         global RESULT *restrict result, uint mask, uint key) {
  uint group = get_group_id(0), lane = get_local_id(0);
  uint first = group * 256 * FETCHES + lane;

#if PATTERN == 0
  VECTOR sum = 0;
#pragma unroll
  for (uint k = 0; k < FETCHES; k++) sum += a[(first + k * 256) & (mask / WIDTH)];
  // With a key of 0 only one group in 64 writes, and the compiler cannot drop the others' loads.
  uint total = TOTAL(sum);
  if ((total & key) != 0 || group % 64 == 0) result[group / 64 * 256 + lane] = total;
#else
#pragma unroll
  for (uint k = 0; k < FETCHES; k++) {
    uint i = first + k * 256;
#if PATTERN == 1
    VECTOR hash = (i * WIDTH + LANES) * 0x9E3779B1u;
    result[i] = (hash ^ (hash >> 15)) * key;
#elif PATTERN == 2
    result[i] = a[i];
#else
    result[i] = a[i] + key * b[i];
#endif
  }
#endif
}
