/* How a layer talks to isatool, which keeps all the state and makes every decision: see ../server.py.
 *
 * A message has a name, some 64-bit words and some bytes. With no isatool to talk to, a layer only passes calls on.
 * All of this, and each layer's own state, is guarded by one lock. */

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef uint32_t u32;
typedef uint64_t u64;

#define EXPORT __attribute__((visibility("default")))
#define P(pointer) ((u64)(pointer))
#define WORDS(...) (u64[]){__VA_ARGS__}, sizeof((u64[]){__VA_ARGS__}) / sizeof(u64)
#define TELL(name, bytes, size, ...) tell(name, bytes, size, WORDS(__VA_ARGS__))
/* Every function of both APIs that is used here takes only integers and pointers, which x86-64 passes alike. */
#define CALL(function, ...) call(function, (u64[11]){__VA_ARGS__})
#define ANY_ARGUMENTS u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 j
#define SAME_ARGUMENTS a, b, c, d, e, f, g, h, i, j
#define LOCKED for (int held = lock(); held; held = unlock())

static inline u64 call(void *function, const u64 *a) {
    return ((u64 (*)(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64))function)(
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

static inline int status_of(u64 result) { return result; }

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static enum { UNTRIED, OPEN, CLOSED } state;
static int channel, programs_errno;
static char unsent[1 << 16];
static size_t unsent_size;

static inline int lock(void) { return pthread_mutex_lock(&mutex), programs_errno = errno, 1; }
static inline int unlock(void) { return errno = programs_errno, pthread_mutex_unlock(&mutex), 0; }

static void hang_up(void) {
    if (state == OPEN) close(channel);
    state = CLOSED;
}

static void transfer(void *bytes, size_t size, int sending) {
    for (ssize_t moved; size && state == OPEN;) {
        moved = sending ? send(channel, bytes, size, MSG_NOSIGNAL) : recv(channel, bytes, size, 0);
        if (moved > 0) bytes = (char *)bytes + moved, size -= moved;
        else if (!moved || errno != EINTR) hang_up();
    }
}

static void flush(void) { transfer(unsent, unsent_size, 1), unsent_size = 0; }

static void put(const void *bytes, size_t size) {
    if (unsent_size + size > sizeof unsent) flush();
    if (size > sizeof unsent) transfer((void *)bytes, size, 1);
    else if (size) memcpy(unsent + unsent_size, bytes, size), unsent_size += size;
}

static void tell(const char *name, const void *bytes, u64 size, const u64 *words, u64 count);

static int is_recording(void) {
    const char *name = state == UNTRIED ? getenv("ISATOOL_RECORDER") : NULL;
    struct sockaddr_un address = {AF_UNIX};
    if (name && strlen(name) < sizeof address.sun_path - 1) {
        strcpy(address.sun_path + 1, name);
        channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        state = channel < 0 ? CLOSED : OPEN;
        if (connect(channel, (void *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name))) hang_up();
        tell(API, NULL, 0, NULL, 0);
    }
    return state == OPEN;
}

static void tell(const char *name, const void *bytes, u64 size, const u64 *words, u64 count) {
    struct { char name[16]; u64 count, size; } header = {"", count, bytes ? size : 0};
    if (!is_recording()) return;
    memcpy(header.name, name, strlen(name));
    put(&header, sizeof header), put(words, count * sizeof *words), put(bytes, header.size);
}

/* Waits for the answer to the last message. Returns its number of words, which last until the lock is released. */
static u64 answer[1024];
static u64 await_answer(void) {
    u64 count = 0;
    flush();
    transfer(&count, sizeof count, 0);
    if (count > sizeof answer / sizeof *answer) hang_up();
    transfer(answer, count * sizeof *answer, 0);
    return state == OPEN ? count : 0;
}

/* Asking at every launch would slow the program, so each answer says when the kernel is next of interest. */
struct interest { u64 launches, at_launch, above_size; };

static int is_of_interest(struct interest *interest, u64 size) {
    return ++interest->launches >= interest->at_launch || size > interest->above_size;
}

/* What a layer keeps for a handle starts with this. */
struct entry { struct entry *next; u64 owner, handle; };
static struct entry *buckets[1 << 12];

static struct entry **link_to(u64 owner, u64 handle) {
    struct entry **link = &buckets[handle * 0x9E3779B97F4A7C15 >> 52];
    while (*link && ((*link)->handle != handle || (*link)->owner != owner)) link = &(*link)->next;
    return link;
}

static void *find(u64 owner, u64 handle) { return *link_to(owner, handle); }

static void forget(u64 owner, u64 handle) {
    struct entry **link = link_to(owner, handle), *entry = *link;
    if (entry) *link = entry->next, free(entry);
}

/* Returns zeros, in place of whatever had that handle before. With no memory, recording ends. */
static void *keep(u64 owner, u64 handle, size_t size) {
    forget(owner, handle);
    struct entry *entry = calloc(1, size);
    if (entry) *entry = (struct entry){NULL, owner, handle}, *link_to(owner, handle) = entry;
    else hang_up();
    return entry;
}

/* A child that does not exec gets a connection of its own. */
static void before_fork(void) { lock(); }
static void in_parent(void) { unlock(); }
static void in_child(void) { hang_up(), state = UNTRIED, unsent_size = 0, unlock(); }

__attribute__((constructor)) static void start(void) { pthread_atfork(before_fork, in_parent, in_child); }

/* A thread that was in a call when the program exits may hold the lock for ever. */
__attribute__((destructor)) static void stop(void) {
    if (!pthread_mutex_trylock(&mutex)) flush(), hang_up(), pthread_mutex_unlock(&mutex);
}
