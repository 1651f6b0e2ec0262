/* A stand-in Intel GPU, preloaded into a process: enough of the i915 kernel interface for the real
 * drivers to make a device and compile. It takes work, runs none of it, and hides the real GPUs.
 *
 * The structs and numbers are the kernel's and libdrm's stable interfaces, cut down to what is used. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct text { size_t length; char *characters; };
struct version { int major, minor, patch; struct text name, date, description; };
struct capability { uint64_t id, value; };
struct parameter { int32_t id; int *value; };
struct context_parameter { uint32_t context, size; uint64_t id, value; };
struct aperture { uint64_t size, available; };
struct new_buffer { uint64_t size; uint32_t handle; };
struct user_buffer { uint64_t address, size; uint32_t flags, handle; };
struct buffer_offset { uint32_t handle, padding; uint64_t offset; };
struct buffer_mapping { uint32_t handle, padding; uint64_t offset, size, address; };
struct new_vm { uint64_t extensions; uint32_t flags, id; };
struct query_item { uint64_t id; int32_t length; uint32_t flags; void *data; };
struct query { uint32_t count, flags; struct query_item *items; };
struct topology {
    uint16_t flags, slices, subslices, eus, subslice_offset, subslice_stride, eu_offset, eu_stride;
    uint8_t masks[];
};
struct engine { uint16_t class, instance; uint32_t reserved[13]; };
struct engines { uint32_t count, reserved[3]; struct engine engines[]; };
struct region { uint16_t class, instance; uint32_t padding; uint64_t size, free, visible, visible_free, reserved[6]; };
struct regions { uint32_t count, reserved[3]; struct region regions[]; };
struct pci_address { uint16_t domain; uint8_t bus, device, function; };
struct pci_ids { uint16_t vendor, device, subvendor, subdevice; uint8_t revision; };
struct drm_device { const char **nodes; int available_nodes, bus; struct pci_address *address; struct pci_ids *ids; };

enum request {
    VERSION = 0x00, GEM_CLOSE = 0x09, GET_CAP = 0x0c, GETPARAM = 0x46, GEM_CREATE = 0x5b, GEM_MMAP = 0x5e,
    GEM_GET_APERTURE = 0x63, GEM_MMAP_OFFSET = 0x64, GEM_EXECBUFFER2 = 0x69, GEM_CONTEXT_CREATE = 0x6d,
    GEM_USERPTR = 0x73, GEM_CONTEXT_GETPARAM = 0x74, QUERY = 0x79, GEM_VM_CREATE = 0x7a, GEM_CREATE_EXT = 0x7c,
    SYNCOBJ_CREATE = 0xbf,
};
enum parameter_id {
    CHIPSET_ID = 4, REVISION = 32, SUBSLICE_TOTAL = 33, EU_TOTAL = 34, MMAP_GTT_VERSION = 40,
    CS_TIMESTAMP_FREQUENCY = 51,
};
enum query_id { TOPOLOGY_INFO = 1, ENGINE_INFO = 2, MEMORY_REGIONS = 4, HWCONFIG_BLOB = 5, GEOMETRY_SUBSLICES = 6 };
enum hwconfig_key { MAX_SLICES = 1, MAX_SUBSLICES = 2, EUS_PER_SUBSLICE = 3, THREADS_PER_EU = 15 };
enum { CONTEXT_GTT_SIZE = 3, NODE_RENDER = 2, ENGINE_COMPUTE = 4 };

#define NODE "/dev/dri/renderD128"
#define MEMORY_BYTES (8ull << 30)
/* Each buffer has a slot of this size in one sparse file, so its handle is all the state it needs. */
#define SLOT_BYTES MEMORY_BYTES

static struct { unsigned pci_id, revision, slices, subslices, eus, threads, is_discrete, has_hwconfig; } gpu;
static int memory = -1;
static struct stat memory_identity;
static uint32_t last_handle;

/* The process may set this, to be shown each new buffer and each submission. */
void (*isatool_observer)(int memory, unsigned request, void *argument);

