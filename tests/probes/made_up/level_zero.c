/* A Level Zero driver for the real loader. It does each command's work as it is appended, and refuses what the
 * specification forbids. Each MADE_UP_ setting gives it a trait or a fault.
 */
#include <level_zero/ze_ddi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "machine.h"

#define REQUIRE(condition) \
    if (!(condition)) return fprintf(stderr, "%s: not %s\n", __func__, #condition), ZE_RESULT_ERROR_INVALID_ARGUMENT
#define IS(pointer, type) REQUIRE((pointer)->stype == ZE_STRUCTURE_TYPE_##type && !(pointer)->pNext)
#define OK ZE_RESULT_SUCCESS

enum { HOST = -1, PAGEABLE = -2, MOST = 256, COMPUTE_ENGINE = 1, HERTZ = 19200000, LARGEST = 15 << 20 };
/* GB/s of payload, low enough that a real memcpy keeps up. */
static const double LINK = 1, ON_DEVICE = 4, LAUNCH_SECONDS = 2e-4;

struct _ze_driver_handle_t { int unused; } driver;
struct _ze_context_handle_t { int unused; } context;
struct _ze_device_handle_t { int number; } devices[] = {{0}, {1}, {2}, {3}};
struct _ze_command_list_handle_t { int device, engine; struct _ze_event_handle_t *last; int running; };
struct _ze_event_handle_t { ze_command_list_handle_t list; int signalled; uint64_t start, end; };
struct _ze_image_handle_t { char *bytes; size_t size; };
struct _ze_module_handle_t { struct program program; };
struct _ze_kernel_handle_t { struct program program; uint32_t group_size; uint64_t arguments[8]; };

static struct allocation { char *start; size_t size; int owner, uncached; } allocations[MOST];

static struct allocation allocation_of(const void *pointer) {
    for (int i = 0; i < MOST; i++)
        if ((size_t)((const char *)pointer - allocations[i].start) < allocations[i].size) return allocations[i];
    return (struct allocation){(char *)pointer, SIZE_MAX / 2, PAGEABLE};
}

static int holds(const void *pointer, size_t size) {
    struct allocation found = allocation_of(pointer);
    return (const char *)pointer - found.start + size <= found.size;
}

static uint64_t ticks(int bits) { return (uint64_t)((seconds_now() + 1e4) * HERTZ) & ((1ull << bits) - 1); }

/* Devices */

static ze_result_t init(ze_init_flags_t flags) { return setting("DEVICES", 1) ? OK : ZE_RESULT_ERROR_UNINITIALIZED; }

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *handles) {
    if (handles) *handles = &driver;
    return *count = 1, OK;
}

static ze_result_t get_version(ze_driver_handle_t handle, ze_api_version_t *version) {
    return *version = ZE_MAKE_VERSION(1, (int)setting("MINOR_VERSION", 3)), OK;
}

static ze_result_t get_driver_properties(ze_driver_handle_t handle, ze_driver_properties_t *properties) {
    IS(properties, DRIVER_PROPERTIES);
    return properties->driverVersion = 0x01030007, OK;
}

static ze_result_t get_devices(ze_driver_handle_t handle, uint32_t *count, ze_device_handle_t *handles) {
    *count = setting("DEVICES", 1);
    for (uint32_t i = 0; handles && i < *count; i++) handles[i] = &devices[i];
    return OK;
}

