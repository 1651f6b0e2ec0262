/* A Vulkan layer that tells isatool of a program's compute work: see ../vulkan.py.
 *
 * It puts timestamps around each dispatch, and where isatool asks, copies of buffers outside those. It never waits for
 * the GPU, which could be waiting for the program: a command buffer ends by setting a word that the host polls.
 * The structs and numbers are Vulkan's, cut down to what is used. */

#define API "vulkan"
#include "wire.h"

enum {
    SUCCESS = 0, OUT_OF_HOST_MEMORY = -1, COMPUTE_POINT = 1, COMPUTE_STAGE = 0x20, LINK_INFO = 0,
    MEMORY_ALLOCATE_INFO = 5, QUERY_POOL_INFO = 11, BUFFER_INFO = 12, SHADER_MODULE_INFO = 16, MEMORY_BARRIER = 46,
    INSTANCE_CHAIN = 47, DEVICE_CHAIN = 48, FEATURES_1_1 = 49, FEATURES_2 = 1000059000, PROPERTIES_2 = 1000059001,
    PIPELINE_ROBUSTNESS = 1000068000, DEVICE_GROUP = 1000070001, SUBGROUP_PROPERTIES = 1000094000,
    PROTECTED_FEATURES = 1000145001, BINDING_FLAGS = 1000161000, DRIVER_PROPERTIES = 1000196000,
    SIZE_CONTROL_PROPERTIES = 1000225000, REQUIRED_SUBGROUP_SIZE = 1000225001, ROBUSTNESS_2 = 1000286000,
    PIPELINE_FLAGS_2 = 1000470005, BUFFER_USAGE_2 = 1000470006,
    TRANSFER_SOURCE = 1, TRANSFER_DESTINATION = 2, SHADER_USAGES = 0x20130, MAPPABLE = 6, HOST_CACHED = 8,
    BOTTOM_OF_PIPE = 0x2000, HOST_STAGE = 0x4000, ALL_COMMANDS = 0x10000,
    HOST_READ = 0x2000, MEMORY_READ = 0x8000, MEMORY_WRITE = 0x10000,
    TIMESTAMP = 2, WAIT_FOR_64_BITS = 3, FIRST_BUFFER_TYPE = 6, LAST_BUFFER_TYPE = 9, BUFFER_INFO_BYTES = 24,
    QUERIES = 1024,
};

#define HEAD u32 type; const void *next
struct any { HEAD; u32 words[4]; };
struct link { struct link *next; void *instance_lookup, *device_lookup; };
struct chain { HEAD; u32 function; struct link *link; };
struct list { u32 count; const void *items; };
struct device_info { HEAD; u32 flags, queue_count; void *queues; struct list layers, extensions; const u32 *features; };
struct buffer_info { HEAD; u32 flags; u64 size; u32 usage, sharing; struct list families; };
struct binding_info { HEAD; u64 buffer, memory, offset; };
struct module_info { HEAD; u32 flags; u64 size; const void *code; };
struct specialisation { struct list entries; u64 size; const void *data; };
struct stage { HEAD; u32 flags, stage; u64 module; const char *entry; const struct specialisation *specialisation; };
struct pipeline_info { HEAD; u32 flags; struct stage stage; u64 layout, base; u32 base_index; };
struct flagged_list { HEAD; u32 flags, count; const void *items; };
struct listing { HEAD; struct list list; };
struct set_allocation { HEAD; u64 pool; u32 count; const u64 *layouts; };
struct write { HEAD; u64 set; u32 binding, element, count, descriptor; const void *images, *buffers, *views; };
struct template_entry { u32 binding, element, count, descriptor; u64 offset, stride; };
struct template_info { HEAD; u32 flags, count; const struct template_entry *entries; u32 kind; u64 layout; u32 point; };
struct name_info { HEAD; u32 kind; u64 handle; const char *name; };
struct commands_allocation { HEAD; u64 pool; u32 level, count; };
struct submit { HEAD; struct list waits; const void *stages; u32 count; const u64 *commands; struct list signals; };
struct submitted { HEAD; u64 commands; u32 mask; };
struct submit_2 { HEAD; u32 flags, wait_count; const void *waits; u32 count; const struct submitted *commands; struct list signals; };
struct bind_2 { HEAD; u32 stages; u64 layout; u32 first, count; const u64 *sets; u32 offset_count; const u32 *offsets; };
struct constants_2 { HEAD; u64 layout; u32 stages, offset, size; const void *values; };
struct push_2 { HEAD; u32 stages; u64 layout; u32 set, count; const struct write *writes; };
struct push_template_2 { HEAD; u64 template, layout; u32 set; const void *data; };
struct memory_types { u32 count; struct { u32 flags, heap; } types[32]; u64 heaps[33]; };

