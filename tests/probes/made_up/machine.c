/* Preloaded. Gives a process a PCI tree from $MADE_UP_ROOT, and clocks that a busy machine does not disturb.
 *
 * From a test driver's first work on, time is what the driver says its work took, plus the CPU time
 * spent outside it.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include "machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double began, hidden, worked, worked_on_cpu, origin;

static double real(clockid_t clock) {
    struct timespec now;
    syscall(SYS_clock_gettime, clock, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

double setting(const char *name, double otherwise) {
    char variable[64];
    snprintf(variable, sizeof variable, "MADE_UP_%s", name);
    return getenv(variable) ? atof(getenv(variable)) : otherwise;
}

void work_begins(void) {
    began = real(CLOCK_PROCESS_CPUTIME_ID);
    if (!origin) origin = real(CLOCK_MONOTONIC) - began;
}

void work_ends(double seconds, double cpu_share) {
    hidden += real(CLOCK_PROCESS_CPUTIME_ID) - began;
    worked += seconds;
    worked_on_cpu += seconds * cpu_share;
}

double seconds_now(void) { return real(CLOCK_PROCESS_CPUTIME_ID) - hidden + worked; }

void hang(void) {
    for (;;) pause();
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    if (!origin || (clock != CLOCK_MONOTONIC && clock != CLOCK_PROCESS_CPUTIME_ID))
        return syscall(SYS_clock_gettime, clock, now);
    double seconds = seconds_now() + (clock == CLOCK_MONOTONIC ? origin : worked_on_cpu - worked);
    *now = (struct timespec){seconds, (seconds - (time_t)seconds) * 1e9};
    return 0;
}

static const char *moved(const char *path, char *room) {
    static const char *const trees[] = {"/sys/bus/pci", "/sys/devices/pci", "/sys/module/xocl", "/dev/dri"};
    const char *root = getenv("MADE_UP_ROOT");
    for (size_t i = 0; root && path && i < sizeof trees / sizeof *trees; i++)
        if (!strncmp(path, trees[i], strlen(trees[i]))) return snprintf(room, PATH_MAX, "%s%s", root, path), room;
    return path;
}

/* On x86-64 all their arguments travel in integer registers, so one shape serves every function. */
#define REDIRECT(name, first, second)                                                   \
    long redirected_##name(const char *a, const char *b, long c, long d, long e) __asm__(#name); \
    long redirected_##name(const char *a, const char *b, long c, long d, long e) {     \
        char room[PATH_MAX];                                                            \
        long (*next)(const char *, const char *, long, long, long) = dlsym(RTLD_NEXT, #name); \
        return next(first, second, c, d, e);                                            \
    }
#define PATH_FIRST(name) REDIRECT(name, moved(a, room), b)
#define PATH_SECOND(name) REDIRECT(name, a, moved(b, room))

PATH_FIRST(open) PATH_FIRST(open64) PATH_FIRST(__open_2) PATH_FIRST(fopen) PATH_FIRST(fopen64)
PATH_FIRST(stat) PATH_FIRST(stat64) PATH_FIRST(lstat) PATH_FIRST(lstat64)
PATH_FIRST(opendir) PATH_FIRST(readlink) PATH_FIRST(access)
PATH_SECOND(openat) PATH_SECOND(openat64) PATH_SECOND(statx)

char *realpath(const char *path, char *resolved) {
    char room[PATH_MAX], *(*next)(const char *, char *) = dlvsym(RTLD_NEXT, "realpath", "GLIBC_2.3");
    char *found = next(moved(path, room), resolved);
    size_t skipped = found && moved(path, room) != path ? strlen(getenv("MADE_UP_ROOT")) : 0;
    return found ? memmove(found, found + skipped, strlen(found + skipped) + 1) : NULL;
}
