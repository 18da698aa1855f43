/* The PLT stubs through which a module calls its own indirect functions (ifuncs). gcc gives the
 * hooks such a stub as the address of a function that has several versions. */
#ifndef SYMBOLIZER_PLT_H
#define SYMBOLIZER_PLT_H

#include "symbolizer/elf_image.h"
#include "symbolizer/ranges.h"

struct ifunc_stub {
    struct range range; /* of size 0 */
    uint64_t resolver;
};

/* Appends the image's stubs to an array of struct ifunc_stub. It decodes x86-64 and aarch64,
 * whichever machine it runs on. */
void plt_find_ifunc_stubs(const struct elf_image *image, GArray *stubs);

#endif