/* The functions that the layer only calls, and those that it takes the place of. */
#define CALLED(X) X(AllocateMemory) X(MapMemory) X(GetBufferMemoryRequirements) X(CreateQueryPool) X(DestroyQueryPool) \
    X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CmdCopyQueryPoolResults) X(CmdPipelineBarrier) X(CmdCopyBuffer) X(CmdFillBuffer)
#define WAITS(X) X(WaitForFences) X(GetFenceStatus) X(WaitSemaphores) X(GetSemaphoreCounterValue) X(QueueWaitIdle) X(DeviceWaitIdle)
#define HOOKED(X) WAITS(X) X(DestroyDevice) X(CreateBuffer) X(GetDeviceBufferMemoryRequirements) X(DestroyBuffer) X(FreeMemory) \
    X(BindBufferMemory) X(BindBufferMemory2) X(GetBufferDeviceAddress) X(CreateShaderModule) X(DestroyShaderModule) \
    X(CreateComputePipelines) X(DestroyPipeline) X(SetDebugUtilsObjectName) X(CreateDescriptorSetLayout) X(CreatePipelineLayout) \
    X(AllocateDescriptorSets) X(UpdateDescriptorSets) X(CreateDescriptorUpdateTemplate) X(UpdateDescriptorSetWithTemplate) \
    X(AllocateCommandBuffers) X(FreeCommandBuffers) X(DestroyCommandPool) X(BeginCommandBuffer) X(EndCommandBuffer) \
    X(CmdBindPipeline) X(CmdBindShaders) X(CmdBindDescriptorSets) X(CmdBindDescriptorSets2) X(CmdPushConstants) X(CmdPushConstants2) \
    X(CmdPushDescriptorSet) X(CmdPushDescriptorSet2) X(CmdPushDescriptorSetWithTemplate) X(CmdPushDescriptorSetWithTemplate2) \
    X(CmdDispatch) X(CmdDispatchBase) X(CmdDispatchIndirect) X(CmdDispatchIndirect2) X(CmdExecuteCommands) X(QueueSubmit) X(QueueSubmit2)
#define INDEX(name) name,
enum function { HOOKED(INDEX) CALLED(INDEX) FUNCTIONS };

/* An instance or a device. Its key is the loader's table, with which every handle that belongs to it starts. */
struct object {
    struct object *older;
    u64 key, handle, takes_part, measures;
    void *lookup, *functions[FUNCTIONS];
    struct memory_types memory;
    struct commands *pending;
};
/* Memory that the GPU writes and the host reads: a dispatch's copies, or with `queries` some timestamps. */
struct staging { struct staging *next; u64 buffer, memory, size, queries, dispatch; volatile u64 *mapped; };
struct commands {
    struct entry entry;
    u64 pool, pipeline, dispatches, *secondaries, secondary_count;
    struct staging *timestamps, *snapshots;
    struct commands *next_pending;
    int is_pending, has_sent_snapshots, lacks_timestamps;
};
struct pipeline { struct entry entry; struct interest interest; };
struct template { struct entry entry; u64 size, point; };

static struct object *_Atomic newest;

static struct object *object_of(u64 handle) {
    struct object *object = newest;
    while (object && object->key != *(u64 *)handle) object = object->older;
    return object;
}

static const void *chained(const void *start, u32 type) {
    const struct any *each = start;
    while (each && each->type != type) each = each->next;
    return each;
}

static u32 chained_word(const void *start, u32 type, int index) {
    const struct any *found = chained(start, type);
    return found ? found->words[index] : 0;
}

/* These need `device`, which each hook finds from its first argument. */
#define DEVICE(handle) struct object *device = object_of(handle)
#define NEXT(function, ...) status_of(CALL(device->functions[function], __VA_ARGS__))
#define OWN(function, ...) NEXT(function, device->handle, __VA_ARGS__)
#define RECORDING if (device->takes_part) LOCKED if (is_recording())
#define SAY(name, bytes, size, ...) TELL(name, bytes, size, device->handle, __VA_ARGS__)
#define COMMANDS(handle) for (struct commands *commands = find(device->key, handle); commands; commands = NULL)
#define HOOK(name, ...) static int hook_##name(__VA_ARGS__)

static void release(struct object *device, struct staging *staging) {
    for (struct staging *next; staging; staging = next) {
        OWN(DestroyQueryPool, staging->queries), OWN(DestroyBuffer, staging->buffer), OWN(FreeMemory, staging->memory);
        next = staging->next, free(staging);
    }
}

