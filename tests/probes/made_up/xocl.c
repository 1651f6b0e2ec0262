/* Preloaded under the real XRT, in place of its kernel driver. It copies what and where xocl does.
 *
 * MADE_UP_PEER_GBS is the rate between cards. With MADE_UP_NO_PEER_DMA that copy is refused, and XRT falls back
 * on the CPU. MADE_UP_HANG makes it never end.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xocl_ioctl.h>
#include <xrt/xrt_mem.h>

#include "machine.h"

/* From drm.h, which few machines have. */
enum { VERSION = 0x00, GEM_CLOSE = 0x09, HANDLE_TO_FD = 0x2d, FD_TO_HANDLE = 0x2e, COMMAND_BASE = 0x40 };
struct prime { uint32_t handle, flags; int32_t fd; };

enum { MOST = 256, USED_BANK = 1 };
static struct buffer {
    size_t size;
    uint32_t flags;
    int card, imported;
    int file;     /* behind `mapped`, unless that is the user's memory */
    char *mapped; /* what mmap gives, and what another card writes to */
    char *on_card;
} buffers[MOST];

static int is_card(int fd) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/dev/dri/renderD");
}

static int add(struct buffer buffer, uint32_t *handle) {
    for (*handle = 1; *handle < MOST; ++*handle)
        if (!buffers[*handle].size) return buffers[*handle] = buffer, 0;
    return ENOMEM;
}

static int create(int card, size_t size, uint32_t flags, char *users, uint32_t *handle) {
    if (!(flags & XCL_BO_FLAGS_EXECBUF) && (flags & 0xffff) != USED_BANK) return EINVAL;
    struct buffer buffer = {size, flags, card, .file = -1, .mapped = users};
    if (!users) {
        buffer.file = memfd_create("buffer", 0);
        if (ftruncate(buffer.file, size)) return errno;
        buffer.mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, buffer.file, 0);
    }
    buffer.on_card = flags & XCL_BO_FLAGS_P2P ? buffer.mapped : malloc(size);
    /* Touched now, or the card's memory would pass for the process's growth. */
    memset(buffer.on_card, 0xee, size);
    return add(buffer, handle);
}

static int move(char *to, const char *from, size_t size, double gbytes_per_second) {
    work_begins();
    memmove(to, from, size);
    work_ends(size / gbytes_per_second * 1e-9, 0);
    return 0;
}

static int copy(int card, struct drm_xocl_copy_bo *order) {
    struct buffer *to = &buffers[order->dst_handle], *from = &buffers[order->src_handle];
    if (to->card != card || from->card != card || from->imported) return EINVAL;
    if (!to->imported) return move(to->on_card, from->on_card, order->size, 4);
    if (!(to->flags & XCL_BO_FLAGS_P2P)) return move(to->mapped, from->on_card, order->size, 1);
    if (setting("HANG", 0)) hang();
    if (setting("NO_PEER_DMA", 0)) return EIO;
    return move(to->mapped, from->on_card, order->size, setting("PEER_GBS", 0.95));
}

static int serve(int card, unsigned number, void *argument) {
    struct buffer *buffer = &buffers[*(uint32_t *)argument % MOST];
    struct prime *prime = argument;
    switch (number) {
    case VERSION:
    case COMMAND_BASE + DRM_XOCL_CTX:
        return 0;
    case GEM_CLOSE:
        if (!buffer->imported && buffer->on_card != buffer->mapped) free(buffer->on_card);
        if (!buffer->imported && buffer->file >= 0) munmap(buffer->mapped, buffer->size), close(buffer->file);
        return buffer->size = 0;
    case HANDLE_TO_FD:
        prime->fd = memfd_create("export", 0);
        return write(prime->fd, buffer, sizeof *buffer) > 0 ? 0 : errno;
    case FD_TO_HANDLE: {
        struct buffer exported;
        if (pread(prime->fd, &exported, sizeof exported, 0) <= 0) return EINVAL;
        exported.card = card, exported.imported = 1;
        return add(exported, &prime->handle);
    }
    case COMMAND_BASE + DRM_XOCL_CREATE_BO: {
        struct drm_xocl_create_bo *order = argument;
        return create(card, order->size, order->flags, NULL, &order->handle);
    }
    case COMMAND_BASE + DRM_XOCL_USERPTR_BO: {
        struct drm_xocl_userptr_bo *order = argument;
        return create(card, order->size, order->flags, (char *)order->addr, &order->handle);
    }
    case COMMAND_BASE + DRM_XOCL_INFO_BO: {
        struct drm_xocl_info_bo *info = argument;
        return info->size = buffer->size, info->flags = buffer->flags, info->paddr = 0;
    }
    case COMMAND_BASE + DRM_XOCL_MAP_BO:
        ((struct drm_xocl_map_bo *)argument)->offset = (buffer - buffers) << 12;
        return buffer->file < 0 ? EINVAL : 0;
    case COMMAND_BASE + DRM_XOCL_SYNC_BO: {
        struct drm_xocl_sync_bo *order = argument;
        if (buffer->flags & XCL_BO_FLAGS_P2P) return 0;
        if (order->dir == DRM_XOCL_SYNC_BO_TO_DEVICE) return move(buffer->on_card, buffer->mapped, order->size, 1);
        return move(buffer->mapped, buffer->on_card, order->size, 1);
    }
    case COMMAND_BASE + DRM_XOCL_COPY_BO:
    case COMMAND_BASE + DRM_XOCL_COPY_BO + 5: /* its number in XRT 2.25 */
        return copy(card, argument);
    }
    return ENOTTY;
}

int ioctl(int fd, unsigned long request, ...) __attribute__((alias("control")));
static int control(int fd, unsigned long request, void *argument) {
    int (*next)(int, unsigned long, void *) = dlsym(RTLD_NEXT, "ioctl");
    if (_IOC_TYPE(request) != 'd' || !is_card(fd)) return next(fd, request, argument);
    return (errno = serve(fd, _IOC_NR(request), argument)) ? -1 : 0;
}

void *mmap(void *at, size_t size, int access, int flags, int fd, off_t offset) {
    void *(*next)(void *, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap");
    if (fd < 0 || !is_card(fd)) return next(at, size, access, flags, fd, offset);
    return next(at, size, access, flags | MAP_POPULATE, buffers[offset >> 12].file, 0);
}
