/* Inputs and outputs, the same for every API. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUNS 3
#define MOST 1024
#define INTEL 0x8086
#define CHECK(call) check(call, #call)

typedef struct {
    const char *name;
    char kind;        /* 'f', 'i', 'u', or 'b' for bfloat16 */
    size_t size;      /* bytes in one element */
    size_t count;
    const char *fill; /* a file, repeated until the array is full; NULL for a view */
    int output;
    size_t shown;     /* the element of an output that is printed */
} Array;

/* Device addresses that replace parts of a fill. */
static struct { const Array *array; size_t offset; uint64_t address; } addresses[MOST];
static int address_count;

static inline void check(int status, const char *what) {
    if (status) {
        fprintf(stderr, "error %d from %s\n", status, what);
        exit(1);
    }
}

static inline char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        fprintf(stderr, "Cannot read %s. Run this in the archive's top folder.\n", path);
        exit(1);
    }
    fseek(file, 0, SEEK_END);
    *size = ftell(file);
    rewind(file);
    char *content = calloc(*size + 1, 1);
    CHECK(fread(content, 1, *size, file) != *size);
    fclose(file);
    return content;
}

static inline void store_address(const Array *array, size_t offset, uint64_t address) {
    check(address_count == MOST, "storing too many addresses");
    addresses[address_count].array = array;
    addresses[address_count].offset = offset;
    addresses[address_count++].address = address;
}

static inline void fill(const Array *array, char *values) {
    size_t size, total = array->size * array->count;
    char *content = read_file(array->fill, &size);
    for (size_t at = 0; at < total; at += size)
        memcpy(values + at, content, total - at < size ? total - at : size);
    free(content);
    for (int index = 0; index < address_count; index++)
        if (addresses[index].array == array) memcpy(values + addresses[index].offset, &addresses[index].address, 8);
}

static inline double element(const Array *array, const char *values, size_t index) {
    union { uint64_t bits; double f64; float f32; } value = {0};
    memcpy(&value, values + index * array->size, array->size);
    int unused = 64 - 8 * (int)array->size;
    if (array->kind == 'u') return value.bits;
    if (array->kind == 'i') return (int64_t)(value.bits << unused) >> unused;
    if (array->kind == 'b') return value.bits <<= 16, value.f32;
    if (array->size > 2) return array->size == 8 ? value.f64 : value.f32;
    uint64_t exponent = value.bits >> 10 & 31, fraction = value.bits & 1023;
    double half = (exponent ? (1024 + fraction) << (exponent - 1) : fraction) / 0x1p24;
    return (value.bits >> 15 ? -1 : 1) * (exponent < 31 ? half : fraction ? NAN : INFINITY);
}

static inline void show(const Array *array, const char *values) {
    double sum = 0;
    for (size_t index = 0; index < array->count; index++) sum += element(array, values, index);
    printf("%s[%zu] = %.9g, sum = %.12g\n", array->name, array->shown, element(array, values, array->shown), sum);
}
