/* The probe kernels, for the Level Zero test driver. */
#include <stddef.h>
#include <stdint.h>

struct program { char entry[32]; int defines[5]; };
struct traffic { double bytes; const void *buffer; int reused; };

/* The driver compiles nothing. It looks the module up in $MADE_UP_ROOT/kernels, where a file's name is a
 * kernel's entry and then its defines. */
int recognise(const uint8_t *spirv, size_t size, struct program *program);
struct traffic run(const struct program *program, size_t work_items, const uint64_t *arguments);
