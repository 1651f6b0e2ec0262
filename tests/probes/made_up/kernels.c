#include "kernels.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 256, GROUP_WORDS = 16384 };

int recognise(const uint8_t *spirv, size_t size, struct program *program) {
    char pattern[4096], *known = malloc(size + 1);
    snprintf(pattern, sizeof pattern, "%s/kernels/*", getenv("MADE_UP_ROOT"));
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    int found = 0, *d = program->defines;
    for (size_t i = 0; i < files.gl_pathc && !found; i++) {
        FILE *file = fopen(files.gl_pathv[i], "rb");
        if (fread(known, 1, size + 1, file) == size && !memcmp(known, spirv, size))
            found = sscanf(strrchr(files.gl_pathv[i], '/'), "/%31s %d %d %d %d %d", program->entry, d, d + 1, d + 2,
                           d + 3, d + 4);
        fclose(file);
    }
    return free(known), globfree(&files), found;
}

static struct traffic stream(int pattern, int width, size_t groups, const uint32_t *a, const uint32_t *b,
                             uint32_t *result, uint32_t mask, uint32_t key) {
    size_t words = groups * GROUP_WORDS;
    for (size_t group = 0; pattern == 0 && group < groups; group += 64) {
        uint32_t *sums = memset(result + group / 64 * LANES, 0, LANES * 4);
        for (size_t i = 0; i < GROUP_WORDS; i++) sums[i / width % LANES] += a[(group * GROUP_WORDS + i) & mask];
    }
    for (uint32_t i = 0, hash = 0; pattern && i < words; i++, hash += 0x9E3779B1)
        result[i] = pattern == 1 ? (hash ^ hash >> 15) * key : a[i] + (pattern == 3 ? key * b[i] : 0);
    return (struct traffic){4.0 * words * (pattern ? pattern : 1), a, words > mask + 1ull};
}

static struct traffic chase(const uint32_t *next, uint32_t *position, uint32_t trips) {
    for (uint32_t load = 0; load < trips * 8; load++) *position = next[*position];
    return (struct traffic){trips * 8 * 1000.0};
}

static uint32_t local_sum(uint32_t at, uint32_t trips, uint32_t stride) {
    uint32_t sum = 0;
    for (uint32_t trip = 0; trip < trips; trip++, at = (at + stride) % 512)
        for (int k = 0; k < 8; k++) sum += 4 * (at + k * 64) + 6;
    return sum;
}

#define MADS(type, scale, result)                                                                       \
    type total = 0;                                                                                     \
    for (int n = 0; n < scalars; n++) {                                                                 \
        type x = 2 * (lane + n) * scale;                                                                \
        for (uint32_t i = 0; i < trips * 512 / scalars; i++) x = x * (shape ? gain * scale : x) + offset * scale; \
        total += x;                                                                                     \
    }                                                                                                   \
    return result

static float mads(const int *defines, uint32_t lane, uint32_t trips, uint32_t gain, uint32_t offset) {
    int shape = defines[0], scalars = defines[3] * defines[4];
    if (defines[2]) { MADS(uint32_t, 1, total >> 8); }
    MADS(double, (-1.0 / 1024), total);
}

struct traffic run(const struct program *program, size_t work_items, const uint64_t *given) {
    const int *defines = program->defines;
    uint32_t *first = (uint32_t *)given[0];
    if (!strcmp(program->entry, "probe_stream"))
        return stream(defines[0], defines[1], work_items / LANES, first, (uint32_t *)given[1], (uint32_t *)given[2],
                      given[3], given[4]);
    if (!strcmp(program->entry, "probe_chase")) return chase(first, (uint32_t *)given[1], given[2]);
    if (!strcmp(program->entry, "probe_empty")) return *first = given[1], (struct traffic){1e5};
    /* In the other two, every group computes the same. */
    for (uint32_t lane = 0; lane < LANES; lane++)
        if (!strcmp(program->entry, "probe_local")) first[lane] = local_sum(lane, given[1], given[2]);
        else ((float *)first)[lane] = mads(defines, lane, given[1], given[2], given[3]);
    for (size_t group = 1; group < work_items / LANES; group++) memcpy(first + group * LANES, first, LANES * 4);
    return (struct traffic){work_items * 1000.0};
}
