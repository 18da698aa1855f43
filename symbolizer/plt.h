/* The entries of a module's PLT, and the resolvers of its indirect functions. It decodes x86-64 and
 * aarch64, whichever machine it runs on. */
#ifndef SYMBOLIZER_PLT_H
#define SYMBOLIZER_PLT_H

#include "symbolizer/elf_image.h"
#include "symbolizer/ranges.h"

/* Appends to an array of uint64_t the address of each entry that jumps through one of the GOT slots
 * in the set `slots`, whose keys are GSIZE_TO_POINTER(address). */
void plt_find_entries(const struct elf_image *image, GHashTable *slots, GArray *entries);

/* An entry through which a module calls its own indirect function (ifunc). gcc gives the hooks such
 * a stub as the address of a function that has several versions. */
struct ifunc_stub {
    struct range range; /* of size 0 */
    uint64_t resolver;
};

/* Appends the image's stubs to an array of struct ifunc_stub. */
void plt_find_ifunc_stubs(const struct elf_image *image, GArray *stubs);

struct ifunc_implementation {
    struct range range; /* of size 0 */
    uint64_t resolver;
};

/* Appends to an array of struct ifunc_implementation each address of code that the resolver's own
 * instructions compute. One may appear more than once. */
void plt_find_implementations(const struct elf_image *image, struct range resolver,
                              GArray *implementations);

#endif
