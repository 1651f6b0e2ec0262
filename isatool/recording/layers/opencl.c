/* An OpenCL layer that tells isatool of a program's launches: see ../opencl.py.
 *
 * It times each launch by its event. Where isatool asks for copies of buffers, it waits for the queue around the launch.
 * The numbers are OpenCL's, and the positions those of its loader's table. */

#define API "opencl"
#include "wire.h"

#define CALLED(X) X(GetPlatformInfo, 1) X(GetDeviceInfo, 3) X(GetCommandQueueInfo, 12) X(ReleaseMemObject, 18) X(GetMemObjectInfo, 20) \
    X(GetProgramBuildInfo, 33) X(GetKernelInfo, 39) X(GetEventInfo, 42) X(RetainEvent, 43) X(ReleaseEvent, 44) \
    X(GetEventProfilingInfo, 45) X(EnqueueCopyBuffer, 50) X(SetMemObjectDestructorCallback, 83)
#define WAITS(X) X(ReleaseCommandQueue, 11) X(WaitForEvents, 41) X(Finish, 47) X(EnqueueReadBuffer, 48) X(EnqueueMapBuffer, 56)
#define BUFFERS(X) X(CreateBuffer, 14) X(CreateSubBuffer, 82) X(CreateBufferWithProperties, 146)
#define HOOKED(X) WAITS(X) BUFFERS(X) X(CreateCommandQueue, 9) X(CreateCommandQueueWithProperties, 123) X(CreateProgramWithBinary, 27) \
    X(GetProgramInfo, 32) X(CreateKernel, 34) X(CreateKernelsInProgram, 35) X(CloneKernel, 137) X(SetKernelArg, 38) \
    X(SetKernelArgSVMPointer, 134) X(EnqueueNDRangeKernel, 59) X(EnqueueTask, 60) X(CreateUserEvent, 84) X(SetUserEventStatus, 85)
#define POSITION(name, position) name = position,
enum { HOOKED(POSITION) CALLED(POSITION) FUNCTIONS = 149 };

enum {
    INVALID_VALUE = -30, PLATFORM_NAME = 0x902, DEVICE_TYPE = 0x1000, DEVICE_VENDOR_ID = 0x1001, DEVICE_NAME = 0x102B,
    DRIVER_VERSION = 0x102D, DEVICE_PLATFORM = 0x1031, DEVICE_ID_INTEL = 0x4251, QUEUE_CONTEXT = 0x1090, QUEUE_DEVICE = 0x1091,
    QUEUE_PROPERTIES = 0x1093, PROFILING = 2, ON_DEVICE = 4, READ_WRITE = 1, MEM_SIZE = 0x1102, MEM_PARENT = 0x1107, MEM_OFFSET = 0x1108,
    PROGRAM_DEVICES = 0x1163, PROGRAM_SOURCE = 0x1164, PROGRAM_BINARY_SIZES = 0x1165, PROGRAM_BINARIES = 0x1166,
    BUILD_OPTIONS = 0x1182, KERNEL_NAME = 0x1190, KERNEL_PROGRAM = 0x1194, EVENT_STATUS = 0x11D3, START = 0x1282, END = 0x1283,
    LAYER_VERSION = 0x4240, MOST_DEVICES = 64,
};

struct kernel { struct entry entry; struct interest interest; u64 device; };
struct launch { struct launch *next; u64 event, number; };

static void *next[FUNCTIONS], *own[FUNCTIONS];
static struct launch *oldest, **newest = &oldest;
static u64 launches, open_user_events;

#define NEXT(function, ...) CALL(next[function], __VA_ARGS__)
#define STATUS(function, ...) status_of(NEXT(function, __VA_ARGS__))
#define HOOK(name, ...) static u64 hook_##name(__VA_ARGS__)
#define RECORDING LOCKED if (is_recording())

static u64 number_of(int function, u64 object, u64 query, u64 size) {
    u64 value = 0;
    return STATUS(function, object, query, size, P(&value)) ? 0 : value;
}

