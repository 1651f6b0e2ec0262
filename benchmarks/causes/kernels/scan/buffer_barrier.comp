// Running maxima down columns. The slow side has a barrier on all memory after each row, which nothing needs.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer XBlock { float x[]; };
layout(binding = 1) restrict buffer PeaksBlock { float peaks[]; };
layout(push_constant) uniform Scalars { int n; int rows; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float peak = -9.0;
    for (int r = 0; r < rows; r++) {
        peak = max(peak, x[r * n + i]);
        peaks[r * n + i] = peak;
#if SLOW
        memoryBarrier();
        barrier();
#endif
    }
}