static struct staging *new_staging(struct object *device, u64 size) {
    struct staging *staging = calloc(1, sizeof *staging);
    struct buffer_info info = {BUFFER_INFO, .size = size, .usage = TRANSFER_DESTINATION};
    struct { u64 size, alignment; u32 types; } needs;
    if (!staging || OWN(CreateBuffer, P(&info), 0, P(&staging->buffer))) return free(staging), NULL;
    OWN(GetBufferMemoryRequirements, staging->buffer, P(&needs));
    struct { HEAD; u64 size; u32 index; } allocation = {MEMORY_ALLOCATE_INFO, NULL, needs.size, 0};
    for (u32 wanted = MAPPABLE; wanted <= (MAPPABLE | HOST_CACHED); wanted += HOST_CACHED)
        for (u32 index = device->memory.count; index--;)
            if (needs.types >> index & 1 && (device->memory.types[index].flags & wanted) == wanted) allocation.index = index;
    if (OWN(AllocateMemory, P(&allocation), 0, P(&staging->memory))) staging->memory = 0;
    if (!staging->memory || OWN(BindBufferMemory, staging->buffer, staging->memory, 0) ||
        OWN(MapMemory, staging->memory, 0, size, 0, P(&staging->mapped)))
        return release(device, staging), NULL;
    staging->size = size;
    return staging;
}

static void barrier(struct object *device, u64 handle, int for_host) {
    struct any both = {MEMORY_BARRIER, NULL, {MEMORY_WRITE, for_host ? HOST_READ : MEMORY_READ | MEMORY_WRITE}};
    NEXT(CmdPipelineBarrier, handle, ALL_COMMANDS, for_host ? HOST_STAGE : ALL_COMMANDS, 0, 1, P(&both));
}

/* Sends the times and the copies of the command buffers that have finished. */
static void collect(struct object *device) {
    for (struct commands **link = &device->pending, *commands; (commands = *link);) {
        if (!commands->timestamps->mapped[QUERIES]) { link = &commands->next_pending; continue; }
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        struct staging *each = commands->timestamps;
        for (u64 first = 0; first < 2 * commands->dispatches && each; first += QUERIES, each = each->next) {
            u64 left = 2 * commands->dispatches - first;
            SAY("timestamps", (void *)each->mapped, 8 * (left < QUERIES ? left : QUERIES), commands->entry.handle, first / 2);
        }
        for (each = commands->has_sent_snapshots++ ? NULL : commands->snapshots; each; each = each->next)
            SAY("snapshot", (void *)each->mapped, each->size, commands->entry.handle, each->dispatch);
        *link = commands->next_pending, commands->is_pending = 0;
    }
    flush();
}

/* The program has made sure that the command buffer is not running. */
static void reset(struct object *device, struct commands *commands, int for_good) {
    collect(device);
    struct commands **link = &device->pending;
    while (*link && *link != commands) link = &(*link)->next_pending;
    if (*link) *link = commands->next_pending;
    SAY("reset", NULL, 0, commands->entry.handle);
    release(device, commands->snapshots), free(commands->secondaries);
    *commands = (struct commands){commands->entry, commands->pool, .timestamps = commands->timestamps};
    if (for_good) release(device, commands->timestamps), forget(device->key, commands->entry.handle);
}

/* With no pool, all that the device has. */
static void free_pool(struct object *device, u64 pool) {
    for (size_t index = 0; index < sizeof buckets / sizeof *buckets; index++)
        for (struct entry *each = buckets[index], *next; each; each = next) {
            struct commands *commands = (struct commands *)each;
            next = each->next;
            if (each->owner == device->key && (!pool || commands->pool == pool)) reset(device, commands, 1);
            else if (!pool && each->owner - device->key <= 2) forget(each->owner, each->handle);
        }
}

/* Pipelines and templates are kept under owners of their own. */
#define PIPELINES (device->key + 1)
#define TEMPLATES (device->key + 2)

#define WAIT_HOOK(name) HOOK(name, ANY_ARGUMENTS) { \
    DEVICE(a); \
    int status = NEXT(name, SAME_ARGUMENTS); \
    RECORDING collect(device); \
    return status; \
}
WAITS(WAIT_HOOK)

HOOK(DestroyDevice, u64 handle, u64 allocator) {
    if (!handle) return SUCCESS;
    DEVICE(handle);
    LOCKED free_pool(device, 0), SAY("gone", NULL, 0, 0), flush();
    return NEXT(DestroyDevice, handle, allocator);
}

/* Lets a shader's buffer be copied. Returns whether it can be: a struct deep in a chain cannot be replaced. */
static int make_copyable(struct object *device, struct buffer_info *info, struct any *usage) {
    const struct any *given = chained(info->next, BUFFER_USAGE_2);
    u32 *flags = given ? usage->words : &info->usage;
    if (given) memcpy(usage, given, 24);
    if (!device->measures || !(*flags & SHADER_USAGES) || (given && given != info->next)) return *flags & TRANSFER_SOURCE;
    if (given) info->next = usage;
    return *flags |= TRANSFER_SOURCE, 1;
}

HOOK(CreateBuffer, u64 handle, const struct buffer_info *given, u64 allocator, u64 *buffer) {
    DEVICE(handle);
    struct buffer_info info = *given;
    struct any usage;
    int can_be_copied = make_copyable(device, &info, &usage), status = OWN(CreateBuffer, P(&info), allocator, P(buffer));
    if (!status) RECORDING SAY("buffer", NULL, 0, *buffer, info.size, can_be_copied);
    return status;
}

