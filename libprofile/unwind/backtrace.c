#include "libprofile/unwind/backtrace.h"

#include "base/hash.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/unwind/unwind_rules.h"

/* A larger step up the stack means that the unwind tables are wrong. */
#define MAX_FRAME_BYTES (UINT64_C(1) << 28)

/* The bounds of the runtime's code, from the linker. */
extern INTERNAL const char __ehdr_start[], __etext[];

static ALWAYS_INLINE bool is_ours(uint64_t address)
{
    return address - (uint64_t)__ehdr_start < (uint64_t)__etext - (uint64_t)__ehdr_start;
}

static ALWAYS_INLINE uint64_t saved_at(uint64_t base, int32_t offset)
{
    return *(const uint64_t *)(base + (uint64_t)(int64_t)offset);
}

/* Without the signature that aarch64 may have put above it. */
static ALWAYS_INLINE uint64_t plain_address(uint64_t address)
{
    return address & SLOT_VALUE_MASK;
}

/* The interrupted instruction has yet to run. Adding 1 to its address lets it be looked up as a
 * return address is. */
static ALWAYS_INLINE bool leave_signal_frame(struct caller *frame, struct unwind_rule rule,
                                             uint64_t *signal_frame)
{
    const uint64_t context = *signal_frame = frame->stack_pointer;

    *frame = (struct caller){plain_address(saved_at(context, rule.return_address)) + 1,
                             saved_at(context, rule.stack_pointer),
                             saved_at(context, rule.frame_pointer)};
    return true;
}

/* Only a frame that a signal interrupted can be a leaf. leave_signal_frame has made its address
 * odd, which no real return address is on aarch64. */
static ALWAYS_INLINE bool leave_leaf(struct caller *frame, struct unwind_rule rule,
                                     uint64_t signal_frame)
{
    if (!signal_frame || frame->return_address % 2 == 0 ||
        (uint64_t)rule.stack_pointer >= MAX_FRAME_BYTES)
        return false;
    frame->stack_pointer += (uint64_t)rule.stack_pointer;
    if (rule.frame_pointer)
        frame->frame_pointer = saved_at(frame->stack_pointer, rule.frame_pointer);
    frame->return_address = plain_address(unwinder_link_register(signal_frame)) & ~UINT64_C(1);
    return frame->return_address != 0;
}

/* Moves to the frame's caller, or returns false if none can be found. `signal_frame` is the last
 * signal frame that was passed, or 0. */
static ALWAYS_INLINE bool step_out(struct caller *frame, struct unwind_rule rule,
                                   uint64_t *signal_frame)
{
    uint64_t top = (uint64_t)(int64_t)rule.stack_pointer;

    if (LIKELY(rule.kind == UNWIND_BY_STACK_POINTER))
        top += frame->stack_pointer;
    else if (rule.kind == UNWIND_SIGNAL_FRAME)
        return leave_signal_frame(frame, rule, signal_frame);
    else if (rule.kind == UNWIND_LEAF)
        return leave_leaf(frame, rule, *signal_frame);
    else if (rule.kind == UNWIND_NO_FURTHER ||
             frame->frame_pointer - frame->stack_pointer >= MAX_FRAME_BYTES)
        return false;
    else if (rule.kind == UNWIND_BY_FRAME_POINTER)
        top += frame->frame_pointer;
    else
        top = saved_at(frame->frame_pointer, rule.stack_pointer);

    if (UNLIKELY(top - frame->stack_pointer - 1 >= MAX_FRAME_BYTES))
        return false;
    if (UNLIKELY(rule.kind == UNWIND_REALIGNED))
        frame->frame_pointer = saved_at(frame->frame_pointer, rule.frame_pointer);
    else if (rule.frame_pointer)
        frame->frame_pointer = saved_at(top, rule.frame_pointer);
    frame->return_address = plain_address(saved_at(top, rule.return_address));
    frame->stack_pointer = top;
    return frame->return_address != 0;
}

static ALWAYS_INLINE size_t add_address(uint64_t *addresses, size_t count, uint64_t address)
{
    addresses[count] = address;
    return count + !is_ours(address);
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

    if (rule.kind != UNWIND_BY_STACK_POINTER || cached->length == MAX_CACHED_STEPS ||
        offset & ~((uint64_t)UINT16_MAX * sizeof(uint64_t)))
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
    const uint64_t first = plain_address(caller->return_address);
    struct caller frame = {first, caller->stack_pointer, caller->frame_pointer};
    uint64_t flags = 0, signal_frame = 0;
    size_t count = 0;

    for (;;) {
        const struct unwind_rule rule = unwind_rule_for(frame.return_address);
        const uint64_t bottom = frame.stack_pointer;
        count = add_address(addresses, count, frame.return_address);
        if (!step_out(&frame, rule, &signal_frame)) {
            if (rule.kind != UNWIND_NO_FURTHER || !unwind_rule_is_known(frame.return_address))
                cached = NULL;
            break;
        }
        if (cached && !cache_step(cached, caller->stack_pointer, &frame, rule))
            cached = NULL;
        if (UNLIKELY(open_call - bottom < frame.stack_pointer - bottom &&
                     frame.stack_pointer - bottom < MAX_FRAME_BYTES)) {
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
        cached->return_address = first;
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
    struct unwind_cache *cache = &writer->unwind_cache;

    if (caller->stack_pointer == open_call) {
        addresses[0] = plain_address(caller->return_address) | BACKTRACE_JOINS_CALLS;
        return 1;
    }
    if (UNLIKELY(cache->is_in_use))
        return unwind(caller, open_call, addresses, NULL);
    cache->is_in_use = true;
    atomic_signal_fence(memory_order_seq_cst);
    const size_t count = unwind_with_cache(cache, caller, open_call, addresses);
    atomic_signal_fence(memory_order_seq_cst);
    cache->is_in_use = false;
    return count;
}
