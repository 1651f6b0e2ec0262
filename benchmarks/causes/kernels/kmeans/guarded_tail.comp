// The distance to the nearest of 256 centres. The twin tests once whether its point exists.
#version 450

layout(local_size_x = 256) in;
layout(binding = 0) restrict readonly buffer PointsBlock { vec4 points[]; };
layout(binding = 1) restrict readonly buffer CentresBlock { vec4 centres[]; };
layout(binding = 2) restrict buffer NearestBlock { float nearest[]; };
layout(push_constant) uniform Scalars { int count; int n; };

void main() {
    int i = int(gl_GlobalInvocationID.x);
#if TWIN
    if (i >= n) return;
#endif
    vec4 p = points[i];
    float best = 99.0;
    for (int c = 0; c < count; c++) {
        vec4 d = p - centres[c];
        best = min(best, dot(d, d));
    }
    nearest[i] = best;
}