HOOK(GetDeviceBufferMemoryRequirements, u64 handle, const void *given, u64 needs) {
    DEVICE(handle);
    struct { HEAD; struct buffer_info *info; } question;
    memcpy(&question, given, sizeof question);
    struct buffer_info info = *question.info;
    struct any usage;
    make_copyable(device, question.info = &info, &usage);
    return OWN(GetDeviceBufferMemoryRequirements, P(&question), needs);
}

/* isatool hears of a handle's end first, since another thread may get the same one at once. */
#define END_HOOK(name, message) HOOK(name, u64 handle, u64 object, u64 allocator) { \
    DEVICE(handle); \
    RECORDING SAY(message, NULL, 0, object); \
    return OWN(name, object, allocator); \
}
END_HOOK(DestroyBuffer, "buffer_gone")
END_HOOK(FreeMemory, "memory_gone")
END_HOOK(DestroyShaderModule, "module_gone")
END_HOOK(DestroyPipeline, "pipeline_gone")

HOOK(BindBufferMemory, u64 handle, u64 buffer, u64 memory, u64 offset) {
    DEVICE(handle);
    int status = OWN(BindBufferMemory, buffer, memory, offset);
    if (!status) RECORDING SAY("bind_memory", NULL, 0, buffer, memory, offset);
    return status;
}

HOOK(BindBufferMemory2, u64 handle, u32 count, const struct binding_info *infos) {
    DEVICE(handle);
    int status = OWN(BindBufferMemory2, count, P(infos));
    if (!status) RECORDING for (; count--; infos++) SAY("bind_memory", NULL, 0, infos->buffer, infos->memory, infos->offset);
    return status;
}

static u64 hook_GetBufferDeviceAddress(u64 handle, const struct binding_info *info) {
    DEVICE(handle);
    u64 address = CALL(device->functions[GetBufferDeviceAddress], handle, P(info));
    RECORDING SAY("address", NULL, 0, info->buffer, address);
    return address;
}

HOOK(CreateShaderModule, u64 handle, const struct module_info *info, u64 allocator, u64 *module) {
    DEVICE(handle);
    int status = OWN(CreateShaderModule, P(info), allocator, P(module));
    if (!status) RECORDING SAY("module", info->code, info->size, *module);
    return status;
}

static void tell_pipeline(struct object *device, const struct pipeline_info *info, u64 pipeline) {
    const struct stage *stage = &info->stage;
    const struct module_info *own = stage->module ? NULL : chained(stage->next, SHADER_MODULE_INFO);
    const struct specialisation none = {0}, *constants = stage->specialisation ? stage->specialisation : &none;
    const struct any *flags = chained(info->next, PIPELINE_FLAGS_2);
    const void *robustness = chained(stage->next, PIPELINE_ROBUSTNESS) ? stage->next : info->next;
    keep(PIPELINES, pipeline, sizeof(struct pipeline));
    if (!stage->module) SAY("module", own ? own->code : NULL, own ? own->size : 0, 0);
    SAY("pipeline", stage->entry, strlen(stage->entry), pipeline, stage->module, flags ? *(u64 *)flags->words : info->flags,
        stage->flags, chained_word(stage->next, REQUIRED_SUBGROUP_SIZE, 0), chained_word(robustness, PIPELINE_ROBUSTNESS, 0));
    for (const u32 *entry = constants->entries.items, *end = entry + 4 * constants->entries.count; entry < end; entry += 4)
        SAY("specialise", (char *)constants->data + entry[1], *(u64 *)&entry[2], pipeline, entry[0]);
}

HOOK(CreateComputePipelines, u64 handle, u64 cache, u32 count, const struct pipeline_info *infos, u64 allocator, u64 *made) {
    /* Mesa prints a listing word by word, so for `capture` threads must not compile at once. */
    static pthread_mutex_t compiling = PTHREAD_MUTEX_INITIALIZER;
    DEVICE(handle);
    int in_turn = getenv("ISATOOL_COMPILE_IN_TURN") != NULL;
    if (in_turn) pthread_mutex_lock(&compiling);
    int status = OWN(CreateComputePipelines, cache, count, P(infos), allocator, P(made));
    if (in_turn) pthread_mutex_unlock(&compiling);
    RECORDING for (u32 index = 0; index < count; index++) if (made[index]) tell_pipeline(device, &infos[index], made[index]);
    return status;
}

HOOK(SetDebugUtilsObjectName, u64 handle, const struct name_info *info) {
    DEVICE(handle);
    if (info->name) RECORDING SAY("name", info->name, strlen(info->name), info->kind, info->handle);
    return device->functions[SetDebugUtilsObjectName] ? OWN(SetDebugUtilsObjectName, P(info)) : SUCCESS;
}

