// Reaches what the bundled kernels do not: calls, scratch, indirect operands, dpas, fp64 and 64-bit division.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__attribute__((noinline)) float bounded_sum(global const float *values, int count)
{
    float sum = 0;
    for (int i = 0; i < count && values[i] < 9; i++)
        sum += values[i];
    return sum;
}

__attribute__((intel_reqd_sub_group_size(16)))
kernel void rare_forms(global float *floats, global int *indices, global long *longs, global double *doubles,
                       global short8 *left, global int8 *right, global float8 *products)
{
    int id = get_global_id(0);
    float few[8], many[300];
    for (int i = 0; i < 8; i++)
        few[i] = floats[id + 64 * i];
    for (int i = 0; i < indices[0]; i++)
        many[i] = floats[id + i];
    few[indices[id] & 7] = bounded_sum(floats, id);
    float picked = few[indices[id + 1] & 7] + many[atomic_inc(indices)];
    floats[id] = intel_sub_group_shuffle(picked, indices[id + 2]);
    longs[id] /= longs[id + 1];
    doubles[id] = sqrt(doubles[id]);
    products[id] = intel_sub_group_bf16_bf16_matrix_mad_k16(left[id], right[id], products[id]);
}
