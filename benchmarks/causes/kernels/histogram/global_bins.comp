// A histogram of 64 bins. The slow side adds to the global bins directly.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer KeysBlock { uint keys[]; };
layout(binding = 1) restrict buffer BinsBlock { uint bins[]; };
layout(push_constant) uniform Scalars { int n; };
shared uint counts[64];

void main() {
    int lane = int(gl_LocalInvocationID.x);
#if SLOW
    for (int i = int(gl_GlobalInvocationID.x); i < n; i += int(gl_NumWorkGroups.x * gl_WorkGroupSize.x))
        atomicAdd(bins[keys[i]], 1u);
#else
    if (lane < 64) counts[lane] = 0;
    barrier();
    for (int i = int(gl_GlobalInvocationID.x); i < n; i += int(gl_NumWorkGroups.x * gl_WorkGroupSize.x))
        atomicAdd(counts[keys[i]], 1u);
    barrier();
    if (lane < 64) atomicAdd(bins[lane], counts[lane]);
#endif
}
