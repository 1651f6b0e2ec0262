#version 450
// Reaches what the bundled kernels do not: scratch, shuffles, wide products, division and 64-bit addresses.
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 64) in;
layout(binding = 0) buffer Floats { float floats[]; };
layout(binding = 1) buffer Indices { uint indices[]; };
layout(buffer_reference) buffer Pointed { uint words[]; };
layout(push_constant) uniform Arguments { Pointed pointer; };

void main()
{
    uint id = gl_GlobalInvocationID.x, high, low, carry;
    float many[300];
    for (uint i = 0; i < indices[0]; i++) {
        if (floats[i] < 0)
            continue;
        many[i] = floats[id + i];
    }
    umulExtended(indices[id], indices[id + 1], high, low);
    high += uaddCarry(low, pointer.words[id], carry) / indices[id + 2];
    pointer.words[high] = bitfieldInsert(low, high, int(carry), 4);
    float picked = clamp(sin(many[atomicAdd(indices[1], 1)]), 0, 1);
    floats[id] = fma(subgroupShuffle(picked, low), picked, floats[id + 3]);
}