static void make_device(void) {
    const char *description = getenv("ISATOOL_STAND_IN");
    sscanf(description ? description : "", "%x %u %u %u %u %u %u %u", &gpu.pci_id, &gpu.revision, &gpu.slices,
           &gpu.subslices, &gpu.eus, &gpu.threads, &gpu.is_discrete, &gpu.has_hwconfig);
    memory = syscall(SYS_memfd_create, "isatool-stand-in", MFD_CLOEXEC);
    if (ftruncate(memory, 1ull << 62) || fstat(memory, &memory_identity))
        perror("isatool's stand-in device");
}

static void need_device(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_device);
}

static int is_device(int fd) {
    struct stat file;
    return memory >= 0 && !fstat(fd, &file) && file.st_ino == memory_identity.st_ino &&
           file.st_dev == memory_identity.st_dev;
}

static uint32_t new_handle(void) { return __atomic_add_fetch(&last_handle, 1, __ATOMIC_RELAXED); }

static void set_bits(uint8_t *mask, unsigned count) {
    for (unsigned bit = 0; bit < count; bit++)
        mask[bit / 8] |= 1 << bit % 8;
}

/* As the kernel does from Gfx12 on, one slice holds all the subslices. */
static int describe_topology(struct topology *topology) {
    unsigned subslice_stride = (gpu.subslices + 7) / 8, eu_stride = (gpu.eus + 7) / 8;
    *topology = (struct topology){0, 1, gpu.subslices, gpu.eus, 1, subslice_stride, 1 + subslice_stride, eu_stride};
    set_bits(topology->masks, 1);
    set_bits(topology->masks + topology->subslice_offset, gpu.subslices);
    for (unsigned subslice = 0; subslice < gpu.subslices; subslice++)
        set_bits(topology->masks + topology->eu_offset + subslice * eu_stride, gpu.eus);
    return sizeof *topology + topology->eu_offset + gpu.subslices * eu_stride;
}

static int describe_engines(struct engines *engines) {
    engines->count = gpu.has_hwconfig ? 2 : 1;
    engines->engines[1].class = ENGINE_COMPUTE;
    return sizeof *engines + engines->count * sizeof(struct engine);
}

static int describe_regions(struct regions *regions) {
    regions->count = gpu.is_discrete ? 2 : 1;
    for (unsigned class = 0; class < regions->count; class++)
        regions->regions[class] = (struct region){class, 0, 0, MEMORY_BYTES, MEMORY_BYTES, MEMORY_BYTES, MEMORY_BYTES};
    return sizeof *regions + regions->count * sizeof(struct region);
}

/* The firmware's table of key, length and value. From Gfx12.5 on, it sets the threads of a workgroup. */
static int describe_hwconfig(void *reply) {
    uint32_t table[] = {MAX_SLICES,       1, gpu.slices, MAX_SUBSLICES,  1, gpu.subslices,
                        EUS_PER_SUBSLICE, 1, gpu.eus,    THREADS_PER_EU, 1, gpu.threads};
    memcpy(reply, table, sizeof table);
    return gpu.has_hwconfig ? (int)sizeof table : -ENODEV;
}

static void answer_query(struct query_item *item) {
    uint64_t reply[128] = {0};
    int length = -EINVAL;
    switch (item->id) {
    case TOPOLOGY_INFO:
    case GEOMETRY_SUBSLICES: length = describe_topology((void *)reply); break;
    case ENGINE_INFO: length = describe_engines((void *)reply); break;
    case MEMORY_REGIONS: length = describe_regions((void *)reply); break;
    case HWCONFIG_BLOB: length = describe_hwconfig(reply); break;
    }
    if (length > 0 && item->length >= length)
        memcpy(item->data, reply, length);
    item->length = length;
}

static int parameter_value(int id) {
    switch (id) {
    case CHIPSET_ID: return gpu.pci_id;
    case REVISION: return gpu.revision;
    case SUBSLICE_TOTAL: return gpu.subslices;
    case EU_TOTAL: return gpu.subslices * gpu.eus;
    case MMAP_GTT_VERSION: return 4;
    case CS_TIMESTAMP_FREQUENCY: return 19200000;
    default: return 1; /* The others ask whether the kernel has some feature. */
    }
}

static void give_text(struct text *text, const char *characters) {
    size_t length = strlen(characters);
    if (text->length >= length)
        memcpy(text->characters, characters, length);
    text->length = length;
}

