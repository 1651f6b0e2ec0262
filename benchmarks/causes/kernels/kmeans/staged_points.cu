// The nearest centre, with the points staged in shared memory. The slow side has rows of 16 floats.

extern "C" __global__ void kmeans(const float *__restrict__ points, const float *__restrict__ centres,
                                  float *__restrict__ nearest, int n, int count, int features) {
    __shared__ float staged[256][SLOW ? 16 : 17];
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x;
    for (int k = 0; k < features; k++) staged[lane][k] = points[k * n + i];
    __syncthreads();
    float best = 999.0f;
    for (int c = 0; c < count; c++) {
        float sum = 0.0f;
        for (int k = 0; k < features; k++) {
            float d = staged[lane][k] - centres[c * 16 + k];
            sum += d * d;
        }
        best = fminf(best, sum);
    }
    nearest[i] = best;
}