/* The query for a build's options also takes a device. */
static void tell_text(const char *name, int function, u64 object, u64 device, u64 query) {
    u64 size = 0;
    device ? NEXT(function, object, device, query, 0, 0, P(&size)) : NEXT(function, object, query, 0, 0, P(&size));
    char *text = calloc(size + 1, 1);
    if (text) device ? NEXT(function, object, device, query, size, P(text)) : NEXT(function, object, query, size, P(text));
    TELL(name, text, text ? strlen(text) : 0, 0);
    free(text);
}

static void tell_build(u64 program, u64 device) {
    char folder[4096];
    tell_text("source", GetProgramInfo, program, 0, PROGRAM_SOURCE);
    tell_text("options", GetProgramBuildInfo, program, device, BUILD_OPTIONS);
    if (getcwd(folder, sizeof folder)) TELL("folder", folder, strlen(folder), 0);
}

/* Sends the times of the launches that have finished. Most finish in order, so unless `all`, the first that has not ends it. */
static void collect(int all) {
    for (struct launch **link = &oldest, *launch; (launch = *link);) {
        int status = number_of(GetEventInfo, launch->event, EVENT_STATUS, 4);
        if (status > 0 && !all) break;
        if (status > 0) { link = &launch->next; continue; }
        u64 start = number_of(GetEventProfilingInfo, launch->event, START, 8), end = number_of(GetEventProfilingInfo, launch->event, END, 8);
        TELL("finished", NULL, 0, launch->number, status || end < start ? 0 : end - start);
        NEXT(ReleaseEvent, launch->event);
        if (!(*link = launch->next)) newest = link;
        free(launch);
    }
}

#define WAIT_HOOK(name, position) HOOK(name, ANY_ARGUMENTS) { \
    u64 result = NEXT(name, SAME_ARGUMENTS); \
    RECORDING collect(name == Finish), flush(); \
    return result; \
}
WAITS(WAIT_HOOK)

#define BUFFER_HOOK(name, position) HOOK(name, ANY_ARGUMENTS) { \
    u64 buffer = NEXT(name, SAME_ARGUMENTS); \
    if (buffer) RECORDING TELL("buffer", NULL, 0, buffer, number_of(GetMemObjectInfo, buffer, MEM_SIZE, 8), \
                               number_of(GetMemObjectInfo, buffer, MEM_PARENT, 8), number_of(GetMemObjectInfo, buffer, MEM_OFFSET, 8)); \
    if (buffer) NEXT(SetMemObjectDestructorCallback, buffer, P(note_end)); \
    return buffer; \
}

