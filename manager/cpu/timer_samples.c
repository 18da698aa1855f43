#include "manager/cpu/timer_samples.h"

#include "manager/cpu/cpu_samples.h"
#include "manager/state/decode_context.h"
#include "manager/unwind/jit_names.h"
#include "manager/unwind/sample_unwinder.h"
#include "manager/unwind/stand_ins.h"
#include "manager/util/locked.h"
#include "protocol/backtrace.h"

struct timer_samples {
    struct stack_table *stacks;
    GMutex lock; /* guards the rest, and each process's struct process_names */
    GHashTable *jit_functions;
};

/* A sample may be decoded long after it was taken. So the map file is read only as far as it then
 * went, and to its end only for code that had no name yet. Each is NULL until it is needed. */
struct process_names {
    struct jit_names *so_far, *whole;
};

static void *timer_samples_new(struct recording *recording)
{
    struct timer_samples *samples = g_new0(struct timer_samples, 1);

    samples->stacks = stack_table_new(recording_symbols(recording)->unknown, MAX_SAMPLED_FRAMES,
                                      "samples", recording_diagnostics(recording));
    samples->jit_functions = jit_functions_new();
    return samples;
}

static void timer_samples_free(void *state)
{
    struct timer_samples *samples = state;

    g_hash_table_unref(samples->jit_functions);
    stack_table_free(samples->stacks);
    g_free(samples);
}

static void *process_names_new(struct process_state *process, struct process_state *parent)
{
    (void)process, (void)parent;
    return g_new0(struct process_names, 1);
}

static void process_names_free(void *state)
{
    struct process_names *names = state;

    g_clear_pointer(&names->so_far, jit_names_free);
    g_clear_pointer(&names->whole, jit_names_free);
    g_free(names);
}

static const char *find_name(struct jit_names **names, const struct process_state *process,
                             uint64_t map_bytes, uint64_t address)
{
    if (!*names)
        *names = jit_names_new((pid_t)process->info->os_pid);
    jit_names_update_to(*names, map_bytes);
    return jit_names_find(*names, address);
}

static const struct function *generated_function(struct timer_samples *samples,
                                                 const struct process_state *process,
                                                 uint32_t map_bytes, uint64_t address)
{
    LOCKED(&samples->lock);
    struct process_names *names = process->families[FAMILY_TIMER_SAMPLES];
    const char *name = find_name(&names->so_far, process, map_bytes, address);

    return jit_function_named(samples->jit_functions,
                              name ? name : find_name(&names->whole, process, UINT64_MAX, address));
}

/* Adds a frame of the kind SAMPLED_CODE or SAMPLED_CALL. */
static const struct stack *add_module_frame(struct stack_table *stacks, const struct stack *caller,
                                            const struct decoder *decoder, uint64_t ticks,
                                            uint64_t frame)
{
    struct symbol_registry *symbols = recording_symbols(decoder->recording);
    const uint64_t address = frame & SLOT_VALUE_MASK;
    struct mapping mapping;

    if (!address_space_find(decoder->process->space, address, ticks, &mapping))
        return stack_table_add_call(stacks, caller, symbols->unknown);
    if (slot_kind(frame) == SAMPLED_CODE)
        return stack_table_add_address(stacks, caller, mapping.module, address - mapping.bias);
    return stack_table_add_call(
        stacks, caller, symbol_registry_function(symbols, mapping.module, address - mapping.bias));
}

static const struct stack *intern_stack(const struct decoder *decoder, const struct event *event,
                                        size_t count)
{
    static const struct function *const STAND_INS[SAMPLED_FRAME_KINDS] = {
        [SAMPLED_OWN] = &OWN_CODE,
        [SAMPLED_VDSO] = &VDSO_CODE,
        [SAMPLED_NOTHING] = &UNSAMPLED_CODE};
    struct timer_samples *samples = recording_family(decoder->recording, FAMILY_TIMER_SAMPLES);
    const struct timer_sample *sample = event->payload;
    const struct stack *stack = NULL;

    for (size_t i = count; i-- > 0;) {
        const uint64_t frame = sample->frames[i];
        const unsigned kind = slot_kind(frame);
        if (kind == SAMPLED_CODE || kind == SAMPLED_CALL) {
            stack = add_module_frame(samples->stacks, stack, decoder, event->ticks, frame);
        } else if (kind == SAMPLED_GENERATED) {
            const struct function *function = generated_function(
                samples, decoder->process, sample->map_bytes, (frame & SLOT_VALUE_MASK) - 1);
            /* A nameless address at which unwinding failed is most likely no code at all. */
            if (function != &GENERATED_CODE || i == 0 || i + 1 == count ||
                slot_kind(sample->frames[i + 1]) != SAMPLED_GAP)
                stack = stack_table_add_call(samples->stacks, stack, function);
        } else if (kind < SAMPLED_FRAME_KINDS && STAND_INS[kind]) {
            stack = stack_table_add_call(samples->stacks, stack, STAND_INS[kind]);
        } else {
            stack = stack_table_add_gap(samples->stacks, stack);
        }
    }
    return stack;
}

/* A sample is its thread's, whichever fiber that is running. */
static void on_sample(struct decoder *decoder, const struct event *event)
{
    const size_t fixed_size = offsetof(struct timer_sample, frames);
    const struct timer_sample *sample = event->payload;
    const uint32_t pid = (uint32_t)decoder->process->info->pid, tid = decoder->thread->trace_tid;

    if (event->size <= fixed_size || event->size > sizeof *sample ||
        event->size % sizeof *sample->frames != 0 || event->value - 1 >= UINT32_MAX ||
        recording_settings(decoder->recording)->sampler != SAMPLER_TIMER) {
        decoder->damaged_slots++;
        return;
    }
    const struct stack *stack =
        intern_stack(decoder, event, (event->size - fixed_size) / sizeof *sample->frames);
    cpu_samples_add(cpu_samples_of(decoder->recording),
                    &(struct cpu_sample){event->time, stack, pid, tid ? tid : pid, sample->cpu,
                                         (uint32_t)event->value});
}

const struct event_family TIMER_SAMPLE_FAMILY = {
    .handlers = {[EVENT_SAMPLE] = on_sample},
    .create = timer_samples_new,
    .destroy = timer_samples_free,
    .process_create = process_names_new,
    .process_destroy = process_names_free,
};
