/* A Vulkan layer that lets one thread at a time create compute pipelines. Mesa prints a dump word by word, so
 * threads that compile at once would mix their lines.
 *
 * The structs and numbers are those of the loader's layer interface, cut down to what is used. */

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void *(*Lookup)(void *handle, const char *name);
typedef int (*CreatePipelines)(void *, uint64_t, uint32_t, const void *, const void *, void *);

enum { LAYER_LINK_INFO = 0, OUT_OF_HOST_MEMORY = -1, INSTANCE_CHAIN = 47, DEVICE_CHAIN = 48 };

struct link { struct link *next; Lookup instance_lookup, device_lookup; };
struct chain { int type; struct chain *next; int function; struct link *link; };
/* An instance or a device, with the next layer's way to find its functions. */
struct object { struct object *older; void *key, *handle; Lookup lookup; };

static struct object *_Atomic newest;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A handle starts with the loader's dispatch table, which a physical device shares with its instance. */
static struct object *object_of(void *handle) {
    struct object *object = newest;
    while (object && object->key != *(void **)handle) object = object->older;
    return object;
}

static int remember(void *handle, Lookup lookup) {
    struct object *object = malloc(sizeof *object);
    if (!object) return OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&lock);
    *object = (struct object){newest, *(void **)handle, handle, lookup};
    newest = object;
    pthread_mutex_unlock(&lock);
    return 0;
}

static void *next_function(void *handle, const char *name) {
    struct object *object = handle ? object_of(handle) : NULL;
    return object ? object->lookup(handle, name) : NULL;
}

static struct link *take_link(struct chain *chain, int type) {
    while (chain->type != type || chain->function != LAYER_LINK_INFO) chain = chain->next;
    struct link *link = chain->link;
    chain->link = link->next;
    return link;
}

static int create_instance(void *info, void *allocator, void **instance) {
    Lookup lookup = take_link(info, INSTANCE_CHAIN)->instance_lookup;
    int (*create)(void *, void *, void **) = lookup(NULL, "vkCreateInstance");
    int status = create(info, allocator, instance);
    return status ? status : remember(*instance, lookup);
}

static int create_device(void *physical, void *info, void *allocator, void **device) {
    struct link link = *take_link(info, DEVICE_CHAIN);
    int (*create)(void *, void *, void *, void **) = link.instance_lookup(object_of(physical)->handle, "vkCreateDevice");
    int status = create(physical, info, allocator, device);
    return status ? status : remember(*device, link.device_lookup);
}

static int create_pipelines(void *device, uint64_t cache, uint32_t count, void *infos, void *allocator, void *made) {
    CreatePipelines create = next_function(device, "vkCreateComputePipelines");
    pthread_mutex_lock(&lock);
    int status = create(device, cache, count, infos, allocator, made);
    pthread_mutex_unlock(&lock);
    return status;
}

void *isatool_device_function(void *device, const char *name) {
    if (!strcmp(name, "vkGetDeviceProcAddr")) return isatool_device_function;
    if (!strcmp(name, "vkCreateComputePipelines")) return create_pipelines;
    return next_function(device, name);
}

void *isatool_instance_function(void *instance, const char *name) {
    if (!strcmp(name, "vkGetInstanceProcAddr")) return isatool_instance_function;
    if (!strcmp(name, "vkCreateInstance")) return create_instance;
    if (!strcmp(name, "vkCreateDevice")) return create_device;
    return isatool_device_function(instance, name);
}
