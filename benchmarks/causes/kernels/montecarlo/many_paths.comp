// Each thread follows 40 price paths. The slow side has workgroups of 1,024, which leaves it 64 registers.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = SLOW != 0 ? 1024 : 128) in;
layout(binding = 0) restrict readonly buffer StartsBlock { float starts[]; };
layout(binding = 1) restrict buffer PayoffsBlock { float payoffs[]; };
layout(push_constant) uniform Scalars { int steps; float drift; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float price[40], mean[40], payoff = 0.0;
    [[unroll]] for (int k = 0; k < 40; k++) {
        price[k] = starts[i + 32 * k];
        mean[k] = 0.0;
    }
    for (int s = 0; s < steps; s++) {
        float shock = starts[s] * 0.01;
        [[unroll]] for (int k = 0; k < 40; k++) {
            price[k] = price[k] * drift + shock;
            mean[k] = mean[k] * drift + price[k];
        }
    }
    [[unroll]] for (int k = 0; k < 40; k++)
        payoff += max(mean[k] - price[k], 0.0);
    payoffs[i] = payoff;
}
