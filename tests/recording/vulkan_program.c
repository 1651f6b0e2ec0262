/* A Vulkan program that launches a shader in each way that its arguments name, and prints a sum of the result.
 * The working directory has scale.spv, pointer.spv and table.spv. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define N 1024
#define BYTES (4 * N)
#define S(name) .sType = VK_STRUCTURE_TYPE_##name
#define OK(call) do { if (call) fprintf(stderr, "%s failed\n", #call), exit(9); } while (0)
#define EXTENSION(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static void open_device(void) {
    const char *debug = "VK_EXT_debug_utils", *push = "VK_KHR_push_descriptor";
    VkApplicationInfo application = {S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    OK(vkCreateInstance(&(VkInstanceCreateInfo){S(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                                .enabledExtensionCount = 1, .ppEnabledExtensionNames = &debug}, NULL, &instance));
    vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical);
    VkPhysicalDeviceVulkan13Features newest = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .synchronization2 = 1, .maintenance4 = 1};
    VkPhysicalDeviceVulkan12Features features = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &newest, .bufferDeviceAddress = 1, .timelineSemaphore = 1};
    VkDeviceQueueCreateInfo queues = {S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    OK(vkCreateDevice(physical, &(VkDeviceCreateInfo){S(DEVICE_CREATE_INFO), &features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues,
                                                      .enabledExtensionCount = 1, .ppEnabledExtensionNames = &push}, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static VkBuffer buffer_in(VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size) {
    VkBuffer buffer;
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    OK(vkCreateBuffer(device, &(VkBufferCreateInfo){S(BUFFER_CREATE_INFO), .size = size, .usage = usage}, NULL, &buffer));
    OK(vkBindBufferMemory(device, buffer, memory, offset));
    return buffer;
}

static VkPipeline pipeline_of(const char *file, const char *name, VkPipelineLayout layout) {
    static __thread uint32_t code[1 << 14];
    FILE *stream = fopen(file, "rb");
    VkShaderModule module;
    VkPipeline pipeline;
    size_t size = fread(code, 1, sizeof code, stream);
    fclose(stream);
    OK(vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){S(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code}, NULL, &module));
    VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){7, 0, 4}, 4, &(float){0.1f}};
    VkPipelineShaderStageCreateInfo stage = {S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module,
                                             .pName = "main", .pSpecializationInfo = &constants};
    OK(vkCreateComputePipelines(device, 0, 1, &(VkComputePipelineCreateInfo){S(COMPUTE_PIPELINE_CREATE_INFO), .stage = stage, .layout = layout}, NULL, &pipeline));
    vkDestroyShaderModule(device, module, NULL);
    VkDebugUtilsObjectNameInfoEXT named = {S(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name};
    ((PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(instance, "vkSetDebugUtilsObjectNameEXT"))(device, &named);
    return pipeline;
}

static void *launch(void *argument) {
    const char *way = argument;
#define IS(name) (!strcmp(way, name))
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(physical, &types);
    VkMemoryAllocateFlagsInfo flags = {S(MEMORY_ALLOCATE_FLAGS_INFO), .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {S(MEMORY_ALLOCATE_INFO), &flags, 4 * BYTES};
    while ((types.memoryTypes[allocation.memoryTypeIndex].propertyFlags & 6) != 6) allocation.memoryTypeIndex++;
    VkDeviceMemory memory;
    float *values;
    OK(vkAllocateMemory(device, &allocation, NULL, &memory));
    OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&values));
    for (int index = 0; index < 4 * N; index++) values[index] = index % 97;
    VkBuffer all = buffer_in(memory, 0, 4 * BYTES), second = buffer_in(memory, BYTES, BYTES);
    VkDeviceAddress address = vkGetBufferDeviceAddress(device, &(VkBufferDeviceAddressInfo){S(BUFFER_DEVICE_ADDRESS_INFO), .buffer = all});
    memcpy(values + 3 * N, (uint32_t[]){N / 64, 1, 1}, 12);
    if (IS("table")) memcpy(values, &(VkDeviceAddress){address + 2 * BYTES}, 8);

    VkDescriptorBufferInfo infos[2] = {{all, 0, BYTES}, {second, 0, VK_WHOLE_SIZE}};
    if (IS("in_place")) infos[0] = (VkDescriptorBufferInfo){all, BYTES, BYTES};
    if (IS("overlap")) infos[0].range = 3 * BYTES;
    VkDescriptorType type = IS("dynamic") ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    int pushes = IS("push") || IS("push_template");
    VkDescriptorSetLayoutBinding bindings[2] = {{1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}, {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    VkDescriptorSetLayout layouts[2];
    VkPipelineLayout layout;
    OK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL, pushes, 2, bindings}, NULL, layouts));
    layouts[1] = layouts[0];
    OK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){S(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, 1, layouts, 1,
                                                                    &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 16}}, NULL, &layout));
    VkPipeline pipeline = pipeline_of(IS("pointer") ? "pointer.spv" : IS("table") ? "table.spv" : "scale.spv", way, layout);

    VkDescriptorPool sets_pool;
    VkDescriptorSet sets[2] = {0};
    VkDescriptorUpdateTemplate template;
    OK(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){S(DESCRIPTOR_POOL_CREATE_INFO), NULL, 0, 2, 1, &(VkDescriptorPoolSize){type, 4}}, NULL, &sets_pool));
    if (!pushes) OK(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){S(DESCRIPTOR_SET_ALLOCATE_INFO), NULL, sets_pool, 2, layouts}, sets));
    VkDescriptorUpdateTemplateEntry entries[2] = {{1, 0, 1, type, sizeof *infos}, {0, 0, 1, type, 0}};
    OK(vkCreateDescriptorUpdateTemplate(device, &(VkDescriptorUpdateTemplateCreateInfo){S(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO), NULL, 0, 2, entries, pushes,
                                                                                        layouts[0], VK_PIPELINE_BIND_POINT_COMPUTE, layout}, NULL, &template));
    /* One write of two descriptors runs on into the second binding. */
    VkWriteDescriptorSet write = {S(WRITE_DESCRIPTOR_SET), NULL, sets[IS("copy")], 0, 0, 2, type, NULL, infos};
    VkCopyDescriptorSet copies[2] = {{S(COPY_DESCRIPTOR_SET), NULL, sets[1], 0, 0, sets[0], 0, 0, 1}, {S(COPY_DESCRIPTOR_SET), NULL, sets[1], 1, 0, sets[0], 1, 0, 1}};
    if (IS("dynamic")) infos[1] = infos[0];
    if (IS("template")) vkUpdateDescriptorSetWithTemplate(device, sets[0], template, infos);
    else if (!pushes) vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    if (IS("copy")) vkUpdateDescriptorSets(device, 0, NULL, 2, copies);

    VkCommandPool pool;
    VkCommandBuffer primary, commands;
    OK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){S(COMMAND_POOL_CREATE_INFO)}, NULL, &pool));
    OK(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){S(COMMAND_BUFFER_ALLOCATE_INFO), NULL, pool, 0, 1}, &primary));
    commands = primary;
    if (IS("secondary")) OK(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){S(COMMAND_BUFFER_ALLOCATE_INFO), NULL, pool, 1, 1}, &commands));
    VkCommandBufferBeginInfo begin = {S(COMMAND_BUFFER_BEGIN_INFO), .pInheritanceInfo = &(VkCommandBufferInheritanceInfo){S(COMMAND_BUFFER_INHERITANCE_INFO)}};
    OK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    VkWriteDescriptorSet both[2] = {write, write};
    both[0].descriptorCount = both[1].descriptorCount = both[1].dstBinding = 1, both[1].pBufferInfo++;
    if (IS("push")) EXTENSION(vkCmdPushDescriptorSetKHR)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 2, both);
    else if (pushes) EXTENSION(vkCmdPushDescriptorSetWithTemplateKHR)(commands, template, layout, 0, infos);
    else vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, sets, 2 * IS("dynamic"), (uint32_t[]){0, BYTES});
    struct { VkDeviceAddress pointer; float scale; } pushed = {IS("pointer") ? address + BYTES : 0, 3};
    for (int count = IS("many") ? 1200 : 1, index = 0; index < count; index++) {
        VkMemoryBarrier barrier = {S(MEMORY_BARRIER), NULL, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
        pushed.scale++;
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 12, &pushed);
        if (IS("indirect")) vkCmdDispatchIndirect(commands, all, 3 * BYTES);
        else vkCmdDispatch(commands, IS("many") && index != 700 ? 2 : N / 64, 1, 1);
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
    }
    OK(vkEndCommandBuffer(commands));
    if (IS("secondary")) {
        OK(vkBeginCommandBuffer(primary, &begin));
        vkCmdExecuteCommands(primary, 1, &commands);
        OK(vkEndCommandBuffer(primary));
    }

    VkFence fence;
    VkSemaphore gate;
    OK(vkCreateFence(device, &(VkFenceCreateInfo){S(FENCE_CREATE_INFO)}, NULL, &fence));
    OK(vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){S(SEMAPHORE_CREATE_INFO), &(VkSemaphoreTypeCreateInfo){S(SEMAPHORE_TYPE_CREATE_INFO), NULL, 1}}, NULL, &gate));
    for (int round = 0; round < (IS("again") ? 5 : 1); round++) {
        VkSemaphoreSubmitInfo wait = {S(SEMAPHORE_SUBMIT_INFO), NULL, gate, 1, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
        VkSubmitInfo2 gated = {S(SUBMIT_INFO_2), NULL, 0, 1, &wait, 1, &(VkCommandBufferSubmitInfo){S(COMMAND_BUFFER_SUBMIT_INFO), NULL, primary}};
        pthread_mutex_lock(&queue_lock);
        OK(IS("gated") ? vkQueueSubmit2(queue, 1, &gated, fence)
                       : vkQueueSubmit(queue, 1, &(VkSubmitInfo){S(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &primary}, fence));
        pthread_mutex_unlock(&queue_lock);
        /* The device waits for the program here, and gets an input that was written after the submission. */
        if (IS("gated")) values[5] = 1000, vkSignalSemaphore(device, &(VkSemaphoreSignalInfo){S(SEMAPHORE_SIGNAL_INFO), NULL, gate, 1});
        OK(vkWaitForFences(device, 1, &fence, 1, UINT64_MAX));
        OK(vkResetFences(device, 1, &fence));
    }
    double sum = 0;
    for (int index = N; index < 3 * N; index++) sum += values[index];
    printf("%s %.3f\n", way, sum), fflush(stdout);
    vkDestroyCommandPool(device, pool, NULL);
    return NULL;
}

/* An argument may also be: threads, to run the rest at once; child, to run the rest in one; crash; sleep; or a status. */
int main(int count, char **ways) {
    pthread_t threads[32];
    int started = 0, threaded = 0, status = 0;
    for (char **way = ways + 1; *way; way++) {
        if (!strcmp(*way, "child")) {
            if (!fork()) execv(ways[0], way);
            return wait(&status), WEXITSTATUS(status);
        }
        if (!strcmp(*way, "fork")) {
            if (fork()) return wait(&status), WEXITSTATUS(status);
            continue;
        }
        if (!strcmp(*way, "crash")) raise(SIGSEGV);
        if (!strcmp(*way, "sleep")) pause();
        if ((status = atoi(*way))) break;
        if (!device) open_device();
        if (!strcmp(*way, "threads")) threaded = 1;
        else if (threaded) pthread_create(&threads[started++], NULL, launch, *way);
        else launch(*way);
    }
    while (started) pthread_join(threads[--started], NULL);
    return status;
}
