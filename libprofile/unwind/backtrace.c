#include "libprofile/unwind/backtrace.h"

#include "base/hash.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/sys/find_object.h"
#include "libprofile/sys/stub_areas.h"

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

/* Adds a step that led to `frame`. `*frame_pointer` is the value that match_cached will have for
 * that register before the step, and is updated. Returns false if the cache cannot hold such a
 * step. */
static ALWAYS_INLINE bool cache_step(struct cached_stack *cached, uint64_t first_stack_pointer,
                                     const struct caller *frame, struct unwind_rule rule,
                                     uint64_t *frame_pointer)
{
    const uint64_t slot = frame->stack_pointer + (uint64_t)(int64_t)rule.return_address;
    const uint64_t offset = slot - first_stack_pointer;
    uint64_t step = offset / sizeof(uint64_t) << SLOT_GENERATION_SHIFT | frame->return_address;

    if (!rule.is_proven || cached->length == MAX_CACHED_STEPS ||
        offset & ~((uint64_t)INT16_MAX * sizeof(uint64_t)))
        return false;
    if (rule.kind == UNWIND_BY_FRAME_POINTER && *frame_pointer == slot - sizeof slot &&
        rule.frame_pointer == rule.return_address - (int32_t)sizeof slot) {
        step |= STEP_BY_FRAME_POINTER;
        cached->is_plain = false;
        *frame_pointer = frame->frame_pointer;
    } else if (rule.kind != UNWIND_BY_STACK_POINTER) {
        return false;
    } else if (rule.frame_pointer) {
        /* It is restored from a word that the cache does not compare. */
        *frame_pointer = 0;
    }
    cached->steps[cached->length++] = step;
    return true;
}

/* Takes the steps that need no care: by a proven rule, on a known page, and short of `open_call`.
 * It makes no call, so all that it needs stays in registers. Returns the new count. */
static NOINLINE size_t pass_plain_frames(struct stack_walk *walk, uint64_t open_call,
                                         uint64_t *addresses, size_t count)
{
    struct caller frame = walk->frame;
    const uint64_t limit = open_call >= frame.stack_pointer ? open_call : UINT64_MAX;
    uint64_t page = walk->page;

    while (count < MAX_BACKTRACE - 1) {
        const struct unwind_rule *rule = unwind_rule_at_home(frame.return_address);
        if (!rule || UNLIKELY(!rule->is_proven))
            break;
        uint64_t top = (uint64_t)(int64_t)rule->stack_pointer;
        if (LIKELY(rule->kind == UNWIND_BY_STACK_POINTER))
            top += frame.stack_pointer;
        else if (rule->kind != UNWIND_BY_FRAME_POINTER ||
                 (top += frame.frame_pointer) - frame.stack_pointer - 1 >= MAX_FRAME_BYTES)
            break;
        const uint64_t slot = top + (uint64_t)(int64_t)rule->return_address;
        if (UNLIKELY(page_of_word(slot) != page)) {
            if (!stack_page_is_known(page_of_word(slot)))
                break;
            page = page_of_word(slot);
        }
        const uint64_t return_address = plain_address(*(const uint64_t *)slot);
        if (UNLIKELY(top > limit || !return_address))
            break;
        if (rule->frame_pointer) {
            const uint64_t pointer_slot = top + (uint64_t)(int64_t)rule->frame_pointer;
            if (UNLIKELY(page_of_word(pointer_slot) != page))
                break;
            frame.frame_pointer = *(const uint64_t *)pointer_slot;
        }
        count = add_address(addresses, count, frame.return_address);
        frame.return_address = return_address;
        frame.stack_pointer = top;
    }
    walk->frame = frame;
    walk->page = page;
    return count;
}

/* Stops at the frame that contains `open_call`, a stack pointer. Fills in `cached` unless it is
 * NULL. */