HOOK(CreateDescriptorSetLayout, u64 handle, const struct flagged_list *info, u64 allocator, u64 *layout) {
    DEVICE(handle);
    const struct listing *flags = chained(info->next, BINDING_FLAGS);
    int status = OWN(CreateDescriptorSetLayout, P(info), allocator, P(layout));
    if (!status) RECORDING {
        SAY("set_layout", info->items, 24 * info->count, *layout);
        if (flags) SAY("binding_flags", flags->list.items, 4 * flags->list.count, *layout);
    }
    return status;
}

HOOK(CreatePipelineLayout, u64 handle, const struct flagged_list *info, u64 allocator, u64 *layout) {
    DEVICE(handle);
    int status = OWN(CreatePipelineLayout, P(info), allocator, P(layout));
    if (!status) RECORDING SAY("layout", info->items, 8 * info->count, *layout);
    return status;
}

HOOK(AllocateDescriptorSets, u64 handle, const struct set_allocation *info, u64 *sets) {
    DEVICE(handle);
    int status = OWN(AllocateDescriptorSets, P(info), P(sets));
    if (!status) RECORDING for (u32 index = 0; index < info->count; index++) SAY("set", NULL, 0, sets[index], info->layouts[index]);
    return status;
}

static int is_buffer(u32 descriptor) { return descriptor >= FIRST_BUFFER_TYPE && descriptor <= LAST_BUFFER_TYPE; }

/* Pushed descriptors go to the set that the last "push_set" made, which is set 0 here. */
static void tell_writes(struct object *device, u32 count, const struct write *each, int pushed) {
    for (; count--; each++)
        SAY("write", is_buffer(each->descriptor) ? each->buffers : NULL, BUFFER_INFO_BYTES * each->count,
            pushed ? 0 : each->set, each->binding, each->element);
}

static void tell_template(struct object *device, u64 set, u64 handle, const void *data) {
    struct template *template = find(TEMPLATES, handle);
    if (template) SAY("write_template", data, template->size, set, handle);
}

HOOK(UpdateDescriptorSets, u64 handle, u32 count, const struct write *writes, u32 copy_count, const void *copies) {
    DEVICE(handle);
    RECORDING {
        tell_writes(device, count, writes, 0);
        if (copy_count) SAY("copy_sets", copies, 56 * copy_count, 0);
    }
    return OWN(UpdateDescriptorSets, count, P(writes), copy_count, P(copies));
}

HOOK(CreateDescriptorUpdateTemplate, u64 handle, const struct template_info *info, u64 allocator, u64 *made) {
    DEVICE(handle);
    int status = OWN(CreateDescriptorUpdateTemplate, P(info), allocator, P(made));
    if (!status) RECORDING {
        struct template *template = keep(TEMPLATES, *made, sizeof *template);
        for (const struct template_entry *each = info->entries; template && each < info->entries + info->count; each++) {
            u64 end = each->offset + each->stride * (each->count - 1) + BUFFER_INFO_BYTES;
            if (is_buffer(each->descriptor) && each->count && end > template->size) template->size = end;
            template->point = info->point;
        }
        SAY("template", info->entries, sizeof *info->entries * info->count, *made);
    }
    return status;
}

HOOK(UpdateDescriptorSetWithTemplate, u64 handle, u64 set, u64 template, const void *data) {
    DEVICE(handle);
    RECORDING tell_template(device, set, template, data);
    return OWN(UpdateDescriptorSetWithTemplate, set, template, P(data));
}

HOOK(AllocateCommandBuffers, u64 handle, const struct commands_allocation *info, u64 *made) {
    DEVICE(handle);
    int status = OWN(AllocateCommandBuffers, P(info), P(made));
    if (!status) RECORDING for (u32 index = 0; index < info->count; index++) {
        struct commands *commands = keep(device->key, made[index], sizeof *commands);
        if (commands) commands->pool = info->pool;
    }
    return status;
}

HOOK(FreeCommandBuffers, u64 handle, u64 pool, u32 count, const u64 *handles) {
    DEVICE(handle);
    LOCKED for (u32 index = 0; index < count; index++) COMMANDS(handles[index]) reset(device, commands, 1);
    return OWN(FreeCommandBuffers, pool, count, P(handles));
}

HOOK(DestroyCommandPool, u64 handle, u64 pool, u64 allocator) {
    DEVICE(handle);
    if (pool) LOCKED free_pool(device, pool);
    return OWN(DestroyCommandPool, pool, allocator);
}

HOOK(BeginCommandBuffer, u64 handle, u64 info) {
    DEVICE(handle);
    LOCKED COMMANDS(handle) reset(device, commands, 0);
    return NEXT(BeginCommandBuffer, handle, info);
}

