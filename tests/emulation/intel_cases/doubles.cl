#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__attribute__((noinline)) double root(double value) {
  if (value < 0)
    return -value;
  return sqrt(value);
}

kernel void doubles(global const double *a, global const double *b, global double *c) {
  int id = get_global_id(0);
  c[id] = (b[id] > 0 ? root(a[id]) : a[id]) / b[id] + (double)(long)(a[id] * 1000);
}
