/* Builds and runs compute shaders on Vulkan 1.3. What it makes lasts until the program ends. */
#include <stddef.h>
#include <vulkan/vulkan.h>

#include "arrays.h"

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define FEATURE(group, type, name) \
    enable_feature(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(VkPhysicalDevice##group, name))
#define COMPUTE VK_SHADER_STAGE_COMPUTE_BIT
#define MOST_SETS 32

typedef struct { uint32_t set, binding; VkDescriptorType type; uint32_t count; } Binding;
typedef struct { uint32_t id; size_t size; const char *value; } Constant;
typedef struct {
    const char *path, *entry;
    uint32_t subgroup_size, stage_flags, push_bytes;
    Binding bindings[MOST];   /* up to the first with a count of 0 */
    Constant constants[MOST]; /* up to the first with a size of 0 */
    uint32_t set_count;       /* build() sets this and the rest */
    VkDescriptorSetLayout set_layouts[MOST_SETS];
    VkPipelineLayout layout;
    VkPipeline pipeline;
} Kernel;
typedef struct {
    Array array;
    VkBuffer staging, buffer;
    size_t offset; /* of a view, in its parent's two buffers */
    char *mapped;
    VkImage image;
    VkImageView view;
    VkBufferImageCopy whole;
} Memory;
typedef struct { Kernel *kernel; uint32_t x, y, z; VkDescriptorSet sets[MOST_SETS]; char pushed[4096]; } Dispatch;

static VkPhysicalDevice physical;
static VkPhysicalDeviceProperties properties;
static VkDevice device;
/* Every feature struct is a header and then flags, so the longest one can stand for any other. */
static VkPhysicalDeviceFeatures2 features[MOST] = {{TYPE(PHYSICAL_DEVICE_FEATURES_2)}};
static const char *extensions[MOST];
static Memory memories[MOST];
static Dispatch dispatches[MOST];
static uint32_t queue_family, feature_count = 1, extension_count, memory_count, dispatch_count;
static const VkImageSubresourceRange color = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

/* An Intel GPU, or else any GPU, or else any device. */
static inline void choose_device(void) {
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice found[MOST];
    uint32_t count = MOST;
    int best = -1;
    CHECK(vkCreateInstance(&info, NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &count, found));
    check(count == 0, "looking for a Vulkan device");
    for (uint32_t index = 0; index < count; index++) {
        VkPhysicalDeviceProperties each;
        vkGetPhysicalDeviceProperties(found[index], &each);
        int rank = each.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 0 : each.vendorID == INTEL ? 2 : 1;
        if (rank > best) best = rank, physical = found[index], properties = each;
    }
    printf("%s\n", properties.deviceName);
}

/* These two switch on only what the device has. */
static inline int enable_feature(VkStructureType type, size_t offset) {
    VkPhysicalDeviceFeatures2 group = {.sType = type}, head = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &group};
    vkGetPhysicalDeviceFeatures2(physical, type == head.sType ? &group : &head);
    if (!*(VkBool32 *)((char *)&group + offset)) return 0;
    uint32_t index = 0;
    while (index < feature_count && features[index].sType != type) index++;
    if (index == feature_count) features[feature_count++].sType = type, features[index - 1].pNext = &features[index];
    *(VkBool32 *)((char *)&features[index] + offset) = VK_TRUE;
    return 1;
}

static inline void enable_extension(const char *name) {
    static VkExtensionProperties found[2048];
    uint32_t count = 2048;
    CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, found));
    while (count--)
        if (!strcmp(found[count].extensionName, name)) extensions[extension_count++] = name;
}

static inline void open_device(void) {
    VkQueueFamilyProperties families[MOST];
    uint32_t count = MOST;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (!(families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT)) queue_family++;
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = queue_family,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .pNext = features, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .enabledExtensionCount = extension_count,
                               .ppEnabledExtensionNames = extensions};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

static inline void create_layout(Kernel *kernel) {
    for (const Binding *each = kernel->bindings; each->count; each++)
        if (each->set >= kernel->set_count) kernel->set_count = each->set + 1;
    for (uint32_t set = 0; set < kernel->set_count; set++) {
        VkDescriptorSetLayoutBinding own[MOST];
        VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .pBindings = own};
        for (const Binding *each = kernel->bindings; each->count; each++)
            if (each->set == set)
                own[info.bindingCount++] =
                    (VkDescriptorSetLayoutBinding){each->binding, each->type, each->count, COMPUTE, NULL};
        CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &kernel->set_layouts[set]));
    }
    VkPushConstantRange range = {COMPUTE, 0, kernel->push_bytes};
    VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = kernel->set_count,
                                       .pSetLayouts = kernel->set_layouts,
                                       .pushConstantRangeCount = range.size > 0, .pPushConstantRanges = &range};
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &kernel->layout));
}

