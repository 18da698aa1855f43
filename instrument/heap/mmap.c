/* mmap, munmap, mremap and mprotect. See protocol/events.h for the order of their events.
 *
 * What an allocator maps is left out, since the heap has the blocks in it. Most of that is mapped
 * under the guard. The rest, from its start-up, its threads or a call that was not sampled, is told
 * by the calling library, or else by the manager. These hooks do not hold the guard themselves:
 * signals tend to arrive as a system call returns, and their handlers are to be recorded. */
#include "instrument/heap/mmap.h"

#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "instrument/calls/entry_checks.h"
#include "instrument/calls/filtered_calls.h"
#include "instrument/heap/allocator.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/find_object.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/real.h"

DECLARE_REAL(mmap);
DECLARE_REAL(mmap64);
DECLARE_REAL(munmap);
DECLARE_REAL(mremap);
DECLARE_REAL(mprotect);
DECLARE_REAL(pkey_mprotect);

_Static_assert(sizeof(struct range_payload) <= SCRATCH_BYTES, "it is built in scratch");

struct library {
    uint64_t start, size;
    const char *name;
};

/* The allocator behind our hooks of malloc, and the library that has an mmap of its own behind
 * these. The second would repeat each call through syscall(), as tcmalloc does. */
static struct library allocator, interposer;

static struct library library_of(const void *function)
{
    struct dl_find_object found;

    if (!find_object((uint64_t)function, &found))
        return (struct library){.name = ""};
    const uint64_t start = (uint64_t)found.dlfo_map_start;
    return (struct library){start, (uint64_t)found.dlfo_map_end - start,
                            found.dlfo_link_map ? basename(found.dlfo_link_map->l_name) : ""};
}

void mmap_hooks_start(void)
{
    const struct library with_malloc = library_of(dlsym(RTLD_NEXT, "malloc"));
    const struct library with_mmap = library_of(REAL(mmap));

    /* A library that only bundles an allocator has mappings of its own too. */
    if (!allocator_is_displaced && strstr(with_malloc.name, "alloc"))
        allocator = with_malloc;
    /* libc's own calls never come here. */
    if (with_mmap.start != library_of(dlsym(RTLD_NEXT, "gnu_get_libc_version")).start)
        interposer = with_mmap;
}

static bool is_called_from(const struct library *library, const struct caller *caller)
{
    return plain_address(caller->return_address) - library->start < library->size;
}

/* Returns NULL unless the call is to be recorded. */
static struct buffer_writer *writer_for_call(const struct caller *caller)
{
    ensure_relocated();
    if (own_heap_is_in_use || is_called_from(&allocator, caller) ||
        is_called_from(&interposer, caller) || is_in_runtime(plain_address(caller->return_address)))
        return NULL;
    return writer_for(CATEGORY_HEAP);
}

static NOINLINE void record_range(enum event_kind kind, const void *start, size_t size,
                                  uint64_t flags, const struct caller *caller)
{
    struct buffer_writer *writer = writer_for_call(caller);

    if (!writer || guard_is_held)
        return;
    end_hidden_calls_if_any(writer);
    entry_checks_before_event(writer);
    const struct scratch scratch = scratch_take(writer);
    struct range_payload *payload = scratch.bytes;
    payload->size = size;
    payload->flags = flags | (allocator_has_detours ? RANGE_MAY_BE_ARENA : 0);
    const size_t stack_size = backtrace_capture(writer, caller, payload->backtrace);
    writer_write(writer, kind, (uint64_t)start, payload,
                 offsetof(struct range_payload, backtrace) + stack_size);
    scratch_release(writer, scratch);
}

static uint64_t access_flags(int protection)
{
    return protection & (PROT_READ | PROT_WRITE | PROT_EXEC) ? 0 : RANGE_NO_ACCESS;
}

static void *after_mmap(void *start, size_t size, int protection, int flags,
                        const struct caller *caller)
{
    if (start != MAP_FAILED)
        record_range(EVENT_MAP, start, size,
                     access_flags(protection) | (flags & MAP_ANONYMOUS ? 0 : RANGE_IS_FILE),
                     caller);
    return start;
}

