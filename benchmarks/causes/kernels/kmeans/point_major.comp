// The distance of 32 features to one centre. The slow side keeps the features of a point together.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer ByPointBlock { float by_point[]; };
layout(binding = 1) restrict readonly buffer ByFeatureBlock { float by_feature[]; };
layout(binding = 2) restrict readonly buffer CentreBlock { float centre[]; };
layout(binding = 3) restrict buffer DistancesBlock { float distances[]; };
layout(push_constant) uniform Scalars { int n; int features; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float sum = 0.0;
    for (int k = 0; k < features; k++) {
#if SLOW
        float d = by_point[i * features + k] - centre[k];
#else
        float d = by_feature[k * n + i] - centre[k];
#endif
        sum += d * d;
    }
    distances[i] = sum;
}
