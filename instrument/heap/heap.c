/* The C allocator's family. Each hook calls the real function of its own name, with the guard held,
 * so an allocator that builds one function on another is counted once. */
#include "instrument/heap/heap.h"

#include <malloc.h>
#include <stdlib.h>

#include "instrument/calls/entry_checks.h"
#include "instrument/calls/filtered_calls.h"
#include "instrument/heap/allocator.h"
#include "instrument/heap/heap_sampler.h"
#include "libprofile/arch/libc.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/real.h"
#include "protocol/ticks.h"

DECLARE_REAL(malloc);
DECLARE_REAL(calloc);
DECLARE_REAL(realloc);
DECLARE_REAL(reallocarray);
DECLARE_REAL(free);
DECLARE_REAL(posix_memalign);
DECLARE_REAL(aligned_alloc);
DECLARE_REAL(memalign);
DECLARE_REAL(valloc);
DECLARE_REAL(pvalloc);

_Static_assert(sizeof(struct allocation_payload) <= SCRATCH_BYTES, "it is built in scratch");

_Thread_local const void *heap_latest_block;

static ALWAYS_INLINE struct buffer_writer *heap_writer(void)
{
    return LIKELY(!allocator_is_displaced) ? writer_for(CATEGORY_HEAP) : NULL;
}

/* Whether a hook may just pass its call on. The allocator's own locks are not to be recorded
 * either, so they need the guard. Ask only once the real function has been looked up. */
static ALWAYS_INLINE bool has_nothing_to_record(void)
{
    const struct buffer_writer *writer = this_writer;

    return writer_is_ready(writer) && !(writer->config.categories & (category_bit(CATEGORY_HEAP) |
                                                                     category_bit(CATEGORY_LOCK)));
}

/* Stamps order an allocation against other threads' frees of the same address, before and after it.
 * They must not tie, so where the counter can stand still this waits for it to advance. */
static ALWAYS_INLINE void await_own_tick(void)
{
    if (CYCLES_MAY_TIE && !libc_is_single_threaded())
        ticks_after_now();
}

/* The block may have just come from another thread, and the processor may read the counter before
 * the load that brought it. */
static ALWAYS_INLINE void stamp_after_loads(void)
{
    if (!libc_is_single_threaded())
        ticks_fence();
}

static ALWAYS_INLINE void record_allocation(const void *block, size_t size,
                                            const struct caller *caller)
{
    struct buffer_writer *writer = block ? heap_writer() : NULL;

    heap_latest_block = block;
    if (!writer || !heap_sampler_picks(block, size, writer->config.heap_sample_bytes))
        return;
    end_hidden_calls_if_any(writer);
    entry_checks_before_event(writer);
    const struct scratch scratch = scratch_take(writer);
    struct allocation_payload *payload = scratch.bytes;
    payload->size = size;
    const size_t stack_size = backtrace_capture(writer, caller, payload->backtrace);
    stamp_after_loads();
    await_own_tick();
    writer_write_with_stack(writer, EVENT_ALLOCATE, (uint64_t)block, payload, sizeof payload->size,
                            stack_size);
    scratch_release(writer, scratch);
    await_own_tick();
}

void heap_record_allocation(const void *block, size_t size, const struct caller *caller)
{
    record_allocation(block, size, caller);
}

static ALWAYS_INLINE bool record_block(enum event_kind kind, const void *block)
{
    struct buffer_writer *writer = heap_writer();

    if (!writer)
        return false;
    stamp_after_loads();
    writer_write_quickly(writer, kind, (uint64_t)block, NULL, 0);
    return true;
}

void heap_record_free(const void *block)
{
    if (block && heap_sampler_forget(block))
        record_block(EVENT_FREE, block);
}

/* Records the block and ends a hook. `entered` is what guard_enter returned at its start. */
static ALWAYS_INLINE void *finish(bool entered, void *block, size_t size,
                                  const struct caller *caller)
{
    if (LIKELY(entered)) {
        heap_record_allocation(block, size, caller);
        guard_leave();
    }
    return block;
}

/* Before glibc 2.34, dlsym allocates, even while it is finding the allocator. */
static NOINLINE void find_allocator(void)
{
    ensure_relocated();
    if (own_heap_is_in_use)
        return;
    own_heap_is_in_use = true;
    (void)REAL(calloc), (void)REAL(free), (void)REAL(malloc);
    own_heap_is_in_use = false;
}