/* A driver may call this inside any call of the layer's own, so it cannot take the lock. */
static struct launch *_Atomic ended_buffers;
static void note_end(u64 buffer) {
    struct launch *note = malloc(sizeof *note);
    if (note) for (note->number = buffer, note->next = ended_buffers;;)
        if (__c11_atomic_compare_exchange_weak(&ended_buffers, &note->next, note, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) break;
}

static int after_ended_buffers(void) {
    for (struct launch *note = __c11_atomic_exchange(&ended_buffers, NULL, __ATOMIC_SEQ_CST), *later; note; note = later)
        TELL("buffer_gone", NULL, 0, note->number), later = note->next, free(note);
    return is_recording();
}
#undef RECORDING
#define RECORDING LOCKED if (after_ended_buffers())
BUFFERS(BUFFER_HOOK)

HOOK(CreateCommandQueue, u64 context, u64 device, u64 properties, u64 status) {
    return NEXT(CreateCommandQueue, context, device, properties | PROFILING, status);
}

HOOK(CreateCommandQueueWithProperties, u64 context, u64 device, const u64 *given, u64 status) {
    u64 properties[64] = {QUEUE_PROPERTIES, PROFILING}, count = 2;
    for (const u64 *each = given; each && *each && count < 62; each += 2)
        if (*each == QUEUE_PROPERTIES) properties[1] |= each[1];
        else properties[count++] = each[0], properties[count++] = each[1];
    return NEXT(CreateCommandQueueWithProperties, context, device, properties[1] & ON_DEVICE ? P(given) : P(properties), status);
}

/* A program that builds a source, saves the binary and loads that is still recorded with its source. */
HOOK(GetProgramInfo, u64 program, u32 query, u64 room, const char **binaries, u64 size) {
    int status = STATUS(GetProgramInfo, program, query, room, P(binaries), size);
    u64 sizes[MOST_DEVICES] = {0}, devices[MOST_DEVICES] = {0};
    if (status || query != PROGRAM_BINARIES || !binaries) return status;
    NEXT(GetProgramInfo, program, PROGRAM_BINARY_SIZES, sizeof sizes, P(sizes));
    NEXT(GetProgramInfo, program, PROGRAM_DEVICES, sizeof devices, P(devices));
    RECORDING for (u64 index = 0; index < MOST_DEVICES && index < room / 8; index++)
        if (sizes[index] && binaries[index]) tell_build(program, devices[index]), TELL("binary_saved", binaries[index], sizes[index], 0);
    return status;
}

HOOK(CreateProgramWithBinary, u64 context, u32 count, u64 devices, const u64 *sizes, const char **binaries, u64 statuses, u64 status) {
    u64 program = NEXT(CreateProgramWithBinary, context, count, devices, P(sizes), P(binaries), statuses, status);
    if (program) RECORDING TELL("binary_loaded", binaries[0], sizes[0], program);
    return program;
}

static u64 new_kernel(u64 kernel, u64 original) {
    if (kernel) RECORDING keep(0, kernel, sizeof(struct kernel)), TELL("kernel", NULL, 0, kernel, original);
    return kernel;
}

HOOK(CreateKernel, u64 program, u64 name, u64 status) { return new_kernel(NEXT(CreateKernel, program, name, status), 0); }
HOOK(CloneKernel, u64 original, u64 status) { return new_kernel(NEXT(CloneKernel, original, status), original); }

HOOK(CreateKernelsInProgram, u64 program, u32 room, u64 *kernels, u32 *count) {
    u32 made = 0;
    int status = STATUS(CreateKernelsInProgram, program, room, P(kernels), P(count ? count : &made));
    for (u32 index = 0; !status && kernels && index < (count ? *count : made); index++) new_kernel(kernels[index], 0);
    return status;
}

HOOK(SetKernelArg, u64 kernel, u32 index, u64 size, const void *value) {
    int status = STATUS(SetKernelArg, kernel, index, size, P(value));
    if (!status) RECORDING TELL("argument", value, size, kernel, index, size);
    return status;
}

HOOK(SetKernelArgSVMPointer, u64 kernel, u32 index, u64 pointer) {
    RECORDING TELL("shared_pointer", NULL, 0, kernel, index);
    return NEXT(SetKernelArgSVMPointer, kernel, index, pointer);
}

/* While a user event is open, waiting for a queue could mean waiting for the program itself. */
HOOK(CreateUserEvent, u64 context, u64 status) {
    u64 event = NEXT(CreateUserEvent, context, status);
    LOCKED open_user_events += event != 0;
    return event;
}

HOOK(SetUserEventStatus, u64 event, u64 value) {
    int status = STATUS(SetUserEventStatus, event, value);
    LOCKED open_user_events -= !status;
    return status;
}

static void introduce(u64 kernel, u64 device) {
    u64 program = number_of(GetKernelInfo, kernel, KERNEL_PROGRAM, 8);
    tell_build(program, device);
    tell_text("entry", GetKernelInfo, kernel, 0, KERNEL_NAME);
    tell_text("device_name", GetDeviceInfo, device, 0, DEVICE_NAME);
    tell_text("driver_version", GetDeviceInfo, device, 0, DRIVER_VERSION);
    tell_text("platform", GetPlatformInfo, number_of(GetDeviceInfo, device, DEVICE_PLATFORM, 8), 0, PLATFORM_NAME);
    TELL("built", NULL, 0, kernel, program, number_of(GetDeviceInfo, device, DEVICE_TYPE, 8),
         number_of(GetDeviceInfo, device, DEVICE_VENDOR_ID, 4), number_of(GetDeviceInfo, device, DEVICE_ID_INTEL, 4));
}

/* Each copy is a buffer and Vulkan's three words for a region. The host may not be allowed to read a buffer itself. */
static int read_buffers(u64 queue, const u64 *copy, const u64 *end, char *bytes) {
    int status = STATUS(Finish, queue);
    for (; copy < end && !status; copy += 4) {
        u64 between = NEXT(CreateBuffer, number_of(GetCommandQueueInfo, queue, QUEUE_CONTEXT, 8), READ_WRITE, copy[3], 0, P(&status));
        if (status) break;
        status = STATUS(EnqueueCopyBuffer, queue, copy[0], between, copy[1], 0, copy[3]) || STATUS(Finish, queue) ||
                 STATUS(EnqueueReadBuffer, queue, between, 1, 0, copy[3], P(bytes + copy[2]));
        NEXT(ReleaseMemObject, between);
    }
    return status;
}

HOOK(EnqueueNDRangeKernel, u64 queue, u64 handle, u32 dimensions, const u64 *offset, const u64 *items, const u64 *group,
     u32 wait_count, u64 waits, u64 *programs_event) {
    u64 sizes[9] = {0}, plan[sizeof answer / sizeof *answer], words = 0, number = 0, event = 0, size = 1;
    for (u32 axis = 0; axis < dimensions && axis < 3 && items; axis++)
        size *= sizes[axis] = items[axis], sizes[3 + axis] = group ? group[axis] : 0, sizes[6 + axis] = offset ? offset[axis] : 0;
    u64 device = number_of(GetCommandQueueInfo, queue, QUEUE_DEVICE, 8);
    RECORDING for (struct kernel *kernel = device ? find(0, handle) : NULL; kernel; kernel = NULL) {
        if (kernel->device != device) introduce(handle, kernel->device = device), kernel->interest = (struct interest){0};
        int asks = is_of_interest(&kernel->interest, size);
        TELL("launch", sizes, sizeof sizes, number = ++launches, handle, asks ? kernel->interest.launches : 0, open_user_events);
        if (asks && (words = await_answer())) kernel->interest.at_launch = answer[0], kernel->interest.above_size = answer[1];
        memcpy(plan, answer, words * sizeof *plan);
    }
    char *bytes = words > 4 ? malloc(plan[2]) : NULL;
    const u64 *after = bytes ? plan + 4 + 4 * plan[3] : NULL;
    int failed = !bytes || (wait_count && STATUS(WaitForEvents, wait_count, waits)) || read_buffers(queue, plan + 4, after, bytes);
    int status = STATUS(EnqueueNDRangeKernel, queue, handle, dimensions, P(offset), P(items), P(group), wait_count, waits,
                        P(programs_event || !number ? programs_event : &event));
    failed = failed || status || read_buffers(queue, after, plan + words, bytes);
    if (number) LOCKED {
        struct launch *launch = status ? NULL : malloc(sizeof *launch);
        if (launch && programs_event) NEXT(RetainEvent, event = *programs_event);
        if (launch) *launch = (struct launch){NULL, event, number}, *newest = launch, newest = &launch->next;
        if (!failed) TELL("snapshot", bytes, plan[2], number);
        TELL("enqueued", NULL, 0, number, status != 0);
        collect(0);
        if (words) flush();
    }
    free(bytes);
    return status;
}

HOOK(EnqueueTask, u64 queue, u64 kernel, u32 wait_count, u64 waits, u64 *event) {
    return hook_EnqueueNDRangeKernel(queue, kernel, 1, NULL, (u64[]){1}, (u64[]){1}, wait_count, waits, event);
}

EXPORT int clGetLayerInfo(u32 query, u64 room, u32 *value, u64 *size) {
    if (query != LAYER_VERSION || (value && room < sizeof *value)) return INVALID_VALUE;
    if (value) *value = 100;
    if (size) *size = sizeof *value;
    return 0;
}

EXPORT int clInitLayer(u32 count, void *const *table, u32 *own_count, void ***own_table) {
    *own_count = count < FUNCTIONS ? count : FUNCTIONS, *own_table = own;
    memcpy(next, table, *own_count * sizeof *table), memcpy(own, next, sizeof own);
#define INSTALL(name, position) if (next[name]) own[name] = hook_##name;
    HOOKED(INSTALL)
    return 0;
}

/* Some loaders ignore a layer that lacks these two. */
EXPORT int clInitLayerWithProperties(u32 count, void *const *table, u32 *own_count, void ***own_table, const void *properties) {
    return clInitLayer(count, table, own_count, own_table);
}

EXPORT int clDeinitLayer(void) { return 0; }
