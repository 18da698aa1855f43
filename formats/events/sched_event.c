#include "formats/events/sched_event.h"

#define WAKER "waker"

enum {
    TASK_RUNNING = 0,
    TASK_SLEEPING = 0x1,
    TASK_STOPPED = 0x4,
    TASK_TRACED = 0x8,
    TASK_DEAD = 0x10,
    TASK_ZOMBIE = 0x20,
    TASK_STATES = 0xff, /* a bit above these marks preemption */
};

struct task_fields {
    const char *comm, *id[2], *priority, *weight;
};

static const struct task_fields outgoing = {
    "prev_comm", {"prev_pid", "prev_tid"}, "prev_prio", "outgoing_weight"};
static const struct task_fields incoming = {
    "next_comm", {"next_pid", "next_tid"}, "next_prio", "incoming_weight"};
static const struct task_fields woken = {"comm", {"pid", "tid"}, "prio", "weight"};

static int64_t argument_or(const struct fxt_record *record, const char *name,
                           enum fxt_argument_type type, int64_t fallback)
{
    for (unsigned i = 0; i < record->argument_count; i++)
        if (record->arguments[i].type == type && fxt_string_is(record->arguments[i].name, name))
            return record->arguments[i].signed_value;
    return fallback;
}

static int64_t weight_of(const struct fxt_record *record, const struct task_fields *task)
{
    if (record->kind != FXT_LEGACY_SWITCH)
        return argument_or(record, task->weight, FXT_ARGUMENT_INT32, FXT_DEFAULT_WEIGHT);

    unsigned priority = task == &incoming ? record->context_switch.incoming_priority
                                          : record->context_switch.outgoing_priority;
    return priority == 0 ? FXT_IDLE_WEIGHT : (int64_t)priority;
}

uint64_t scheduling_thread(const struct fxt_record *record, enum sched_role role)
{
    static const struct task_fields *const tasks[] = {
        [SCHED_OUTGOING] = &outgoing, [SCHED_INCOMING] = &incoming, [SCHED_WOKEN] = &woken};

    if (is_switch(record) == (role == SCHED_WOKEN) ||
        weight_of(record, tasks[role]) == FXT_IDLE_WEIGHT)
        return 0;
    if (role == SCHED_WOKEN)
        return record->thread.tid;
    return role == SCHED_OUTGOING ? record->context_switch.outgoing.tid
                                  : record->context_switch.incoming.tid;
}

void switch_make_idle(struct fxt_record *record, enum sched_role role,
                      struct fxt_argument room[FXT_MAX_ARGUMENTS])
{
    const bool is_outgoing = role == SCHED_OUTGOING;
    const char *weight = is_outgoing ? outgoing.weight : incoming.weight;
    unsigned count = 0;

    *(is_outgoing ? &record->context_switch.outgoing : &record->context_switch.incoming) =
        (struct fxt_thread){0};
    *(is_outgoing ? &record->context_switch.outgoing_priority
                  : &record->context_switch.incoming_priority) = 0;
    if (record->kind == FXT_LEGACY_SWITCH)
        return;
    for (unsigned i = 0; i < record->argument_count && count < FXT_MAX_ARGUMENTS - 1; i++)
        if (!fxt_string_is(record->arguments[i].name, weight))
            room[count++] = record->arguments[i];
    room[count++] = (struct fxt_argument){FXT_ARGUMENT_INT32, fxt_string(weight),
                                          .signed_value = FXT_IDLE_WEIGHT};
    record->arguments = room;
    record->argument_count = count;
}

/* Returns the id that it wrote. */
static uint64_t add_task(struct flat_event *event, const struct task_fields *task, uint64_t tid,
                         int64_t weight, const struct task_names *names, enum sched_dialect dialect)
{
    bool idle = tid == 0 || weight == FXT_IDLE_WEIGHT;

    flat_event_add_text(event, task->comm,
                        fxt_string(idle ? "swapper" : task_names_thread(names, tid)));
    flat_event_add_number(event, task->id[dialect], FXT_ARGUMENT_INT32, idle ? 0 : tid);
    flat_event_add_number(event, task->priority, FXT_ARGUMENT_INT32,
                          idle ? FXT_DEFAULT_WEIGHT : (uint64_t)weight);
    return idle ? 0 : tid;
}