static int answer(unsigned request, void *argument) {
    switch (request) {
    case VERSION: {
        struct version *version = argument;
        /* Debian 12's libdrm crashes on a text that is empty. */
        give_text(&version->name, "i915");
        give_text(&version->date, "0");
        give_text(&version->description, "Stand-in");
        break;
    }
    case GET_CAP: ((struct capability *)argument)->value = 1; break;
    case GETPARAM: {
        struct parameter *parameter = argument;
        *parameter->value = parameter_value(parameter->id);
        break;
    }
    case GEM_CONTEXT_GETPARAM: {
        struct context_parameter *parameter = argument;
        parameter->value = parameter->id == CONTEXT_GTT_SIZE ? 1ull << 48 : 0;
        break;
    }
    case QUERY: {
        struct query *query = argument;
        for (unsigned index = 0; index < query->count; index++)
            answer_query(&query->items[index]);
        break;
    }
    case GEM_GET_APERTURE: *(struct aperture *)argument = (struct aperture){4ull << 30, 4ull << 30}; break;
    case GEM_CREATE:
    case GEM_CREATE_EXT: ((struct new_buffer *)argument)->handle = new_handle(); break;
    case GEM_USERPTR: ((struct user_buffer *)argument)->handle = new_handle(); break;
    case GEM_VM_CREATE: ((struct new_vm *)argument)->id = new_handle(); break;
    case GEM_CONTEXT_CREATE:
    case SYNCOBJ_CREATE: *(uint32_t *)argument = new_handle(); break;
    case GEM_MMAP_OFFSET: {
        struct buffer_offset *buffer = argument;
        buffer->offset = buffer->handle * SLOT_BYTES;
        break;
    }
    case GEM_MMAP: {
        struct buffer_mapping *mapping = argument;
        off_t offset = mapping->handle * SLOT_BYTES + mapping->offset;
        mapping->address = (uintptr_t)mmap(NULL, mapping->size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, offset);
        break;
    }
    case GEM_CLOSE:
        fallocate(memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, *(uint32_t *)argument * SLOT_BYTES, SLOT_BYTES);
        break;
    }
    int makes_buffer = request == GEM_CREATE || request == GEM_CREATE_EXT || request == GEM_USERPTR;
    if (isatool_observer && (makes_buffer || request == GEM_EXECBUFFER2))
        isatool_observer(memory, request, argument);
    return 0;
}

/* What follows takes the place of functions of the C library and of libdrm. */

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) == 'd' && is_device(fd))
        return answer(_IOC_NR(request), argument);
    return syscall(SYS_ioctl, fd, request, argument);
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (strncmp(path, "/dev/dri/", strlen("/dev/dri/")))
        return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (strcmp(path, NODE))
        return errno = ENOENT, -1;
    need_device();
    return fcntl(memory, F_DUPFD_CLOEXEC, 0);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int __open_2(const char *path, int flags) { return open(path, flags, 0); }
int __open64_2(const char *path, int flags) { return open(path, flags, 0); }

/* A Mesa that is built with assertions, as developers' are, checks the node's minor number. */
int stat(const char *path, struct stat *status) {
    if (strcmp(path, NODE))
        return syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
    *status = (struct stat){.st_mode = S_IFCHR | 0666, .st_rdev = makedev(226, 128)};
    return 0;
}

int stat64(const char *path, struct stat64 *status) { return stat(path, (struct stat *)status); }
int __xstat64(int version, const char *path, struct stat64 *status) { return stat64(path, status); }

int drmGetDevice2(int fd, uint32_t flags, struct drm_device **found) {
    static const char *nodes[] = {"/dev/dri/card0", NULL, NODE};
    static struct pci_address address = {0, 0, 2, 0};
    static struct pci_ids ids;
    static struct drm_device device = {nodes, 1 << NODE_RENDER, 0, &address, &ids};
    need_device();
    ids = (struct pci_ids){0x8086, gpu.pci_id, 0x8086, 0, gpu.revision};
    *found = &device;
    return 0;
}

int drmGetDevices2(uint32_t flags, struct drm_device *devices[], int room) {
    if (devices && room)
        drmGetDevice2(-1, flags, devices);
    return 1;
}

void drmFreeDevice(struct drm_device **device) {}
void drmFreeDevices(struct drm_device *devices[], int count) {}