HOOK(EndCommandBuffer, u64 handle) {
    DEVICE(handle);
    RECORDING COMMANDS(handle) if (commands->dispatches && commands->timestamps) {
        struct staging *each = commands->timestamps;
        for (u64 first = 0; first < 2 * commands->dispatches && each; first += QUERIES, each = each->next) {
            u64 left = 2 * commands->dispatches - first;
            NEXT(CmdCopyQueryPoolResults, handle, each->queries, 0, left < QUERIES ? left : QUERIES, each->buffer, 0, 8, WAIT_FOR_64_BITS);
        }
        barrier(device, handle, 1), barrier(device, handle, 0);
        NEXT(CmdFillBuffer, handle, commands->timestamps->buffer, 8 * QUERIES, 8, 1);
        barrier(device, handle, 1);
    }
    return NEXT(EndCommandBuffer, handle);
}

static void bind_pipeline(struct object *device, u64 handle, u64 pipeline) {
    RECORDING COMMANDS(handle) commands->pipeline = pipeline;
}

HOOK(CmdBindPipeline, u64 handle, u32 point, u64 pipeline) {
    DEVICE(handle);
    if (point == COMPUTE_POINT) bind_pipeline(device, handle, pipeline);
    return NEXT(CmdBindPipeline, handle, point, pipeline);
}

HOOK(CmdBindShaders, u64 handle, u32 count, const u32 *stages, u64 shaders) {
    DEVICE(handle);
    for (u32 index = 0; index < count; index++) if (stages[index] == COMPUTE_STAGE) bind_pipeline(device, handle, 0);
    return NEXT(CmdBindShaders, handle, count, P(stages), shaders);
}

static void bind_sets(struct object *device, u64 handle, const struct bind_2 *info) {
    if (info->stages & COMPUTE_STAGE) RECORDING {
        SAY("bind_sets", info->sets, 8 * info->count, handle, info->first);
        if (info->offset_count) SAY("offsets", info->offsets, 4 * info->offset_count, handle, info->first, info->count);
    }
}

static void push_constants(struct object *device, u64 handle, const struct constants_2 *info) {
    if (info->stages & COMPUTE_STAGE) RECORDING SAY("push_constants", info->values, info->size, handle, info->offset);
}

static void push_set(struct object *device, u64 handle, const struct push_2 *info) {
    if (info->stages & COMPUTE_STAGE) RECORDING {
        SAY("push_set", NULL, 0, handle, info->layout, info->set);
        tell_writes(device, info->count, info->writes, 1);
    }
}

static void push_template(struct object *device, u64 handle, const struct push_template_2 *info) {
    RECORDING {
        struct template *template = find(TEMPLATES, info->template);
        if (template && template->point == COMPUTE_POINT)
            SAY("push_set", NULL, 0, handle, info->layout, info->set), tell_template(device, 0, info->template, info->data);
    }
}

