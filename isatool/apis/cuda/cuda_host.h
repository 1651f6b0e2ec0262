/* Builds CUDA kernels with NVRTC, and runs them. What it makes lasts until the program ends. */
#include <cuda.h>
#include <nvrtc.h>

#include "arrays.h"

typedef struct { const char *path, *entry, *options[MOST]; CUfunction function; } Kernel;
typedef struct { Array array; CUdeviceptr address; } Memory;
typedef struct { const Kernel *kernel; unsigned groups[3], group_size[3], shared; void *values[256]; } Dispatch;

static CUdevice device;
static Memory memories[MOST];
static Dispatch dispatches[MOST];
static int memory_count, dispatch_count;

static inline void open_device(void) {
    char name[1024];
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetName(name, sizeof name, device));
    printf("%s\n", name);
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
}

/* NVIDIA's headers are taken from $CUDA_HOME, or else from /usr/local/cuda. */
static inline void build(Kernel *kernel) {
    static char added[3][4096];
    const char *toolkit = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : "/usr/local/cuda", *symbol;
    int major, minor, count = 0;
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    snprintf(added[0], sizeof added[0], "-arch=sm_%d%d", major, minor);
    snprintf(added[1], sizeof added[1], "-I%s/include", toolkit);
    snprintf(added[2], sizeof added[2], "-I%s/include/cccl", toolkit);
    while (kernel->options[count]) count++;
    for (int index = 0; index < 3; index++) kernel->options[count++] = added[index];

    size_t size;
    nvrtcProgram program;
    CHECK(nvrtcCreateProgram(&program, read_file(kernel->path, &size), "kernel.cu", 0, NULL, NULL));
    CHECK(nvrtcAddNameExpression(program, kernel->entry));
    int status = nvrtcCompileProgram(program, count, kernel->options);
    nvrtcGetProgramLogSize(program, &size);
    char *log = calloc(size + 1, 1);
    nvrtcGetProgramLog(program, log);
    fputs(log, stderr);
    check(status, "nvrtcCompileProgram");

    CUmodule module;
    CHECK(nvrtcGetCUBINSize(program, &size));
    char *cubin = malloc(size);
    CHECK(nvrtcGetCUBIN(program, cubin));
    CHECK(nvrtcGetLoweredName(program, kernel->entry, &symbol));
    CHECK(cuModuleLoadData(&module, cubin));
    CHECK(cuModuleGetFunction(&kernel->function, module, symbol));
}

static inline Memory *buffer(Array array) {
    memories[memory_count].array = array;
    CHECK(cuMemAlloc(&memories[memory_count].address, array.size * array.count));
    return &memories[memory_count++];
}

static inline Memory *view(Array array, const Memory *parent, size_t offset) {
    memories[memory_count] = (Memory){array, parent->address + offset};
    return &memories[memory_count++];
}

static inline uint64_t address(const Memory *memory, size_t offset) { return memory->address + offset; }

/* The set_ functions give the latest dispatch its arguments. */
static inline void dispatch(Dispatch launch) {
    CHECK(cuFuncSetAttribute(launch.kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared));
    dispatches[dispatch_count++] = launch;
}

static inline void set_bytes(int index, size_t size, const void *value) {
    dispatches[dispatch_count - 1].values[index] = memcpy(malloc(size), value, size);
}

static inline void set_address(int index, uint64_t value) { set_bytes(index, sizeof value, &value); }

static inline void transfer(const Memory *memory, int to_host) {
    size_t bytes = memory->array.size * memory->array.count;
    char *values = malloc(bytes);
    if (to_host) {
        CHECK(cuMemcpyDtoH(values, memory->address, bytes));
        show(&memory->array, values);
    } else if (memory->array.fill) {
        fill(&memory->array, values);
        CHECK(cuMemcpyHtoD(memory->address, values, bytes));
    }
    free(values);
}

static inline void run(void) {
    CUevent start, end;
    CHECK(cuEventCreate(&start, 0));
    CHECK(cuEventCreate(&end, 0));
    for (int round = 1; round <= RUNS; round++) {
        float milliseconds;
        for (int index = 0; index < memory_count; index++) transfer(&memories[index], 0);
        CHECK(cuEventRecord(start, 0));
        for (Dispatch *each = dispatches; each < dispatches + dispatch_count; each++) {
            const unsigned *grid = each->groups, *block = each->group_size;
            CHECK(cuLaunchKernel(each->kernel->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                 each->shared, 0, each->values, NULL));
        }
        CHECK(cuEventRecord(end, 0));
        CHECK(cuEventSynchronize(end));
        CHECK(cuEventElapsedTime(&milliseconds, start, end));
        printf("run %d: %.1f us on the device\n", round, milliseconds * 1e3);
    }
    for (int index = 0; index < memory_count; index++)
        if (memories[index].array.output) transfer(&memories[index], 1);
}
