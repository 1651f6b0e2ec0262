/* rusticl reads libclc and clang's headers at fixed paths. This finds them under $MOVED_TO instead. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *moved(const char *path, char *buffer)
{
    if (strstr(path, "/usr/lib/clc/") != path && strstr(path, "/usr/lib/llvm-") != path)
        return path;
    snprintf(buffer, PATH_MAX, "%s%s", getenv("MOVED_TO"), path);
    return buffer;
}

#define MOVE(name, Second)                                              \
    int name(const char *path, Second second, int mode)                 \
    {                                                                   \
        char buffer[PATH_MAX];                                          \
        int (*next)(const char *, Second, int) = dlsym(RTLD_NEXT, #name); \
        return next(moved(path, buffer), second, mode);                 \
    }

MOVE(open, int)
MOVE(open64, int)
MOVE(stat, void *)
MOVE(stat64, void *)
