// The distance to the nearest of 64 centres. The slow side keeps its best so far in a buffer that may alias.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0) buffer PointsBlock { vec4 points[]; };
layout(binding = 1) buffer CentresBlock { vec4 centres[]; };
layout(binding = 2) buffer NearestBlock { float nearest[]; };
layout(push_constant) uniform Scalars { int count; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
#if SLOW
    nearest[i] = 99.0;
    for (int c = 0; c < count; c++) {
        vec4 d = points[i] - centres[c];
        nearest[i] = min(nearest[i], dot(d, d));
    }
#else
    vec4 p = points[i];
    float best = 99.0;
    for (int c = 0; c < count; c++) {
        vec4 d = p - centres[c];
        best = min(best, dot(d, d));
    }
    nearest[i] = best;
#endif
}