static ze_result_t get_properties(ze_device_handle_t device, ze_device_properties_t *properties) {
    int in_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    REQUIRE(in_hertz ? setting("MINOR_VERSION", 3) >= 2 : properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
    *properties = (ze_device_properties_t){
        properties->stype, NULL, ZE_DEVICE_TYPE_GPU, 0x8086, 0x1234,
        .flags = setting("INTEGRATED", 0) ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0,
        .maxMemAllocSize = LARGEST,
        .timerResolution = in_hertz ? HERTZ : 1000000000 / HERTZ,
        .timestampValidBits = 36,
        .kernelTimestampValidBits = setting("TIMESTAMP_BITS", 32),
        .uuid = {{0xab, [15] = device->number}},
        .name = "Made-up GPU",
    };
    return OK;
}

static ze_result_t get_module_properties(ze_device_handle_t device, ze_device_module_properties_t *properties) {
    IS(properties, DEVICE_MODULE_PROPERTIES);
    return properties->flags = ZE_DEVICE_MODULE_FLAG_FP16, OK;
}

static ze_result_t get_image_properties(ze_device_handle_t device, ze_device_image_properties_t *properties) {
    IS(properties, DEVICE_IMAGE_PROPERTIES);
    return properties->maxImageDims2D = setting("IMAGE_SIDE", 16384), OK;
}

static ze_result_t get_access(ze_device_handle_t device, ze_device_memory_access_properties_t *properties) {
    IS(properties, DEVICE_MEMORY_ACCESS_PROPERTIES);
    return properties->sharedSingleDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW, OK;
}

static ze_result_t get_memories(ze_device_handle_t device, uint32_t *count, ze_device_memory_properties_t *all) {
    for (int i = 0; all && i < 2; i++) {
        IS(&all[i], DEVICE_MEMORY_PROPERTIES);
        all[i].totalSize = 1 << 29;
    }
    return *count = 2, OK;
}

static ze_result_t get_engines(ze_device_handle_t device, uint32_t *count, ze_command_queue_group_properties_t *all) {
    for (int i = 0; all && i < 2; i++) {
        IS(&all[i], COMMAND_QUEUE_GROUP_PROPERTIES);
        all[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        if (i == COMPUTE_ENGINE) all[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    }
    return *count = 2, OK;
}

static ze_result_t get_pci(ze_device_handle_t device, ze_pci_ext_properties_t *properties) {
    IS(properties, PCI_EXT_PROPERTIES);
    return properties->address = (ze_pci_address_ext_t){0, 0x1a + device->number, 0, 0}, OK;
}

static ze_result_t get_clocks(ze_device_handle_t device, uint64_t *host, uint64_t *own) {
    return *host = 0, *own = ticks(36), OK;
}

static ze_result_t can_access(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *answer) {
    return *answer = setting("PEER_ACCESS", 1), OK;
}

static ze_result_t create_context(ze_driver_handle_t handle, const ze_context_desc_t *desc, ze_context_handle_t *made) {
    IS(desc, CONTEXT_DESC);
    return *made = &context, OK;
}

/* Memory */

static ze_result_t allocate(size_t size, size_t alignment, int owner, int uncached, void **made) {
    if (size > LARGEST) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    for (int i = 0; i < MOST; i++)
        if (!allocations[i].size && !posix_memalign(made, alignment, size))
            return allocations[i] = (struct allocation){memset(*made, 0xee, size), size, owner, uncached}, OK;
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

static ze_result_t allocate_device(ze_context_handle_t in, const ze_device_mem_alloc_desc_t *desc, size_t size,
                                   size_t alignment, ze_device_handle_t device, void **made) {
    IS(desc, DEVICE_MEM_ALLOC_DESC);
    return allocate(size, alignment, device->number, desc->flags & ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED, made);
}

static ze_result_t allocate_host(ze_context_handle_t in, const ze_host_mem_alloc_desc_t *desc, size_t size,
                                 size_t alignment, void **made) {
    IS(desc, HOST_MEM_ALLOC_DESC);
    return allocate(size, alignment, HOST, 0, made);
}

static ze_result_t allocate_shared(ze_context_handle_t in, const ze_device_mem_alloc_desc_t *desc,
                                   const ze_host_mem_alloc_desc_t *host, size_t size, size_t alignment,
                                   ze_device_handle_t device, void **made) {
    IS(host, HOST_MEM_ALLOC_DESC);
    return allocate_device(in, desc, size, alignment, device, made);
}

static ze_result_t free_memory(ze_context_handle_t in, void *pointer) {
    for (int i = 0; i < MOST; i++)
        if (allocations[i].size && allocations[i].start == pointer) return allocations[i].size = 0, free(pointer), OK;
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

static ze_result_t create_image(ze_context_handle_t in, ze_device_handle_t device, const ze_image_desc_t *desc,
                                ze_image_handle_t *made) {
    IS(desc, IMAGE_DESC);
    REQUIRE(desc->type == ZE_IMAGE_TYPE_2D && desc->format.layout == ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8);
    *made = malloc(sizeof **made);
    (*made)->size = desc->width * desc->height * 4;
    return allocate((*made)->size, 64, device->number, 0, (void **)&(*made)->bytes);
}

static ze_result_t destroy_image(ze_image_handle_t image) { return free_memory(&context, image->bytes); }

/* Lists and events */

static ze_result_t create_list(ze_context_handle_t in, ze_device_handle_t device, const ze_command_queue_desc_t *desc,
                               ze_command_list_handle_t *made) {
    IS(desc, COMMAND_QUEUE_DESC);
    *made = calloc(1, sizeof **made);
    return (*made)->device = device->number, (*made)->engine = desc->ordinal, OK;
}

static ze_result_t destroy_list(ze_command_list_handle_t list) {
    REQUIRE(!list->running);
    return OK;
}

static ze_result_t create_pool(ze_context_handle_t in, const ze_event_pool_desc_t *desc, uint32_t count,
                               ze_device_handle_t *users, ze_event_pool_handle_t *made) {
    IS(desc, EVENT_POOL_DESC);
    REQUIRE(desc->flags == (ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP));
    return *made = malloc(1), OK;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t pool) { return OK; }

static ze_result_t create_event(ze_event_pool_handle_t pool, const ze_event_desc_t *desc, ze_event_handle_t *made) {
    IS(desc, EVENT_DESC);
    return *made = calloc(1, sizeof **made), OK;
}

static ze_result_t reset_event(ze_event_handle_t event) { return event->signalled = 0, OK; }

static ze_result_t wait_for(ze_event_handle_t event, uint64_t timeout) {
    REQUIRE(event->signalled);
    if (event->list->last == event) event->list->running = 0;
    return OK;
}

static ze_result_t get_timestamps(ze_event_handle_t event, ze_kernel_timestamp_result_t *result) {
    REQUIRE(event->signalled);
    return *result = (ze_kernel_timestamp_result_t){.global = {event->start, event->end}}, OK;
}

static ze_result_t barrier(ze_command_list_handle_t list, ze_event_handle_t event, uint32_t n, ze_event_handle_t *on) {
    return list->running = 0, OK;
}

static ze_result_t begin(ze_command_list_handle_t list, ze_event_handle_t event) {
    REQUIRE(!list->running && !(event && event->signalled));
    list->running = 1, list->last = event;
    if (event) *event = (struct _ze_event_handle_t){list, 1, ticks(setting("TIMESTAMP_BITS", 32))};
    return work_begins(), OK;
}
#define BEGIN(list, event) if (begin(list, event)) return ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT

static ze_result_t end(ze_event_handle_t event, double seconds, double cpu_share) {
    work_ends(seconds, setting("POLLS", cpu_share));
    if (event) event->end = ticks(setting("TIMESTAMP_BITS", 32));
    return OK;
}

/* Commands */

static double rate_of(const void *to, const void *from) {
    int to_host = allocation_of(to).owner < 0, from_host = allocation_of(from).owner < 0;
    if (to_host && (uintptr_t)to % 64 && setting("CLIFF", 0)) return LINK / 10;
    return to_host || from_host ? LINK : ON_DEVICE;
}

static ze_result_t copy_to_peer(char *to, const char *from, size_t size, ze_event_handle_t event) {
    static char *bounce;
    if (!setting("PEER_ACCESS", 1)) return ZE_RESULT_ERROR_DEVICE_LOST;
    if (setting("HANG", 0)) hang();
    if (setting("BOUNCES", 0)) from = memcpy(bounce = realloc(bounce, size), from, size);
    memcpy(to, from, size - (size_t)setting("DROPPED_BYTES", 0));
    return end(event, size / setting("PEER_GBS", 0.95) * 1e-9, setting("PEER_CPU", 0));
}

static ze_result_t copy(ze_command_list_handle_t list, void *to, const void *from, size_t size,
                        ze_event_handle_t event, uint32_t n, ze_event_handle_t *on) {
    int owners[] = {allocation_of(to).owner, allocation_of(from).owner};
    REQUIRE(holds(to, size) && holds(from, size));
    BEGIN(list, event);
    if ((owners[0] >= 0 && owners[0] != list->device) || (owners[1] >= 0 && owners[1] != list->device))
        return copy_to_peer(to, from, size, event);
    memcpy(to, from, size);
    return end(event, 2e-5 + size / rate_of(to, from) * 1e-9, 0);
}

static ze_result_t copy_region(ze_command_list_handle_t list, void *to, const ze_copy_region_t *to_region,
                               uint32_t to_pitch, uint32_t to_slice, const void *from, const ze_copy_region_t *region,
                               uint32_t pitch, uint32_t slice, ze_event_handle_t event, uint32_t n,
                               ze_event_handle_t *on) {
    size_t rows = region->height, width = region->width;
    REQUIRE(!memcmp(to_region, region, sizeof *region) && !region->depth && !region->originX && !region->originY);
    REQUIRE(holds(to, (rows - 1) * to_pitch + width) && holds(from, (rows - 1) * pitch + width));
    BEGIN(list, event);
    for (size_t y = 0; y < rows; y++) memcpy((char *)to + y * to_pitch, (const char *)from + y * pitch, width);
    return end(event, 2e-5 + rows * width / rate_of(to, from) * 1e-9, 0);
}

static ze_result_t fill(ze_command_list_handle_t list, void *to, const void *pattern, size_t length, size_t size,
                        ze_event_handle_t event, uint32_t n, ze_event_handle_t *on) {
    REQUIRE(holds(to, size) && length == 4 && list->engine == COMPUTE_ENGINE);
    BEGIN(list, event);
    for (size_t i = 0; i < size; i += 4) memcpy((char *)to + i, pattern, 4);
    return end(event, size / (2 * ON_DEVICE) * 1e-9, 0);
}

static ze_result_t copy_image(ze_command_list_handle_t list, ze_image_handle_t to, ze_image_handle_t from,
                              ze_event_handle_t event, uint32_t n, ze_event_handle_t *on) {
    return copy(list, to->bytes, from->bytes, from->size, event, n, on);
}

static ze_result_t read_image(ze_command_list_handle_t list, void *to, ze_image_handle_t from,
                              const ze_image_region_t *region, ze_event_handle_t event, uint32_t n,
                              ze_event_handle_t *on) {
    return copy(list, to, from->bytes, from->size, event, n, on);
}

static ze_result_t write_image(ze_command_list_handle_t list, ze_image_handle_t to, const void *from,
                               const ze_image_region_t *region, ze_event_handle_t event, uint32_t n,
                               ze_event_handle_t *on) {
    return copy(list, to->bytes, from, to->size, event, n, on);
}

/* Kernels */

static ze_result_t create_module(ze_context_handle_t in, ze_device_handle_t device, const ze_module_desc_t *desc,
                                 ze_module_handle_t *made, ze_module_build_log_handle_t *log) {
    IS(desc, MODULE_DESC);
    REQUIRE(desc->format == ZE_MODULE_FORMAT_IL_SPIRV && *(const uint32_t *)desc->pInputModule == 0x07230203);
    *log = malloc(1);
    if (setting("BUILD_FAILS", 0)) return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    *made = calloc(1, sizeof **made);
    return recognise(desc->pInputModule, desc->inputSize, &(*made)->program) ? OK : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

static ze_result_t get_log(ze_module_build_log_handle_t log, size_t *size, char *text) {
    const char *said = setting("BUILD_FAILS", 0) ? "out of registers" : "";
    if (text) snprintf(text, *size, "%s", said);
    return *size = strlen(said) + 1, OK;
}

static ze_result_t destroy_log(ze_module_build_log_handle_t log) { return OK; }

static ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t *desc, ze_kernel_handle_t *made) {
    IS(desc, KERNEL_DESC);
    if (strcmp(desc->pKernelName, module->program.entry)) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    *made = calloc(1, sizeof **made);
    return (*made)->program = module->program, OK;
}

static ze_result_t set_group_size(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    return kernel->group_size = x * y * z, OK;
}

static ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size, const void *value) {
    REQUIRE(index < 8 && size <= 8);
    return kernel->arguments[index] = 0, memcpy(&kernel->arguments[index], value, size), OK;
}

static ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t *groups,
                          ze_event_handle_t event, uint32_t n, ze_event_handle_t *on) {
    REQUIRE(list->engine == COMPUTE_ENGINE && groups->groupCountY == 1 && groups->groupCountZ == 1);
    work_begins(), work_ends(LAUNCH_SECONDS, 0);
    BEGIN(list, event);
    struct traffic traffic = run(&kernel->program, groups->groupCountX * kernel->group_size, kernel->arguments);
    int cached = traffic.reused && !(allocation_of(traffic.buffer).uncached && setting("HEEDS_BIAS", 0));
    return end(event, traffic.bytes / (2 * ON_DEVICE * (cached ? 4 : 1)) * 1e-9, 0);
}

/* The loader also asks for many tables that stay empty. Those are generated. */
#define TABLE(Name, name, ...)                                                                          \
    ZE_DLLEXPORT ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##name##_dditable_t *table) { \
        return *table = (ze_##name##_dditable_t){__VA_ARGS__}, OK;                                      \
    }

TABLE(Global, global, .pfnInit = init)
TABLE(Driver, driver, .pfnGet = get_drivers, .pfnGetApiVersion = get_version, .pfnGetProperties = get_driver_properties)
TABLE(Device, device, .pfnGet = get_devices, .pfnGetProperties = get_properties,
      .pfnGetModuleProperties = get_module_properties, .pfnGetImageProperties = get_image_properties,
      .pfnGetMemoryAccessProperties = get_access, .pfnGetMemoryProperties = get_memories,
      .pfnGetCommandQueueGroupProperties = get_engines, .pfnGetGlobalTimestamps = get_clocks,
      .pfnCanAccessPeer = can_access, .pfnPciGetPropertiesExt = setting("PCI_ADDRESS", 1) ? get_pci : NULL)
TABLE(Context, context, .pfnCreate = create_context)
TABLE(Mem, mem, .pfnAllocDevice = allocate_device, .pfnAllocHost = allocate_host, .pfnAllocShared = allocate_shared,
      .pfnFree = free_memory)
TABLE(Image, image, .pfnCreate = create_image, .pfnDestroy = destroy_image)
TABLE(EventPool, event_pool, .pfnCreate = create_pool, .pfnDestroy = destroy_pool)
TABLE(Event, event, .pfnCreate = create_event, .pfnDestroy = reset_event, .pfnHostReset = reset_event,
      .pfnHostSynchronize = wait_for, .pfnQueryKernelTimestamp = get_timestamps)
TABLE(CommandList, command_list, .pfnCreateImmediate = create_list, .pfnDestroy = destroy_list,
      .pfnAppendBarrier = barrier, .pfnAppendMemoryCopy = copy, .pfnAppendMemoryCopyRegion = copy_region,
      .pfnAppendMemoryFill = fill, .pfnAppendImageCopy = copy_image, .pfnAppendImageCopyToMemory = read_image,
      .pfnAppendImageCopyFromMemory = write_image, .pfnAppendLaunchKernel = launch)
TABLE(Module, module, .pfnCreate = create_module)
TABLE(ModuleBuildLog, module_build_log, .pfnGetString = get_log, .pfnDestroy = destroy_log)
TABLE(Kernel, kernel, .pfnCreate = create_kernel, .pfnSetGroupSize = set_group_size,
      .pfnSetArgumentValue = set_argument)
