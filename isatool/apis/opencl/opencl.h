/* Builds and runs OpenCL kernels. What it makes lasts until the program ends. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "arrays.h"

typedef struct { const char *path, *options, *entry; cl_program program; } Kernel;
typedef struct { Array array; cl_mem handle; size_t region[3]; } Memory;
typedef struct { cl_kernel kernel; cl_uint dimensions; size_t items[3], group_size[3]; } Dispatch;

static cl_device_id device;
static cl_context context;
static cl_int status;
static Memory memories[MOST];
static Dispatch dispatches[MOST];
static int memory_count, dispatch_count;

/* An Intel GPU, or else any GPU, or else any device. */
static inline void open_device(void) {
    cl_platform_id platforms[MOST];
    cl_uint count, vendor;
    cl_device_type type;
    int best = -1;
    CHECK(clGetPlatformIDs(MOST, platforms, &count));
    for (cl_uint index = 0; index < count; index++) {
        cl_device_id found;
        if (clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 1, &found, NULL)) continue;
        clGetDeviceInfo(found, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        clGetDeviceInfo(found, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
        int rank = type & CL_DEVICE_TYPE_CPU ? 0 : vendor == INTEL ? 2 : 1;
        if (rank > best) best = rank, device = found;
    }
    char name[1024];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("%s\n", name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
}

static inline void build(Kernel *kernel) {
    size_t size;
    const char *text = read_file(kernel->path, &size);
    cl_program program = clCreateProgramWithSource(context, 1, &text, &size, &status);
    if ((status = clBuildProgram(program, 1, &device, kernel->options, NULL, NULL))) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
        char *log = calloc(size + 1, 1);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        fputs(log, stderr);
    }
    check(status, "clBuildProgram");
    kernel->program = program;
}

static inline Memory *buffer(Array array) {
    cl_mem handle = clCreateBuffer(context, CL_MEM_READ_WRITE, array.size * array.count, NULL, &status);
    check(status, "clCreateBuffer");
    memories[memory_count] = (Memory){array, handle, {0}};
    return &memories[memory_count++];
}

static inline Memory *view(Array array, const Memory *parent, size_t offset) {
    cl_buffer_region region = {offset, array.size * array.count};
    cl_mem handle = clCreateSubBuffer(parent->handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check(status, "clCreateSubBuffer");
    memories[memory_count] = (Memory){array, handle, {0}};
    return &memories[memory_count++];
}

static inline Memory *image(Array array, size_t width, size_t height, cl_image_format format, cl_mem_flags use) {
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    cl_mem handle = clCreateImage(context, use, &format, &shape, NULL, &status);
    check(status, "clCreateImage");
    memories[memory_count] = (Memory){array, handle, {width, height, 1}};
    return &memories[memory_count++];
}

/* A group size of 0 leaves it to the driver. The set_ functions give the latest dispatch its arguments. */
static inline void dispatch(const Kernel *kernel, Dispatch sizes) {
    sizes.kernel = clCreateKernel(kernel->program, kernel->entry, &status);
    check(status, "clCreateKernel");
    dispatches[dispatch_count++] = sizes;
}

static inline void set_bytes(cl_uint index, size_t size, const void *value) {
    CHECK(clSetKernelArg(dispatches[dispatch_count - 1].kernel, index, size, value));
}

static inline void set_memory(cl_uint index, Memory *memory) { set_bytes(index, sizeof(cl_mem), &memory->handle); }

static inline void set_sampler(cl_uint index, cl_filter_mode filter, cl_addressing_mode mode, int normalized) {
    cl_sampler sampler = clCreateSampler(context, normalized, mode, filter, &status);
    set_bytes(index, sizeof sampler, &sampler);
}

static inline void transfer(cl_command_queue queue, const Memory *memory, int to_host) {
    size_t origin[3] = {0}, bytes = memory->array.size * memory->array.count;
    const size_t *region = memory->region;
    char *values = malloc(bytes);
    if (to_host) {
        CHECK(region[0] ? clEnqueueReadImage(queue, memory->handle, 1, origin, region, 0, 0, values, 0, 0, 0)
                        : clEnqueueReadBuffer(queue, memory->handle, 1, 0, bytes, values, 0, 0, 0));
        show(&memory->array, values);
    } else if (memory->array.fill) {
        fill(&memory->array, values);
        CHECK(region[0] ? clEnqueueWriteImage(queue, memory->handle, 1, origin, region, 0, 0, values, 0, 0, 0)
                        : clEnqueueWriteBuffer(queue, memory->handle, 1, 0, bytes, values, 0, 0, 0));
    }
    free(values);
}

static inline void run(void) {
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status, "clCreateCommandQueue");
    for (int round = 1; round <= RUNS; round++) {
        cl_event events[MOST];
        cl_ulong start, end;
        for (int index = 0; index < memory_count; index++) transfer(queue, &memories[index], 0);
        for (int index = 0; index < dispatch_count; index++) {
            const Dispatch *each = &dispatches[index];
            CHECK(clEnqueueNDRangeKernel(queue, each->kernel, each->dimensions, NULL, each->items,
                                         each->group_size[0] ? each->group_size : NULL, 0, NULL, &events[index]));
        }
        CHECK(clFinish(queue));
        CHECK(clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_START, 8, &start, NULL));
        CHECK(clGetEventProfilingInfo(events[dispatch_count - 1], CL_PROFILING_COMMAND_END, 8, &end, NULL));
        printf("run %d: %.1f us on the device\n", round, (end - start) / 1e3);
    }
    for (int index = 0; index < memory_count; index++)
        if (memories[index].array.output) transfer(queue, &memories[index], 1);
}