static inline void build(Kernel *kernel) {
    create_layout(kernel);
    VkSpecializationMapEntry entries[MOST];
    char values[MOST][8] = {{0}};
    uint32_t count = 0;
    for (const Constant *each = kernel->constants; each->size; each++, count++) {
        entries[count] = (VkSpecializationMapEntry){each->id, 8 * count, each->size};
        memcpy(values[count], each->value, each->size);
    }
    VkSpecializationInfo constants = {count, entries, 8 * count, values};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo width = {
        TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO), .requiredSubgroupSize = kernel->subgroup_size};
    /* A CPU driver has only one subgroup size. */
    int require = kernel->subgroup_size && properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
    VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = kernel->layout,
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .pNext = require ? &width : NULL, .stage = COMPUTE,
                  .flags = kernel->stage_flags, .pName = kernel->entry,
                  .pSpecializationInfo = count ? &constants : NULL}};
    VkShaderModuleCreateInfo code = {TYPE(SHADER_MODULE_CREATE_INFO)};
    code.pCode = (const uint32_t *)read_file(kernel->path, &code.codeSize);
    CHECK(vkCreateShaderModule(device, &code, NULL, &info.stage.module));
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &kernel->pipeline));
}

static inline VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted, int addressed) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || wanted & ~memory.memoryTypes[type].propertyFlags)
        check(++type == memory.memoryTypeCount, "looking for a memory type");
    VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO), .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .pNext = addressed ? &flags : NULL,
                                 .allocationSize = needs.size, .memoryTypeIndex = type};
    VkDeviceMemory handle;
    CHECK(vkAllocateMemory(device, &info, NULL, &handle));
    return handle;
}

/* In the device's memory, or in the host's if `mapped` is given. */
static inline VkBuffer create_buffer(size_t size, VkBufferUsageFlags usage, char **mapped) {
    usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = size, .usage = usage};
    VkBuffer handle;
    VkMemoryRequirements needs;
    CHECK(vkCreateBuffer(device, &info, NULL, &handle));
    vkGetBufferMemoryRequirements(device, handle, &needs);
    VkMemoryPropertyFlags on_host = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkDeviceMemory memory = allocate(needs, mapped ? on_host : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                     usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    CHECK(vkBindBufferMemory(device, handle, memory, 0));
    if (mapped) CHECK(vkMapMemory(device, memory, 0, size, 0, (void **)mapped));
    return handle;
}

static inline Memory *staged(Array array) {
    Memory *memory = &memories[memory_count++];
    memory->array = array;
    memory->staging = create_buffer(array.size * array.count, 0, &memory->mapped);
    return memory;
}

static inline Memory *buffer(Array array, VkBufferUsageFlags usage) {
    Memory *memory = staged(array);
    memory->buffer = create_buffer(array.size * array.count, usage, NULL);
    return memory;
}

static inline Memory *view(Array array, const Memory *parent, size_t offset) {
    memories[memory_count] = (Memory){.array = array, .staging = parent->staging, .buffer = parent->buffer,
                                      .offset = offset, .mapped = parent->mapped + offset};
    return &memories[memory_count++];
}

static inline uint64_t address(const Memory *memory, size_t offset) {
    VkBufferDeviceAddressInfo info = {TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = memory->buffer};
    return vkGetBufferDeviceAddress(device, &info) + offset;
}

/* A block that holds these bytes. */
static inline Memory *block(size_t size, const char *bytes) {
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    Memory *memory = buffer((Array){.size = 1, .count = size}, usage);
    memcpy(memory->mapped, bytes, size);
    return memory;
}

static inline Memory *image(Array array, uint32_t width, uint32_t height, VkFormat format, VkImageUsageFlags usage) {
    Memory *memory = staged(array);
    memory->whole = (VkBufferImageCopy){.imageSubresource = {color.aspectMask, 0, 0, 1}, .imageExtent = {width, height, 1}};
    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D, .format = format,
                              .extent = {width, height, 1}, .mipLevels = 1, .arrayLayers = 1, .samples = 1,
                              .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkMemoryRequirements needs;
    CHECK(vkCreateImage(device, &info, NULL, &memory->image));
    vkGetImageMemoryRequirements(device, memory->image, &needs);
    CHECK(vkBindImageMemory(device, memory->image, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0), 0));
    VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = memory->image, .format = format,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D, .subresourceRange = color};
    CHECK(vkCreateImageView(device, &view, NULL, &memory->view));
    return memory;
}

static inline VkSampler sampler(VkFilter filter, VkSamplerAddressMode mode, int normalized) {
    VkSamplerCreateInfo info = {TYPE(SAMPLER_CREATE_INFO), .magFilter = filter, .minFilter = filter, .addressModeU = mode,
                                .addressModeV = mode, .addressModeW = mode, .unnormalizedCoordinates = !normalized};
    VkSampler handle;
    CHECK(vkCreateSampler(device, &info, NULL, &handle));
    return handle;
}

/* bind() and the push_ functions give the latest dispatch its arguments. */
static inline void dispatch(Kernel *kernel, uint32_t x, uint32_t y, uint32_t z) {
    Dispatch *latest = &dispatches[dispatch_count++];
    *latest = (Dispatch){.kernel = kernel, .x = x, .y = y, .z = z};
    if (!kernel->set_count) return;
    VkDescriptorPoolSize sizes[MOST];
    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = kernel->set_count, .pPoolSizes = sizes};
    for (const Binding *each = kernel->bindings; each->count; each++)
        sizes[pool.poolSizeCount++] = (VkDescriptorPoolSize){each->type, each->count};
    VkDescriptorSetAllocateInfo sets = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = kernel->set_count,
                                        .pSetLayouts = kernel->set_layouts};
    CHECK(vkCreateDescriptorPool(device, &pool, NULL, &sets.descriptorPool));
    CHECK(vkAllocateDescriptorSets(device, &sets, latest->sets));
}

