/* Which module an address lies in. glibc answers that without a lock from 2.35 on. The library may
 * run on another glibc than it was built with, so it chooses at run time. */
#ifndef LIBPROFILE_SYS_FIND_OBJECT_H
#define LIBPROFILE_SYS_FIND_OBJECT_H

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "libprofile/sys/compiler.h"

#ifndef DLFO_EH_SEGMENT_TYPE
struct dl_find_object {
    uint64_t dlfo_flags;
    void *dlfo_map_start, *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
    uint64_t reserved[7];
};
int _dl_find_object(void *address, struct dl_find_object *found);
#endif

/* As _dl_find_object, but it bypasses our hook. Returns false if no module has the address. */
bool find_object(uint64_t address, struct dl_find_object *found);

static ALWAYS_INLINE bool is_in_runtime(uint64_t address)
{
    return address - (uint64_t)__ehdr_start < (uint64_t)_etext - (uint64_t)__ehdr_start;
}

#endif
