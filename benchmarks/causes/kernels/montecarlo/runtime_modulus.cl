// Rolls dice with a congruential generator. The slow side takes the number of faces as an argument.

kernel void montecarlo(global const uint *restrict seeds, global uint *restrict totals, int rolls,
                       uint faces) {
    int i = get_global_id(0);
    uint state = seeds[i], total = 0;
    for (int r = 0; r < rolls; r++) {
        state = state * 1664525u + 1013904223u;
        total += (state >> 8) % (SLOW ? faces : 16u);
    }
    totals[i] = total;
}
