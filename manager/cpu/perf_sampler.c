#include "manager/cpu/perf_sampler.h"

#include <errno.h>

/* A ring must hold several samples, so a small one gets less of each stack. */
enum { MAX_STACK_BYTES = 32 << 10, USUAL_STACK_BYTES = 8 << 10, MIN_SAMPLES_IN_RING = 8 };

static void describe(void *context, struct perf_event_attr *event, size_t ring_bytes,
                     bool is_privileged)
{
    struct perf_sampler *sampler = context;

    *event = (struct perf_event_attr){
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = sampler->period_ns,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = SAMPLED_REGISTERS,
        .sample_stack_user = (uint32_t)MIN(ring_bytes / MIN_SAMPLES_IN_RING, MAX_STACK_BYTES),
        .exclude_kernel = !is_privileged,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
    };
    sampler->sees_kernel = is_privileged;
    if (event->sample_stack_user < USUAL_STACK_BYTES)
        diagnostics_add(
            sampler->diagnostics,
            "samples have only the innermost frames: little memory may be locked (raise "
            "ulimit -l)",
            0);
}

/* `words` follows the id: the ABI, the registers, the room for the stack, the stack, and its size.
 */
static bool read_state(const uint64_t *words, struct sampled_thread *state)
{
    static const uint8_t NUMBERS[REGISTER_COUNT] = {DWARF_NUMBERS};

    if (*words++ != PERF_SAMPLE_REGS_ABI_64)
        return false;
    for (int i = 0; i < REGISTER_COUNT; i++)
        state->registers[NUMBERS[i]] = *words++;
    const uint64_t room = *words++;
    state->stack_start = state->registers[STACK_REGISTER];
    state->stack = (const uint8_t *)words;
    state->stack_size = room > 0 ? words[room / sizeof *words] : 0;
    return true;
}

static void add_sample(struct perf_sampler *sampler, const struct perf_record *record)
{
    const struct perf_record_id *id = (const void *)(record->header + 1);
    const bool is_in_kernel =
        (record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    struct sampled_thread state;

    /* A thread that has been reaped has no ids. */
    if ((pid_t)id->pid <= 0 || (pid_t)id->tid <= 0)
        return;
    const bool has_state = read_state((const uint64_t *)(id + 1), &state);
    const struct stack *stack = sample_unwinder_unwind(sampler->unwinder, (pid_t)id->pid,
                                                       has_state ? &state : NULL, is_in_kernel);
    sampler->on_sample(sampler->context, &(struct cpu_sample){id->time, stack, id->pid, id->tid,
                                                              (uint32_t)record->cpu, 1});
}

static void add_mapping(struct perf_sampler *sampler, const struct perf_record *record)
{
    const struct {
        uint32_t pid, tid;
        uint64_t start, size, offset;
        uint32_t major, minor;
        uint64_t inode, generation;
        uint32_t protection, flags;
        char path[];
    } *mapping = (const void *)(record->header + 1);
    struct code_file *file =
        code_files_get(sample_unwinder_files(sampler->unwinder), mapping->path, mapping->inode);

    code_maps_add(sample_unwinder_maps(sampler->unwinder), (pid_t)mapping->pid,
                  &(struct code_region){{mapping->start, mapping->size}, mapping->offset, file});
}

/* If threads outlive the first, their code is read again from /proc. */
static void on_record(void *context, const struct perf_record *record)
{
    struct perf_sampler *sampler = context;
    struct code_maps *maps = sample_unwinder_maps(sampler->unwinder);
    const struct perf_task *task = (const void *)(record->header + 1);
    const uint32_t type = record->header->type;

    task_log_add_record(sampler->tasks, record);
    if (type == PERF_RECORD_SAMPLE)
        add_sample(sampler, record);
    else if (type == PERF_RECORD_MMAP2)
        add_mapping(sampler, record);
    else if (type == PERF_RECORD_COMM && record->header->misc & PERF_RECORD_MISC_COMM_EXEC)
        code_maps_exec(maps, (pid_t)record->id.pid);
    else if (type == PERF_RECORD_FORK && task->pid != task->parent_pid)
        code_maps_fork(maps, (pid_t)task->parent_pid, (pid_t)task->pid);
    else if (type == PERF_RECORD_EXIT && task->pid == task->tid)
        code_maps_exit(maps, (pid_t)task->pid);
}

static void on_stop(void *context)
{
    code_maps_forget_all(sample_unwinder_maps(((struct perf_sampler *)context)->unwinder));
}

static void on_lost(void *context, uint64_t records)
{
    diagnostics_add(((struct perf_sampler *)context)->diagnostics,
                    "samples were lost: the manager fell behind", records);
    on_stop(context);
}

static void on_refusal(void *context, int error, const char *cause, bool affects_all)
{
    const struct perf_sampler *sampler = context;
    const bool is_forbidden = error != ENOMEM && error != EMFILE;
    g_autofree char *text = g_strdup_printf(
        DIAGNOSTIC_WARNING "%s: %s%s%s",
        affects_all ? "no samples were taken" : "some threads were not sampled", cause,
        is_forbidden ? "; set kernel.perf_event_paranoid=2 (in a container, also --cap-add PERFMON)"
                     : "",
        sampler->rules_out_timer ? ""
        : is_forbidden           ? ", or " SETTING_PREFIX "SAMPLER=timer"
                                 : "; or set " SETTING_PREFIX "SAMPLER=timer");

    diagnostics_add(sampler->diagnostics, text, 0);
}

/* The process may have ended by the time that its first samples are read. */
static void on_attach(void *context, pid_t pid, pid_t tid, uint64_t time)
{
    struct perf_sampler *sampler = context;

    code_maps_learn(sample_unwinder_maps(sampler->unwinder), pid);
    task_log_add_existing(sampler->tasks, pid, tid, time);
}

const struct perf_source PERF_SAMPLER = {
    .thread_name = "sampler",
    .ring_sizes = {.most = 4 << 20, .modest = 64 << 10},
    .describe = describe,
    .on_record = on_record,
    .on_lost = on_lost,
    .on_refusal = on_refusal,
    .on_attach = on_attach,
    .on_stop = on_stop,
};