/* Vulkan 1.4 has a second form of each of these, whose struct serves both. */
#define BOTH_FORMS(name, handler, form, ...) \
    HOOK(name, ANY_ARGUMENTS) { DEVICE(a); handler(device, a, &(struct form){0, NULL, __VA_ARGS__}); return NEXT(name, SAME_ARGUMENTS); } \
    HOOK(name##2, u64 handle, const struct form *info) { DEVICE(handle); handler(device, handle, info); return NEXT(name##2, handle, P(info)); }
#define STAGES_OF(point) ((u32)(point) == COMPUTE_POINT ? COMPUTE_STAGE : 0)
BOTH_FORMS(CmdBindDescriptorSets, bind_sets, bind_2, STAGES_OF(b), c, d, e, (void *)f, g, (void *)h)
BOTH_FORMS(CmdPushConstants, push_constants, constants_2, b, c, d, e, (void *)f)
BOTH_FORMS(CmdPushDescriptorSet, push_set, push_2, STAGES_OF(b), c, d, e, (void *)f)
BOTH_FORMS(CmdPushDescriptorSetWithTemplate, push_template, push_template_2, b, c, d, (void *)e)

/* Returns the pool that has the dispatch's two queries. */
static u64 queries_for(struct object *device, struct commands *commands) {
    struct staging **link = &commands->timestamps;
    for (u64 skipped = 2 * commands->dispatches / QUERIES; skipped-- && *link;) link = &(*link)->next;
    if (!*link && !commands->lacks_timestamps && (*link = new_staging(device, 8 * QUERIES + 8))) {
        struct any info = {QUERY_POOL_INFO, NULL, {0, TIMESTAMP, QUERIES}};
        if (OWN(CreateQueryPool, P(&info), 0, P(&(*link)->queries))) (*link)->queries = 0, release(device, *link), *link = NULL;
    }
    commands->lacks_timestamps |= !*link;
    if (*link && 2 * commands->dispatches % QUERIES == 0) NEXT(CmdResetQueryPool, commands->entry.handle, (*link)->queries, 0, QUERIES);
    return *link ? (*link)->queries : 0;
}

/* After its first four words, the answer lists copies: a buffer, and Vulkan's three words for a region. */
static void copy_buffers(struct object *device, u64 handle, struct staging *staging, u64 first, u64 end) {
    for (u64 *copy = answer + 4 + 4 * first; copy < answer + end; copy += 4)
        NEXT(CmdCopyBuffer, handle, copy[0], staging->buffer, 1, P(copy + 1));
}

/* `kind` is 0 for a plain dispatch, 1 for one with a base, 2 for an indirect one, and 3 for that by address. */
static int dispatch(enum function function, const u64 *arguments, u64 kind, u64 x, u64 y, u64 z) {
    u64 handle = arguments[0], is_done = 0;
    DEVICE(handle);
    RECORDING COMMANDS(handle) {
        struct pipeline *pipeline = find(PIPELINES, commands->pipeline);
        u64 queries = device->measures ? queries_for(device, commands) : 0, query = 2 * commands->dispatches % QUERIES;
        int asks = pipeline && is_of_interest(&pipeline->interest, kind < 2 ? x * y * z : 0);
        SAY("dispatch", NULL, 0, handle, commands->pipeline, asks ? pipeline->interest.launches : 0, kind, x, y, z);
        u64 words = asks ? await_answer() : 0, copies_before = answer[3];
        if (words) pipeline->interest.at_launch = answer[0], pipeline->interest.above_size = answer[1];
        struct staging *staging = words > 4 && queries ? new_staging(device, answer[2]) : NULL;
        if (staging) {
            staging->dispatch = commands->dispatches, staging->next = commands->snapshots, commands->snapshots = staging;
            barrier(device, handle, 0), copy_buffers(device, handle, staging, 0, 4 + 4 * copies_before);
        }
        /* With no barrier, dispatches overlap, and each would be charged for its neighbours. */
        if (queries) barrier(device, handle, 0), NEXT(CmdWriteTimestamp, handle, BOTTOM_OF_PIPE, queries, query);
        call(device->functions[function], arguments);
        if (queries) NEXT(CmdWriteTimestamp, handle, BOTTOM_OF_PIPE, queries, query + 1);
        if (staging) barrier(device, handle, 0), copy_buffers(device, handle, staging, copies_before, words), barrier(device, handle, 0);
        commands->dispatches++, is_done = 1;
    }
    return is_done ? SUCCESS : (int)call(device->functions[function], arguments);
}

#define DISPATCH_HOOK(name, ...) HOOK(name, ANY_ARGUMENTS) { return dispatch(name, (u64[11]){SAME_ARGUMENTS}, __VA_ARGS__); }
DISPATCH_HOOK(CmdDispatch, 0, (u32)b, (u32)c, (u32)d)
DISPATCH_HOOK(CmdDispatchBase, (u32)(b | c | d) != 0, (u32)e, (u32)f, (u32)g)
DISPATCH_HOOK(CmdDispatchIndirect, 2, b, c, 0)
DISPATCH_HOOK(CmdDispatchIndirect2, 3, 0, 0, 0)

HOOK(CmdExecuteCommands, u64 handle, u32 count, const u64 *secondaries) {
    DEVICE(handle);
    RECORDING COMMANDS(handle) {
        u64 *all = realloc(commands->secondaries, 8 * (commands->secondary_count + count));
        if (all) memcpy(all + commands->secondary_count, secondaries, 8 * count), commands->secondaries = all, commands->secondary_count += count;
    }
    return NEXT(CmdExecuteCommands, handle, count, P(secondaries));
}

static void submitting(struct object *device, u64 handle) {
    COMMANDS(handle) {
        for (u64 index = 0; index < commands->secondary_count; index++) submitting(device, commands->secondaries[index]);
        if (commands->dispatches) SAY("submit", NULL, 0, handle, commands->is_pending);
        if (!commands->dispatches || !commands->timestamps || commands->is_pending) continue;
        commands->timestamps->mapped[QUERIES] = 0;
        commands->is_pending = 1, commands->next_pending = device->pending, device->pending = commands;
    }
}

#define SUBMIT_HOOK(name, form, field) HOOK(name, u64 queue, u32 count, const struct form *submits, u64 fence) { \
    DEVICE(queue); \
    RECORDING { \
        collect(device); \
        for (const struct form *each = submits; each < submits + count; each++) \
            for (u32 index = 0; index < each->count; index++) submitting(device, each->commands[index] field); \
        flush(); \
    } \
    return NEXT(name, queue, count, P(submits), fence); \
}
SUBMIT_HOOK(QueueSubmit, submit, )
SUBMIT_HOOK(QueueSubmit2, submit_2, .commands)

#define NAME(name) "vk" #name,
#define POINTER(name) hook_##name,
static const char *const NAMES[] = {HOOKED(NAME) CALLED(NAME)}, *const SUFFIXES[] = {"", "KHR", "EXT"};
static void *const HOOKS[] = {HOOKED(POINTER)};

