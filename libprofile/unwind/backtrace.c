#include "libprofile/unwind/backtrace.h"

#include <string.h>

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

/* A stack that is being added to the cache. */
struct learning {
    struct cached_stack *stack; /* NULL once the cache cannot hold it */
    uint64_t first_stack_pointer;
    uint64_t frame_pointer_slot; /* where the present frame pointer was saved; 0 for the register */
};

static void learn_word(struct learning *learning, uint64_t slot, uint64_t word, uint64_t flags)
{
    const uint64_t offset = (slot - learning->first_stack_pointer) / sizeof slot;

    if (!learning->stack || (slot && offset >= STEP_IN_REGISTER) ||
        learning->stack->length == MAX_CACHED_STEPS) {
        learning->stack = NULL;
        return;
    }
    learning->stack->steps[learning->stack->length++] =
        flags | (slot ? offset : STEP_IN_REGISTER) << STEP_OFFSET_SHIFT | (word & SLOT_VALUE_MASK);
}

/* Adds the words that the rule has read on its way from `inner` to `outer`. */
static void learn_step(struct learning *learning, const struct caller *inner,
                       const struct caller *outer, struct unwind_rule rule, bool is_last)
{
    if (!rule.is_proven ||
        (rule.kind != UNWIND_BY_STACK_POINTER && rule.kind != UNWIND_BY_FRAME_POINTER))
        learning->stack = NULL;
    if (rule.kind == UNWIND_BY_FRAME_POINTER)
        learn_word(learning, learning->frame_pointer_slot,
                   inner->frame_pointer - learning->first_stack_pointer, STEP_FRAME_POINTER);
    if (!is_last)
        learn_word(learning, outer->stack_pointer + (uint64_t)(int64_t)rule.return_address,
                   outer->return_address, 0);
    if (rule.frame_pointer)
        learning->frame_pointer_slot = outer->stack_pointer + (uint64_t)(int64_t)rule.frame_pointer;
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

/* Stops at the frame that contains `open_call`, a stack pointer. Returns the number of addresses.
 */
static NOINLINE size_t unwind(const struct caller *caller, uint64_t open_call, uint64_t *addresses,
                              struct learning *learning)
{
    struct stack_walk walk = stack_walk_from(caller);
    const struct caller *frame = &walk.frame;
    uint64_t flags = 0;
    size_t count = 0;

    while (!flags) {
        if (!learning->stack)
            count = pass_plain_frames(&walk, open_call, addresses, count);
        struct unwind_rule rule = unwind_rule_for(frame->return_address);
        const struct caller inner = *frame;
        if (LIKELY(rule.kind != UNWIND_STUB))
            count = add_address(addresses, count, frame->return_address);
        if (!stack_walk_step(&walk, &rule)) {
            if (rule.kind != UNWIND_NO_FURTHER || !unwind_rule_is_known(frame->return_address))
                learning->stack = NULL;
            break;
        }
        const uint64_t frame_bytes = frame->stack_pointer - inner.stack_pointer;
        if (UNLIKELY(open_call - inner.stack_pointer < frame_bytes &&
                     frame_bytes < MAX_FRAME_BYTES))
            flags = BACKTRACE_JOINS_CALLS;
        else if (UNLIKELY(count == MAX_BACKTRACE))
            flags = BACKTRACE_CUT;
        if (learning->stack)
            learn_step(learning, &inner, frame, rule, flags != 0);
    }
    if (learning->stack) {
        learning->stack->joins_calls = flags == BACKTRACE_JOINS_CALLS;
        learning->stack->is_cut = flags == BACKTRACE_CUT;
    }
    return end_with(addresses, count, flags);
}

static size_t unwind_uncached(const struct caller *caller, uint64_t open_call, uint64_t *addresses)
{
    return unwind(caller, open_call, addresses, &(struct learning){0}) * sizeof *addresses;
}

/* The entry of the index that has the branch, or else the free one where it belongs. */
static ALWAYS_INLINE uint16_t *find_branch(struct unwind_cache *cache, struct stack_branch branch,
                                           struct cached_stack **found)
{
    for (size_t i = hash_index(branch.word ^ branch.place << 20, UNWIND_INDEX_BITS);;
         i = (i + 1) % (1 << UNWIND_INDEX_BITS)) {
        *found = cache->index[i] ? (struct cached_stack *)&cache->words[cache->index[i] - 1] : NULL;
        if (!*found ||
            ((*found)->branch.word == branch.word && (*found)->branch.place == branch.place))
            return &cache->index[i];
    }
}

static ALWAYS_INLINE uint64_t word_of_step(uint64_t step, const struct caller *caller)
{
    const uint64_t *stack = (const uint64_t *)caller->stack_pointer;
    const uint64_t offset = (step & ~STEP_FRAME_POINTER) >> STEP_OFFSET_SHIFT;

    if (LIKELY(!(step & STEP_FRAME_POINTER)))
        return stack[step >> STEP_OFFSET_SHIFT];
    return (offset == STEP_IN_REGISTER ? caller->frame_pointer : stack[offset]) -
           caller->stack_pointer;
}

/* Returns the caller's stack, or NULL and where it would branch off. A word is read only after
 * those before it have matched, so unwinding would have read it too. */
static ALWAYS_INLINE struct cached_stack *
find_stack(struct unwind_cache *cache, const struct caller *caller, struct stack_branch *branch)
{
    struct cached_stack *stack;

    for (size_t next = 0; find_branch(cache, *branch, &stack), stack; next++) {
        uint64_t word = 0;
        for (const size_t length = stack->length;; next++) {
            if (next >= length)
                return stack;
            word = word_of_step(stack->steps[next], caller);
            if (UNLIKELY((word ^ stack->steps[next]) << (64 - STEP_OFFSET_SHIFT)))
                break;
        }
        /* A root's place is even. */
        *branch = (struct stack_branch){((uint64_t)stack->number * MAX_CACHED_STEPS + next) * 2 + 1,
                                        word & SLOT_VALUE_MASK};
    }
    return NULL;
}

static size_t addresses_of(const struct cached_stack *stack, const struct caller *caller,
                           uint64_t *addresses)
{
    size_t count = add_address(addresses, 0, plain_address(caller->return_address));

    for (size_t i = 0; i < stack->length; i++)
        if (!(stack->steps[i] & STEP_FRAME_POINTER))
            count = add_address(addresses, count, plain_address(stack->steps[i]));
    return end_with(addresses, count,
                    stack->joins_calls ? BACKTRACE_JOINS_CALLS
                    : stack->is_cut    ? BACKTRACE_CUT
                                       : 0);
}

/* A jump out of a signal handler may abandon this, so the epoch is wrong until it is done. */
static NOINLINE void empty_cache(struct unwind_cache *cache, uint32_t epoch)
{
    cache->rules_epoch = epoch - 1;
    atomic_signal_fence(memory_order_seq_cst);
    if (cache->stacks > 0)
        memset(cache->index, 0, sizeof cache->index);
    cache->stacks = cache->used_words = 0;
    atomic_signal_fence(memory_order_seq_cst);
    cache->rules_epoch = epoch;
}

static size_t send_with_number(struct buffer_writer *writer, struct cached_stack *stack,
                               uint64_t *addresses, size_t count)
{
    if (count > 0) {
        addresses[0] |= (uint64_t)stack->number << STACK_NUMBER_SHIFT;
        stack->sent_in = writer->dictionary;
    }
    return count * sizeof *addresses;
}

static NOINLINE size_t send_again(struct buffer_writer *writer, struct cached_stack *stack,
                                  const struct caller *caller, uint64_t *addresses)
{
    return send_with_number(writer, stack, addresses, addresses_of(stack, caller, addresses));
}

static NOINLINE size_t learn_stack(struct buffer_writer *writer, const struct caller *caller,
                                   uint64_t open_call, struct stack_branch branch,
                                   uint64_t *addresses)
{
    enum { HEAD_WORDS = sizeof(struct cached_stack) / sizeof(uint64_t) };
    struct unwind_cache *cache = &writer->unwind_cache;
    const uint32_t start = cache->used_words;

    if (cache->stacks == STACK_NUMBERS - 1 ||
        start + HEAD_WORDS + MAX_CACHED_STEPS > UNWIND_CACHE_WORDS) {
        empty_cache(cache, cache->rules_epoch);
        return unwind_uncached(caller, open_call, addresses);
    }
    struct cached_stack *stack = (struct cached_stack *)&cache->words[start], *none;
    struct learning learning = {stack, caller->stack_pointer};
    *stack = (struct cached_stack){branch, writer->dictionary - 1, .joins_calls = true};
    /* The open call's own frame needs no rule. */
    const size_t count = caller->stack_pointer == open_call
                             ? addresses_of(stack, caller, addresses)
                             : unwind(caller, open_call, addresses, &learning);
    if (!learning.stack)
        return count * sizeof *addresses;

    stack->number = (stack_number)++cache->stacks;
    cache->used_words += HEAD_WORDS + stack->length;
    atomic_signal_fence(memory_order_seq_cst);
    *find_branch(cache, branch, &none) = (uint16_t)(start + 1);
    return send_with_number(writer, stack, addresses, count);
}

/* The stack pointer of the innermost open call, or 0 if the whole stack is to be unwound. Where
 * functions are patched, the open calls lack those that are muted or left alone. */
static ALWAYS_INLINE uint64_t innermost_open_call(const struct buffer_writer *writer)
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
    struct unwind_cache *cache = &writer->unwind_cache;
    /* Pairs with the increment in unwind_rules_forget (unwind_rules.c). */
    const uint32_t epoch = atomic_load_explicit(&unwind_rules_epoch, memory_order_acquire);

    /* If the thread has more blocks than the caller's, an interrupted hook may be using the cache.
     */
    if (UNLIKELY(writer->scratch_level > 1))
        return unwind_uncached(caller, open_call, addresses);
    if (UNLIKELY(cache->rules_epoch != epoch))
        empty_cache(cache, epoch);

    struct stack_branch branch = {(open_call - caller->stack_pointer) * 2,
                                  plain_address(caller->return_address)};
    struct cached_stack *stack = find_stack(cache, caller, &branch);
    if (UNLIKELY(!stack))
        return learn_stack(writer, caller, open_call, branch, addresses);
    if (UNLIKELY(stack->sent_in != writer->dictionary || !writer_keeps_dictionary(writer)))
        return send_again(writer, stack, caller, addresses);
    memcpy(addresses, &stack->number, sizeof stack->number);
    return sizeof stack->number;
}

size_t backtrace_capture_whole(struct buffer_writer *writer, const struct caller *caller,
                               uint64_t addresses[MAX_BACKTRACE])
{
    const uint64_t open_call = innermost_open_call(writer);

    if (!open_call)
        return backtrace_capture(writer, caller, addresses);
    addresses[0] = plain_address(caller->return_address) | BACKTRACE_JOINS_CALLS;
    const size_t inner = caller->stack_pointer == open_call
                             ? 1
                             : unwind(caller, open_call, addresses, &(struct learning){0});
    if (inner == 0 || !(addresses[inner - 1] & BACKTRACE_JOINS_CALLS))
        return inner * sizeof *addresses;
    const uint64_t joining = addresses[inner - 1];
    const size_t count = unwind(caller, 0, addresses, &(struct learning){0});
    addresses[inner - 1] = joining;
    return (count > inner ? end_with(addresses, count, BACKTRACE_PASSES_CALLS) : inner) *
           sizeof *addresses;
}
