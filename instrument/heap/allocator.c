#include "instrument/heap/allocator.h"

#include <dlfcn.h>
#include <link.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "instrument/heap/heap_sampler.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/real.h"

#define NOT_FOLLOWED                                                                               \
    "a program with a malloc of its own has no heap profile, nor stacks outside instrumented "     \
    "code; "

DECLARE_REAL(malloc);

struct own_block {
    size_t size;
    alignas(max_align_t) char bytes[];
};

alignas(max_align_t) char own_heap[OWN_HEAP_BYTES];
static _Atomic size_t own_heap_used;

_Thread_local volatile bool own_heap_is_in_use;
bool allocator_is_displaced, allocator_has_detours;

void *own_heap_allocate(size_t size)
{
    const size_t unit = sizeof(struct own_block), room = (size / unit + 2) * unit;

    if (size > OWN_HEAP_BYTES)
        return NULL;
    const size_t offset = atomic_fetch_add(&own_heap_used, room);
    if (offset + room > OWN_HEAP_BYTES)
        return NULL;
    struct own_block *block = (struct own_block *)&own_heap[offset];
    block->size = size;
    heap_sampler_always_check(block->bytes);
    return block->bytes;
}

void *own_heap_copy(void *block, size_t size, const void *old)
{
    const size_t old_size = old ? ((const struct own_block *)old)[-1].size : 0;

    return block && old ? memcpy(block, old, size < old_size ? size : old_size) : block;
}

bool allocator_defines(const void *address)
{
    return module_at(address) == module_at(REAL(malloc));
}

static enum allocator_place find_place(void)
{
    const void *first = dlsym(RTLD_DEFAULT, "malloc");
    const Elf64_Sym *symbol = NULL;
    Dl_info unused;

    /* An executable that is not position-independent has addresses for what it only imports. */
    if (module_at(first) == module_at(find_place) ||
        !dladdr1(first, &unused, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        symbol->st_shndx == SHN_UNDEF)
        return ALLOCATOR_BEHIND_US;
    if (module_at(first) != module_at((const void *)getauxval(AT_ENTRY)))
        return ALLOCATOR_PRELOADED_BEFORE_US;
    return allocator_has_detours ? ALLOCATOR_BEHIND_US : ALLOCATOR_IN_PROGRAM;
}

enum allocator_place allocator_check_place(void)
{
    const enum allocator_place place = find_place();

    allocator_is_displaced = place != ALLOCATOR_BEHIND_US;
    if (!allocator_is_displaced || !writer_for(CATEGORY_HEAP))
        return place;
    if (place == ALLOCATOR_IN_PROGRAM)
        process_add_diagnostic(process_may_be_patched() ? NOT_FOLLOWED
                                   "its allocator could not be patched"
                                                        : NOT_FOLLOWED
                                   "to have both, record with -P auto, or any other PATCH",
                               0);
    else
        process_add_diagnostic("heap was not followed: another allocator was preloaded first; put "
                               "libfxtprof.so before it in LD_PRELOAD",
                               1);
    return place;
}

/* A shared ASan runtime refuses to start behind another library. It works well enough behind this
 * one, which passes every call on. */
EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
