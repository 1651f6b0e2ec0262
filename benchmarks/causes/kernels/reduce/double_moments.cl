// The first four moments of sliding windows. The slow side sums them in double.

#if SLOW
typedef double Real;
#else
typedef float Real;
#endif

kernel void reduce(global const float *restrict x, global float *restrict moments, int window) {
    int i = get_global_id(0);
    Real m1 = 0, m2 = 0, m3 = 0, m4 = 0;
    for (int k = 0; k < window; k++) {
        float v = x[i + 32 * k], square = v * v;
        m1 += v;
        m2 += square;
        m3 += square * v;
        m4 += square * square;
    }
    moments[i] = m1 + m2 + m3 + m4;
}