static struct link *take_link(const void *info, u32 type) {
    struct chain *chain = (struct chain *)chained(info, type);
    while (chain->function != LINK_INFO) chain = (struct chain *)chained(chain->next, type);
    struct link *link = chain->link;
    chain->link = link->next;
    return link;
}

static void publish(struct object *object, u64 handle, void *lookup) {
    object->key = *(u64 *)handle, object->handle = handle, object->lookup = lookup;
    LOCKED object->older = newest, newest = object;
}

static int create_instance(const void *info, u64 allocator, u64 *handle) {
    void *lookup = take_link(info, INSTANCE_CHAIN)->instance_lookup;
    struct object *instance = calloc(1, sizeof *instance);
    int status = instance ? (int)CALL((void *)CALL(lookup, 0, P("vkCreateInstance")), P(info), allocator, P(handle)) : OUT_OF_HOST_MEMORY;
    if (status) free(instance);
    else publish(instance, *handle, lookup);
    return status;
}

static void *function_of(const struct object *object, const char *name) {
    char full[64];
    void *function = NULL;
    for (int suffix = 0; suffix < 3 && !function; suffix++)
        function = (void *)CALL(object->lookup, object->handle, P(strcat(strcpy(full, name), SUFFIXES[suffix])));
    return function;
}

static void introduce(struct object *device, struct object *instance, u64 physical, const struct device_info *info) {
    struct { struct any subgroup, control; struct { HEAD; char rest[520]; } driver; struct { HEAD; char rest[824]; } base; } facts = {
        {SUBGROUP_PROPERTIES, &facts.control}, {SIZE_CONTROL_PROPERTIES, &facts.driver}, {DRIVER_PROPERTIES}, {PROPERTIES_2, &facts}};
    void *with_chain = function_of(instance, "vkGetPhysicalDeviceProperties2");
    if (with_chain) CALL(with_chain, physical, P(&facts.base));
    CALL(function_of(instance, "vkGetPhysicalDeviceProperties"), physical, P(facts.base.rest));
    CALL(function_of(instance, "vkGetPhysicalDeviceMemoryProperties"), physical, P(&device->memory));
    const struct any *newer = chained(info->next, FEATURES_1_1);
    u32 is_protected = newer ? ((const u32 *)newer)[13] : chained_word(info->next, PROTECTED_FEATURES, 0);
    LOCKED {
        SAY("device", &facts, sizeof facts, info->features ? *info->features : chained_word(info->next, FEATURES_2, 0),
            chained_word(info->next, ROBUSTNESS_2, 0), is_protected || chained_word(info->next, DEVICE_GROUP, 0) > 1);
        if (await_answer()) device->takes_part = answer[0], device->measures = answer[1];
    }
}

static int create_device(u64 physical, const struct device_info *info, u64 allocator, u64 *handle) {
    struct link link = *take_link(info, DEVICE_CHAIN);
    struct object *instance = object_of(physical), *device = calloc(1, sizeof *device);
    void *create = (void *)CALL(link.instance_lookup, instance->handle, P("vkCreateDevice"));
    int status = device ? (int)CALL(create, physical, P(info), allocator, P(handle)) : OUT_OF_HOST_MEMORY;
    if (status) return free(device), status;
    publish(device, *handle, link.device_lookup);
    for (int index = 0; index < FUNCTIONS; index++) device->functions[index] = function_of(device, NAMES[index]);
    if (!device->functions[SetDebugUtilsObjectName])
        device->functions[SetDebugUtilsObjectName] = function_of(instance, NAMES[SetDebugUtilsObjectName]);
    introduce(device, instance, physical, info);
    return status;
}

/* A function that the driver lacks stays missing. */
EXPORT void *isatool_device_function(u64 handle, const char *name) {
    if (!strcmp(name, "vkGetDeviceProcAddr")) return isatool_device_function;
    struct object *object = handle ? object_of(handle) : NULL;
    void *next = object ? (void *)CALL(object->lookup, handle, P(name)) : NULL;
    for (size_t index = 0; next && index < sizeof HOOKS / sizeof *HOOKS; index++) {
        size_t length = strlen(NAMES[index]);
        for (int suffix = 0; suffix < 3 && !strncmp(name, NAMES[index], length); suffix++)
            if (!strcmp(name + length, SUFFIXES[suffix])) return HOOKS[index];
    }
    return next;
}

EXPORT void *isatool_instance_function(u64 instance, const char *name) {
    if (!strcmp(name, "vkGetInstanceProcAddr")) return isatool_instance_function;
    if (!strcmp(name, "vkCreateInstance")) return create_instance;
    if (!strcmp(name, "vkCreateDevice")) return create_device;
    return isatool_device_function(instance, name);
}