static NOINLINE size_t unwind(const struct caller *caller, uint64_t open_call, uint64_t *addresses,
                              struct cached_stack *cached)
{
    struct stack_walk walk = stack_walk_from(caller);
    const struct caller *frame = &walk.frame;
    uint64_t flags = 0, cached_frame_pointer = caller->frame_pointer;
    size_t count = 0;

    for (;;) {
        if (!cached)
            count = pass_plain_frames(&walk, open_call, addresses, count);
        struct unwind_rule rule = unwind_rule_for(frame->return_address);
        const uint64_t bottom = frame->stack_pointer;
        if (LIKELY(rule.kind != UNWIND_STUB))
            count = add_address(addresses, count, frame->return_address);
        if (!stack_walk_step(&walk, &rule)) {
            if (rule.kind != UNWIND_NO_FURTHER || !unwind_rule_is_known(frame->return_address))
                cached = NULL;
            break;
        }
        if (cached &&
            !cache_step(cached, caller->stack_pointer, frame, rule, &cached_frame_pointer))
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
        cached->is_plain &= count == cached->length + 1U;
        cached->return_address = plain_address(caller->return_address);
    }
    return end_with(addresses, count, flags);
}

/* A stack word is read only after those before it have matched, so unwinding would have read it
 * too. */
static ALWAYS_INLINE bool match_cached(const struct cached_stack *cached,
                                       const struct caller *caller, uint64_t *addresses,
                                       size_t *count, bool is_plain)
{
    const uint64_t *stack = (const uint64_t *)caller->stack_pointer;
    uint64_t frame_pointer = caller->frame_pointer;
    size_t found = add_address(addresses, 0, cached->return_address);

    for (const uint64_t *step = cached->steps, *end = step + cached->length; step < end; step++) {
        const uint64_t address = plain_address(*step);
        const uint64_t *slot =
            &stack[(is_plain ? *step : *step & ~STEP_BY_FRAME_POINTER) >> SLOT_GENERATION_SHIFT];
        if (!is_plain && *step & STEP_BY_FRAME_POINTER) {
            if (frame_pointer != (uint64_t)(slot - 1))
                return false;
            frame_pointer = slot[-1];
        }
        if (plain_address(*slot) != address)
            return false;
        if (is_plain)
            addresses[found++] = address;
        else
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
        (cached->is_plain ? match_cached(cached, caller, addresses, &count, true)
                          : match_cached(cached, caller, addresses, &count, false)))
        return count;
    /* The last stack of this extent was too deep for the cache. */
    if (!cached->return_address && cached->length == MAX_CACHED_STEPS && cached->extent == extent)
        return unwind(caller, open_call, addresses, NULL);
    cached->return_address = cached->length = 0;
    cached->is_plain = true;
    cached->extent = extent;
    cached->rules_epoch = epoch;
    return unwind(caller, open_call, addresses, cached);
}

/* The stack pointer of the innermost open call, or 0 if the whole stack is to be unwound. Where
 * functions are patched, the open calls lack those that are muted or left alone. */
static uint64_t innermost_open_call(const struct buffer_writer *writer)
{
    const uint32_t top = shadow_depth(writer->buffer) - 1;

    if (top >= SHADOW_FRAMES || process_is_patched() ||
        !(writer->config.categories & category_bit(CATEGORY_FUNCTION)))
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

size_t backtrace_capture_whole(struct buffer_writer *writer, const struct caller *caller,
                               uint64_t addresses[MAX_BACKTRACE])
{
    const size_t inner = backtrace_capture(writer, caller, addresses);

    if (inner == 0 || !(addresses[inner - 1] & BACKTRACE_JOINS_CALLS))
        return inner;
    const uint64_t joining = addresses[inner - 1];
    const size_t count = unwind(caller, 0, addresses, NULL);
    addresses[inner - 1] = joining;
    return count > inner ? end_with(addresses, count, BACKTRACE_PASSES_CALLS) : inner;
}