static uint64_t kernel_state(enum fxt_thread_state state)
{
    switch (state) {
    case FXT_THREAD_SUSPENDED:
        return TASK_STOPPED;
    case FXT_THREAD_BLOCKED:
        return TASK_SLEEPING;
    case FXT_THREAD_DYING:
        return TASK_ZOMBIE;
    case FXT_THREAD_DEAD:
        return TASK_DEAD;
    default:
        return TASK_RUNNING;
    }
}

static enum fxt_thread_state fxt_state(uint64_t state)
{
    if (state & TASK_DEAD)
        return FXT_THREAD_DEAD;
    if (state & TASK_ZOMBIE)
        return FXT_THREAD_DYING;
    if (state & (TASK_STOPPED | TASK_TRACED))
        return FXT_THREAD_SUSPENDED;
    return state & TASK_STATES ? FXT_THREAD_BLOCKED : FXT_THREAD_RUNNING;
}

uint64_t sched_event_flatten(const struct fxt_record *record, const struct task_names *names,
                             enum sched_dialect dialect, struct flat_event *event)
{
    if (!is_switch(record)) {
        flat_event_start(event, SCHED_SYSTEM, "sched_waking");
        add_task(event, &woken, record->thread.tid, weight_of(record, &woken), names, dialect);
        flat_event_add_number(event, "target_cpu", FXT_ARGUMENT_INT32, record->cpu);

        uint64_t waker = (uint64_t)argument_or(record, WAKER, FXT_ARGUMENT_KOID, 0);
        if (dialect == SCHED_LTTNG) /* whose events do not say which thread was running */
            flat_event_add_number(event, WAKER, FXT_ARGUMENT_INT32, waker);
        return waker;
    }
    flat_event_start(event, SCHED_SYSTEM, "sched_switch");
    uint64_t running = add_task(event, &outgoing, record->context_switch.outgoing.tid,
                                weight_of(record, &outgoing), names, dialect);
    flat_event_add_number(event, "prev_state", FXT_ARGUMENT_INT64,
                          kernel_state(record->context_switch.outgoing_state));
    add_task(event, &incoming, record->context_switch.incoming.tid, weight_of(record, &incoming),
             names, dialect);
    return running;
}

static uint64_t read_task(const struct flat_event *event, const struct task_fields *task,
                          struct sched_event *sched)
{
    bool is_ftrace = flat_event_field(event, task->id[SCHED_FTRACE]) != NULL;
    uint64_t tid = flat_event_number(event, task->id[is_ftrace ? SCHED_FTRACE : SCHED_LTTNG]);

    sched->tasks[sched->task_count].tid = tid;
    sched->tasks[sched->task_count++].name = flat_event_text(event, task->comm);
    sched->arguments[sched->record.argument_count++] = (struct fxt_argument){
        .type = FXT_ARGUMENT_INT32,
        .name = fxt_string(task->weight),
        .signed_value = tid ? (int32_t)flat_event_number(event, task->priority) : FXT_IDLE_WEIGHT,
    };
    return tid;
}

bool sched_event_parse(const struct flat_event *event, unsigned cpu, uint64_t running,
                       struct sched_event *sched)
{
    struct fxt_record *record = &sched->record;

    if (!g_str_has_prefix(event->name, "sched_"))
        return false;
    *sched = (struct sched_event){.record.arguments = sched->arguments};
    if (g_str_equal(event->name, "sched_switch")) {
        record->kind = FXT_SWITCH;
        record->context_switch.cpu = cpu;
        record->context_switch.outgoing_state = fxt_state(flat_event_number(event, "prev_state"));
        record->context_switch.outgoing.tid = read_task(event, &outgoing, sched);
        record->context_switch.incoming.tid = read_task(event, &incoming, sched);
        return true;
    }
    if (!g_str_equal(event->name, "sched_waking") && !g_str_has_prefix(event->name, "sched_wakeup"))
        return false;
    record->kind = FXT_WAKEUP;
    record->cpu = (uint16_t)flat_event_number(event, "target_cpu");
    record->thread.tid = read_task(event, &woken, sched);
    if (flat_event_field(event, WAKER))
        running = flat_event_number(event, WAKER);
    if (running)
        sched->arguments[record->argument_count++] = (struct fxt_argument){
            .type = FXT_ARGUMENT_KOID, .name = fxt_string(WAKER), .unsigned_value = running};
    return true;
}
