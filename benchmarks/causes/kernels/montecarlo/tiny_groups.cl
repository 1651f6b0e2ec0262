// Random walks. The slow side has workgroups of 8.

kernel void montecarlo(global const uint *restrict seeds, global int *restrict ends, int steps) {
    int i = get_global_id(0), at = 0;
    uint state = seeds[i];
    for (int s = 0; s < steps; s++) {
        state = state * 1664525u + 1013904223u;
        at += (int)state >> 28;
    }
    ends[i] = at;
}