/* Returns a block of the private heap if the allocation is the runtime's, and otherwise NULL. */
static ALWAYS_INLINE void *own_block(size_t size)
{
    if (UNLIKELY(!real_malloc.address))
        find_allocator();
    return UNLIKELY(own_heap_is_in_use) ? own_heap_allocate(size) : NULL;
}

/* This is a separate function so that the hook needs no frame. The hook jumps here, so both have
 * the same caller. */
static NOINLINE void *malloc_slow(size_t size)
{
    void *block = own_block(size);

    if (block)
        return block;
    const bool entered = guard_enter();
    block = REAL(malloc)(size);
    if (LIKELY(entered)) {
        record_allocation(block, size, THIS_CALLER());
        guard_leave();
    }
    return block;
}

EXPORT void *malloc(size_t size)
{
    __typeof__(&malloc) real = atomic_load_explicit(&real_malloc.address, memory_order_relaxed);

    if (heap_sampler_skips(size, real) || (real && has_nothing_to_record() && !own_heap_is_in_use))
        return real(size);
    return malloc_slow(size);
}

static NOINLINE void free_slow(void *block)
{
    if (!block || own_heap_holds(block))
        return;
    __typeof__(&free) real = REAL(free);
    const bool entered = guard_enter();
    if (entered && heap_sampler_forget(block))
        record_block(EVENT_FREE, block);
    real(block);
    if (entered)
        guard_leave();
}

EXPORT void free(void *block)
{
    __typeof__(&free) real = atomic_load_explicit(&real_free.address, memory_order_relaxed);

    if (heap_sampler_never_picked(block) ||
        (real && has_nothing_to_record() && !sample_filter.is_on && !own_heap_holds(block)))
        real(block);
    else
        free_slow(block);
}

EXPORT void *calloc(size_t count, size_t size)
{
    void *block = own_block(array_bytes(count, size));

    if (block)
        return block;
    const bool entered = guard_enter();
    return finish(entered, REAL(calloc)(count, size), count * size, THIS_CALLER());
}

static void *move_own_block(void *old, size_t size)
{
    return own_heap_copy(malloc_slow(size), size, old);
}

bool heap_record_move(const void *old)
{
    return old && heap_sampler_forget(old) && record_block(EVENT_MOVE, old);
}

void heap_record_failed_move(const void *old)
{
    heap_sampler_always_check(old);
    record_block(EVENT_MOVE_FAILED, old);
}

static void undo_failed_realloc(const void *old, const void *block, size_t size)
{
    if (block)
        return;
    heap_record_failed_move(old);
    /* For a size of 0, NULL means that the block was freed. */
    if (size == 0)
        record_block(EVENT_FREE, old);
}

EXPORT void *realloc(void *old, size_t size)
{
    ensure_relocated();
    if (UNLIKELY(old ? own_heap_holds(old) : own_heap_is_in_use))
        return move_own_block(old, size);
    const bool entered = guard_enter(), was_known = entered && heap_record_move(old);
    void *block = REAL(realloc)(old, size);

    if (was_known)
        undo_failed_realloc(old, block, size);
    return finish(entered, block, size, THIS_CALLER());
}

EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    ensure_relocated();
    if (UNLIKELY(own_heap_holds(old)))
        return move_own_block(old, array_bytes(count, size));
    const bool entered = guard_enter(), was_known = entered && heap_record_move(old);
    void *block = REAL(reallocarray)(old, count, size);

    if (was_known)
        undo_failed_realloc(old, block, array_bytes(count, size));
    return finish(entered, block, count * size, THIS_CALLER());
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    ensure_relocated();
    const bool entered = guard_enter();
    const int error = REAL(posix_memalign)(block, alignment, size);

    finish(entered, error ? NULL : *block, size, THIS_CALLER());
    return error;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    ensure_relocated();
    const bool entered = guard_enter();

    return finish(entered, REAL(aligned_alloc)(alignment, size), size, THIS_CALLER());
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    ensure_relocated();
    const bool entered = guard_enter();

    return finish(entered, REAL(memalign)(alignment, size), size, THIS_CALLER());
}

EXPORT void *valloc(size_t size)
{
    ensure_relocated();
    const bool entered = guard_enter();

    return finish(entered, REAL(valloc)(size), size, THIS_CALLER());
}

EXPORT void *pvalloc(size_t size)
{
    ensure_relocated();
    const bool entered = guard_enter();

    return finish(entered, REAL(pvalloc)(size), size, THIS_CALLER());
}