static int after_mprotect(int result, const void *start, size_t size, int protection,
                          const struct caller *caller)
{
    if (result == 0)
        record_range(EVENT_PROTECT, start, size, access_flags(protection), caller);
    return result;
}

/* It is recorded even under the guard, which costs little: the manager ignores addresses that it
 * does not know. Returns whether it was recorded. */
static bool before_unmap(const void *start, uint64_t size, const struct caller *caller)
{
    struct buffer_writer *writer = writer_for_call(caller);

    if (!writer)
        return false;
    /* The address may have just come from another thread; see manager/state/sequencer.h. */
    ticks_fence();
    writer_write(writer, EVENT_UNMAP, (uint64_t)start, &size, sizeof size);
    return true;
}

static void undo_unmap(const void *start)
{
    struct buffer_writer *writer = writer_for(CATEGORY_HEAP);

    if (writer)
        writer_write(writer, EVENT_UNMAP_FAILED, (uint64_t)start, NULL, 0);
}

static int after_munmap(bool was_recorded, int result, const void *start)
{
    if (result != 0 && was_recorded)
        undo_unmap(start);
    return result;
}

static bool before_mremap(const void *old, size_t old_size, int flags, const struct caller *caller)
{
    return before_unmap(old, flags & MREMAP_DONTUNMAP ? 0 : old_size, caller);
}

static void *after_mremap(bool was_recorded, void *start, size_t size, const void *old,
                          const struct caller *caller)
{
    if (start != MAP_FAILED)
        record_range(EVENT_MAP, start, size, was_recorded ? RANGE_WAS_MOVED : 0, caller);
    else if (was_recorded)
        undo_unmap(old);
    return start;
}

EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    return after_mmap(REAL(mmap)(hint, size, protection, flags, fd, offset), size, protection,
                      flags, THIS_CALLER());
}

EXPORT void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
{
    return after_mmap(REAL(mmap64)(hint, size, protection, flags, fd, offset), size, protection,
                      flags, THIS_CALLER());
}

EXPORT int munmap(void *start, size_t size)
{
    const bool was_recorded = before_unmap(start, size, THIS_CALLER());

    return after_munmap(was_recorded, REAL(munmap)(start, size), start);
}

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    const struct caller *caller = THIS_CALLER();
    va_list arguments;

    va_start(arguments, flags);
    void *wanted = va_arg(arguments, void *);
    va_end(arguments);

    const bool was_recorded = before_mremap(old, old_size, flags, caller);
    return after_mremap(was_recorded, REAL(mremap)(old, old_size, size, flags, wanted), size, old,
                        caller);
}

EXPORT int mprotect(void *start, size_t size, int protection)
{
    return after_mprotect(REAL(mprotect)(start, size, protection), start, size, protection,
                          THIS_CALLER());
}

EXPORT int pkey_mprotect(void *start, size_t size, int protection, int key)
{
    return after_mprotect(REAL(pkey_mprotect)(start, size, protection, key), start, size,
                          protection, THIS_CALLER());
}

long mapping_by_system_call(long number, const long *words, const struct caller *caller)
{
    const void *start = (const void *)words[0];
    const size_t size = (size_t)words[1];
    const bool was_recorded =
        number == SYS_munmap
            ? before_unmap(start, size, caller)
            : number == SYS_mremap && before_mremap(start, size, (int)words[3], caller);
    const long result = real_system_call(number, words);

    if (number == SYS_mmap)
        after_mmap((void *)result, size, (int)words[2], (int)words[3], caller);
    else if (number == SYS_munmap)
        after_munmap(was_recorded, (int)result, start);
    else if (number == SYS_mremap)
        after_mremap(was_recorded, (void *)result, (size_t)words[2], start, caller);
    else
        after_mprotect((int)result, start, size, (int)words[2], caller);
    return result;
}