static inline void bind(uint32_t set, uint32_t binding, uint32_t element, const Memory *memory, VkSampler sampler) {
    const Dispatch *latest = &dispatches[dispatch_count - 1];
    const Binding *declared = latest->kernel->bindings;
    while (declared->set != set || declared->binding != binding) declared++;
    VkDescriptorBufferInfo range = {0};
    if (memory) range = (VkDescriptorBufferInfo){memory->buffer, memory->offset, memory->array.size * memory->array.count};
    VkDescriptorImageInfo view = {sampler, memory ? memory->view : VK_NULL_HANDLE, VK_IMAGE_LAYOUT_GENERAL};
    VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .dstSet = latest->sets[set], .dstBinding = binding,
                                  .dstArrayElement = element, .descriptorCount = 1, .descriptorType = declared->type,
                                  .pImageInfo = &view, .pBufferInfo = &range};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static inline void push_bytes(uint32_t offset, size_t size, const void *value) {
    memcpy(dispatches[dispatch_count - 1].pushed + offset, value, size);
}

static inline void push_address(uint32_t offset, uint64_t value) { push_bytes(offset, 8, &value); }

/* Waits for all before it. An image that is named loses its contents and takes the general layout. */
static inline void barrier(VkCommandBuffer commands, VkImage image) {
    VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), .srcAccessMask = any, .dstAccessMask = any};
    VkImageMemoryBarrier layout = {TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = any, .image = image,
                                   .newLayout = VK_IMAGE_LAYOUT_GENERAL, .subresourceRange = color};
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL, image ? 1 : 0, &layout);
}

static inline void transfer(VkCommandBuffer commands, const Memory *memory, int to_host) {
    VkBufferCopy all = {memory->offset, memory->offset, memory->array.size * memory->array.count};
    if (memory->buffer) {
        vkCmdCopyBuffer(commands, to_host ? memory->buffer : memory->staging, to_host ? memory->staging : memory->buffer, 1, &all);
    } else if (to_host) {
        vkCmdCopyImageToBuffer(commands, memory->image, VK_IMAGE_LAYOUT_GENERAL, memory->staging, 1, &memory->whole);
    } else {
        barrier(commands, memory->image);
        vkCmdCopyBufferToImage(commands, memory->staging, memory->image, VK_IMAGE_LAYOUT_GENERAL, 1, &memory->whole);
    }
    barrier(commands, VK_NULL_HANDLE);
}

static inline VkCommandBuffer record(VkQueryPool clock) {
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = queue_family};
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkCreateCommandPool(device, &pool, NULL, &info.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdResetQueryPool(commands, clock, 0, 2);
    for (uint32_t index = 0; index < memory_count; index++) transfer(commands, &memories[index], 0);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 0);
    for (const Dispatch *each = dispatches; each < dispatches + dispatch_count; each++) {
        const Kernel *kernel = each->kernel;
        VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE;
        vkCmdBindPipeline(commands, point, kernel->pipeline);
        if (kernel->set_count) vkCmdBindDescriptorSets(commands, point, kernel->layout, 0, kernel->set_count, each->sets, 0, NULL);
        if (kernel->push_bytes) vkCmdPushConstants(commands, kernel->layout, COMPUTE, 0, kernel->push_bytes, each->pushed);
        vkCmdDispatch(commands, each->x, each->y, each->z);
        barrier(commands, VK_NULL_HANDLE);
    }
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 1);
    for (uint32_t index = 0; index < memory_count; index++)
        if (memories[index].array.output) transfer(commands, &memories[index], 1);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static inline void run(void) {
    VkQueryPoolCreateInfo info = {TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    VkQueryPool clock;
    VkQueue queue;
    CHECK(vkCreateQueryPool(device, &info, NULL, &clock));
    vkGetDeviceQueue(device, queue_family, 0, &queue);
    VkCommandBuffer commands = record(clock);
    VkSubmitInfo submission = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    for (int round = 1; round <= RUNS; round++) {
        uint64_t ticks[2];
        for (uint32_t index = 0; index < memory_count; index++)
            if (memories[index].array.fill) fill(&memories[index].array, memories[index].mapped);
        CHECK(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
        CHECK(vkQueueWaitIdle(queue));
        CHECK(vkGetQueryPoolResults(device, clock, 0, 2, sizeof ticks, ticks, 8, VK_QUERY_RESULT_64_BIT));
        printf("run %d: %.1f us on the device\n", round, (ticks[1] - ticks[0]) * properties.limits.timestampPeriod / 1e3);
    }
    for (uint32_t index = 0; index < memory_count; index++)
        if (memories[index].array.output) show(&memories[index].array, memories[index].mapped);
}
