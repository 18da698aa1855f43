#include "libprofile/unwind/backtrace.h"

#include "base/hash.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/sys/find_object.h"

static ALWAYS_INLINE size_t add_address(uint64_t *addresses, size_t count, uint64_t address)
{
    addresses[count] = address;
    return count + !is_in_runtime(address);
}

static ALWAYS_INLINE size_t end_with(uint64_t *addresses, size_t count, uint64_t flags)
{
    if (count > 0)
        addresses[count - 1] |= flags;
    return count;
}

/* Adds a step that led to `frame`. Returns false if the cache cannot hold such a step. */
static ALWAYS_INLINE bool cache_step(struct cached_stack *cached, uint64_t first_stack_pointer,
                                     const struct caller *frame, struct unwind_rule rule)
{
    const uint64_t offset =
        frame->stack_pointer + (uint64_t)(int64_t)rule.return_address - first_stack_pointer;

    if (rule.kind != UNWIND_BY_STACK_POINTER || !rule.is_proven ||
        cached->length == MAX_CACHED_STEPS || offset & ~((uint64_t)UINT16_MAX * sizeof(uint64_t)))
        return false;
    cached->steps[cached->length++] =
        offset / sizeof(uint64_t) << SLOT_GENERATION_SHIFT | frame->return_address;
    return true;
}

/* Stops at the frame that contains `open_call`, a stack pointer. Fills in `cached` unless it is
 * NULL. */
static NOINLINE size_t unwind(const struct caller *caller, uint64_t open_call, uint64_t *addresses,
                              struct cached_stack *cached)
{
    struct stack_walk walk = stack_walk_from(caller);
    const struct caller *frame = &walk.frame;
    uint64_t flags = 0;
    size_t count = 0;

    for (;;) {
        struct unwind_rule rule = unwind_rule_for(frame->return_address);
        const uint64_t bottom = frame->stack_pointer;
        count = add_address(addresses, count, frame->return_address);
        if (!stack_walk_step(&walk, &rule)) {
            if (rule.kind != UNWIND_NO_FURTHER || !unwind_rule_is_known(frame->return_address))
                cached = NULL;
            break;
        }
        if (cached && !cache_step(cached, caller->stack_pointer, frame, rule))
            cached = NULL;
        if (UNLIKELY(open_call - bottom < frame->stack_pointer - bottom &&
                     frame->stack_pointer - bottom < MAX_FRAME_BYTES)) {
            flags = BACKTRACE_JOINS_CALLS;
            break;
        }
        if (UNLIKELY(count == MAX_BACKTRACE)) {
            flags = BACKTRACE_CUT;
            break;
        }
    }
    if (cached) {
        /* The caller of the open call is no part of the backtrace. */
        cached->joins_calls = flags == BACKTRACE_JOINS_CALLS;
        cached->length = (uint16_t)(cached->length - cached->joins_calls);
        cached->return_address = plain_address(caller->return_address);
    }
    return end_with(addresses, count, flags);
}

/* A stack word is read only after those before it have matched, so unwinding would have read it
 * too. */
static ALWAYS_INLINE bool match_cached(const struct cached_stack *cached, const uint64_t *stack,
                                       uint64_t *addresses, size_t *count)
{
    size_t found = add_address(addresses, 0, cached->return_address);

    for (const uint64_t *step = cached->steps, *end = step + cached->length; step < end; step++) {
        const uint64_t address = plain_address(*step);
        if (plain_address(stack[*step >> SLOT_GENERATION_SHIFT]) != address)
            return false;
        found = add_address(addresses, found, address);
    }
    *count = end_with(addresses, found, cached->joins_calls ? BACKTRACE_JOINS_CALLS : 0);
    return true;
}

static ALWAYS_INLINE size_t unwind_with_cache(struct unwind_cache *cache,
                                              const struct caller *caller, uint64_t open_call,
                                              uint64_t *addresses)
{
    const uint64_t first = plain_address(caller->return_address);
    const uint64_t extent = open_call - caller->stack_pointer;
    /* Pairs with the increment in unwind_rules_forget (unwind_rules.c). */
    const uint32_t epoch = atomic_load_explicit(&unwind_rules_epoch, memory_order_acquire);
    struct cached_stack *cached =
        &cache->stacks[hash_index(first ^ extent << 20, UNWIND_CACHE_BITS)];
    size_t count;

    if (cached->return_address == first && cached->extent == extent &&
        cached->rules_epoch == epoch &&
        match_cached(cached, (const uint64_t *)caller->stack_pointer, addresses, &count))
        return count;
    cached->return_address = cached->length = 0;
    cached->extent = extent;
    cached->rules_epoch = epoch;
    return unwind(caller, open_call, addresses, cached);
}

/* The stack pointer of the innermost open call, or 0 if the manager knows of none. */
static uint64_t innermost_open_call(const struct buffer_writer *writer)
{
    const uint32_t top = shadow_depth(writer->buffer) - 1;

    if (top >= SHADOW_FRAMES || !(writer->config.categories & category_bit(CATEGORY_FUNCTION)))
        return 0;
    return writer->buffer->shadow[top].stack_pointer;
}

size_t backtrace_capture(struct buffer_writer *writer, const struct caller *caller,
                         uint64_t addresses[MAX_BACKTRACE])
{
    const uint64_t open_call = innermost_open_call(writer);

    if (caller->stack_pointer == open_call) {
        addresses[0] = plain_address(caller->return_address) | BACKTRACE_JOINS_CALLS;
        return 1;
    }
    /* If the thread has more blocks than the caller's, an interrupted hook may be using the cache.
     */
    if (UNLIKELY(writer->scratch_level > 1))
        return unwind(caller, open_call, addresses, NULL);
    return unwind_with_cache(&writer->unwind_cache, caller, open_call, addresses);
}
