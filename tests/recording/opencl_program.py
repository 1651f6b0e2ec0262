"""An OpenCL program. Each kernel is launched in a way of its own, and a sum of its result is printed."""

import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = """
#include "gain.h"
typedef struct { char bias; float scale; short2 pair; } Mixed;
#define I get_global_id(0)
kernel void plain(global const float *x, global float *y, float scale, int unused) {
    y[I] = GAIN * scale * x[I] + BIAS;
}
kernel void in_place(global const float *x, global float *y) { y[I] = x[I] + 1; }
kernel void parts(global const float *x, global float *y) { y[I] = x[I] + 2; }
kernel void mixed(global float *y, Mixed by, float3 more) {
    y[I] = by.scale * I + by.bias + by.pair.y + more.z;
}
kernel void shared(global const float *x, global float *y, local float *tile) {
    tile[get_local_id(0)] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
typedef float real; typedef float2 pair; typedef int3 triple;
kernel void renamed(global real *y, real a, pair b, triple c) { y[I] = a * I + b.y + c.z; }
kernel void many(global float *y) { y[I] += 1; }
kernel void shifted(global float *y) { y[I] = 5; }
kernel void gated(global float *y) { y[I] = 6; }
kernel void picture(read_only image2d_t image, global float *y) {
    y[I] = read_imagef(image, (int2)(I % 4, 0)).x;
}
"""
N = 1024
warnings.simplefilter("ignore")
Path("headers").mkdir(exist_ok=True)
Path("headers/gain.h").write_text("#define GAIN 3\n")
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build("-I headers -D BIAS=0.5f -cl-mad-enable")
values = (np.arange(4 * N) % 97).astype("f4")


def buffer():
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)


def show(name, result):
    cl.enqueue_copy(queue, found := np.empty_like(values), result)
    print(name, found.sum(), flush=True)


program.plain(queue, (N,), None, buffer(), y := buffer(), np.float32(0.1), np.int32(9))
show("plain", y)
program.in_place(queue, (N,), None, y := buffer(), y)
show("in_place", y)
y = buffer()
program.parts(queue, (N,), None, y, y.get_sub_region(8 * N, 4 * N))
show("parts", y)
mixed = np.array(
    [(-3, 1.5, (7, 8))], np.dtype([("bias", "i1"), ("scale", "f4"), ("pair", "i2", 2)], align=True)
)
program.mixed(queue, (N,), (64,), y := buffer(), mixed[0], np.array([1, 2, 3, 0], "f4"))
show("mixed", y)
program.shared(queue, (N,), (64,), buffer(), y := buffer(), cl.LocalMemory(256))
show("shared", y)
program.renamed(queue, (N,), None, y := buffer(), np.float32(0.5), values[1:3], np.arange(4, dtype="i4"))
show("renamed", y)
many, y = program.many, buffer()
for index in range(50):
    many(queue, (N if index == 30 else 64,), None, y)
show("many", y)
program.shifted(queue, (N,), None, y := buffer(), global_offset=(16,))
show("shifted", y)
program.gated(queue, (N,), None, y := buffer(), wait_for=[gate := cl.UserEvent(context)])
gate.set_status(cl.command_execution_status.COMPLETE)
show("gated", y)
program.picture(queue, (N,), None, cl.image_from_array(context, values.reshape(64, 64)), y := buffer())
show("picture", y)
