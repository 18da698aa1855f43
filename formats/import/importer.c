#include "formats/import/importer.h"

#include <inttypes.h>

#include "formats/events/loss.h"
#include "formats/events/sched_event.h"

enum { PROVIDER = 1, HARD_IRQ_KEY = 1, SOFT_IRQ_KEY = 2 };

/* The interrupt events under ftrace's names, followed by those that LTTng names differently. */
static const struct interrupt_event {
    const char *name;
    unsigned key;
    bool begins;
} interrupt_events[] = {
    {"irq_handler_entry", HARD_IRQ_KEY, true}, {"irq_handler_exit", HARD_IRQ_KEY, false},
    {"softirq_entry", SOFT_IRQ_KEY, true},     {"softirq_exit", SOFT_IRQ_KEY, false},
    {"irq_softirq_entry", SOFT_IRQ_KEY, true}, {"irq_softirq_exit", SOFT_IRQ_KEY, false},
};

static const char *const softirq_names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                            "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};

void importer_init(struct importer *importer, struct fxt_writer *writer, GPtrArray *notes)
{
    *importer = (struct importer){.writer = writer,
                                  .notes = notes,
                                  .tasks = tasks_new(writer, &importer->queue),
                                  .functions = function_table_new(),
                                  .running = g_hash_table_new(NULL, NULL),
                                  .ties = g_hash_table_new(NULL, NULL)};
    fxt_writer_select_provider(writer, PROVIDER, fxt_string("import"));
}

bool importer_finish(struct importer *importer, GError **error)
{
    g_autofree char *text = NULL;

    importer->origin.threads_only = !importer->knows_processes;
    struct fxt_record origin = origin_record(&importer->origin, &text);
    fxt_write(importer->writer, &origin);
    tasks_finish(importer->tasks);
    function_table_free(importer->functions);
    g_hash_table_unref(importer->running);
    g_hash_table_unref(importer->ties);
    if (importer->stray_exits > 0)
        note_list_add(importer->notes,
                      "left out exits whose entries are not in the trace (%" PRIu64 ")",
                      importer->stray_exits);
    if (importer->lost_events > 0)
        note_list_add(importer->notes,
                      "the tracer lost %" PRIu64 " events or more; see \"%s\" in the timeline",
                      importer->lost_events, LOSS_NAME);
    return record_queue_drain(&importer->queue, write_to_fxt, importer->writer, error);
}

static uint64_t tid_at(const struct importer *importer, const struct import_context *context)
{
    if (context->thread.tid != IMPORT_UNKNOWN_TID)
        return context->thread.tid;
    return GPOINTER_TO_SIZE(g_hash_table_lookup(importer->running, GSIZE_TO_POINTER(context->cpu)));
}

static struct slice_stack *stack_at(struct importer *importer, const struct import_context *context)
{
    struct fxt_thread thread = {context->thread.pid, tid_at(importer, context)};

    /* A tid of 0 means an idle CPU, unless one of our own exports has declared a thread 0. */
    if (thread.tid == 0 && !tasks_has_thread(importer->tasks, 0))
        return tasks_cpu(importer->tasks, context->cpu);
    importer->knows_processes |= thread.pid != 0;
    return tasks_thread(importer->tasks, thread);
}

void importer_enter(struct importer *importer, const struct import_context *context,
                    uint64_t address, const struct named_function *function)
{
    slice_stack_enter(stack_at(importer, context), context->time, address, function);
}

void importer_exit(struct importer *importer, const struct import_context *context,
                   uint64_t address, const struct named_function *function, uint64_t duration)
{
    struct slice_stack *stack = stack_at(importer, context);

    if (slice_stack_exit(stack, context->time, address))
        return;
    if (!function || duration > context->time) {
        importer->stray_exits++;
        return;
    }
    slice_stack_enter(stack, context->time - duration, address, function);
    slice_stack_exit(stack, context->time, address);
}

static struct fxt_record instant_of(struct importer *importer, const struct import_context *context,
                                    const struct flat_event *event)
{
    if (event->count > FXT_MAX_ARGUMENTS)
        note_list_add(importer->notes, "FXT holds only the first %d fields of %s",
                      FXT_MAX_ARGUMENTS, event->name);
    return (struct fxt_record){.kind = FXT_EVENT,
                               .time = context->time,
                               .category = fxt_string(event->system),
                               .name = fxt_string(event->name),
                               .arguments = event->fields,
                               .argument_count = MIN(event->count, FXT_MAX_ARGUMENTS),
                               .event.type = FXT_EVENT_INSTANT};
}

static void write_instant(struct importer *importer, const struct import_context *context,
                          const struct flat_event *event)
{
    struct fxt_record record = instant_of(importer, context, event);

    record.thread = stack_at(importer, context)->thread;
    fxt_write(importer->writer, &record);
}

void importer_lost(struct importer *importer, const struct import_context *context, uint64_t count)
{
    struct flat_event event;

    flat_event_start(&event, LOSS_CATEGORY, LOSS_NAME);
    if (count > 0)
        flat_event_add_number(&event, LOSS_ARGUMENT, FXT_ARGUMENT_UINT64, count);
    write_instant(importer, context, &event);
    fxt_write(importer->writer, &(struct fxt_record){.kind = FXT_PROVIDER_EVENT,
                                                     .provider = PROVIDER,
                                                     .provider_event = FXT_PROVIDER_BUFFER_FILLED});
    importer->lost_events += MAX(count, 1);
}

static bool import_scheduling(struct importer *importer, const struct import_context *context,
                              const struct flat_event *event)
{
    struct sched_event sched;
    void *cpu = GSIZE_TO_POINTER(context->cpu), *order = NULL;

    if (g_str_equal(event->name, SCHED_TIE)) {
        g_hash_table_insert(importer->ties, cpu,
                            GSIZE_TO_POINTER(flat_event_number(event, SCHED_TIE_ORDER)));
        return true;
    }
    if (!sched_event_parse(event, context->cpu, tid_at(importer, context), &sched))
        return false;
    /* A kernel that has both sched_waking and sched_wakeup reports each wake-up twice. */
    importer->has_waking |= g_str_equal(event->name, "sched_waking");
    if (importer->has_waking && g_str_equal(event->name, "sched_wakeup"))
        return false;

    sched.record.time = context->time;
    g_hash_table_steal_extended(importer->ties, cpu, NULL, &order);
    record_queue_add_ranked(&importer->queue, &sched.record, GPOINTER_TO_SIZE(order));
    for (unsigned i = 0; i < sched.task_count; i++) {
        uint64_t tid = sched.tasks[i].tid;

        /* Keep a name from one of our own exports, which may be longer than the kernel's 15
         * bytes. */
        if (tid != 0 && !(importer->knows_processes && tasks_has_name(importer->tasks, tid)))
            tasks_name_thread(importer->tasks, tid, sched.tasks[i].name);
    }
    if (is_switch(&sched.record))
        g_hash_table_insert(importer->running, cpu,
                            GSIZE_TO_POINTER(sched.record.context_switch.incoming.tid));
    return true;
}

static char *interrupt_name(unsigned key, const struct flat_event *event)
{
    struct fxt_string handler = flat_event_text(event, "name");
    uint64_t vector = flat_event_number(event, "vec");

    if (key == HARD_IRQ_KEY)
        return g_strdup_printf("irq %.*s", (int)handler.length, handler.text);
    if (vector < G_N_ELEMENTS(softirq_names))
        return g_strdup_printf("softirq %s", softirq_names[vector]);
    return g_strdup_printf("softirq %" PRIu64, vector);
}

static void import_interrupt(struct importer *importer, const struct import_context *context,
                             const struct flat_event *event, const struct interrupt_event *kind)
{
    struct slice_stack *stack = tasks_cpu(importer->tasks, context->cpu);
    struct fxt_record record = instant_of(importer, context, event);

    if (kind->begins) {
        g_autofree char *name = interrupt_name(kind->key, event);

        record.category = fxt_string("irq");
        record.name = fxt_string(name);
        /* Interrupts of a kind do not nest, so one that is still open has lost its exit. */
        slice_stack_end(stack, kind->key, &(struct fxt_record){.time = context->time});
        slice_stack_begin(stack, kind->key, &record);
        return;
    }
    /* All that an exit adds is the handler's result. */
    record.arguments = flat_event_field(event, "ret");
    record.argument_count = record.arguments != NULL;
    importer->stray_exits += !slice_stack_end(stack, kind->key, &record);
}

static void import_own_record(struct importer *importer, struct slice_stack *stack,
                              struct fxt_record *record)
{
    uint64_t key = (uint64_t)hash_text(hash_text(0, record->category), record->name) + 1;

    if (record->event.type == FXT_EVENT_BEGIN)
        slice_stack_begin(stack, key, record);
    else if (record->event.type == FXT_EVENT_INSTANT)
        slice_stack_instant(stack, record);
    else if (record->event.type != FXT_EVENT_END || !slice_stack_end(stack, key, record))
        fxt_write(importer->writer, record);
}

static void import_flow(struct slice_stack *stack, struct flat_event event,
                        struct fxt_record record)
{
    const struct flow_place place = flat_event_take_flow_place(&event);

    if (flat_event_to_record(&event, &record))
        slice_stack_flow(stack, &record, place);
}

static void import_thread_info(struct importer *importer, uint64_t tid,
                               const struct flat_event *event)
{
    struct fxt_thread thread = {flat_event_number(event, "pid"), tid};

    importer->knows_processes = true;
    tasks_thread(importer->tasks, thread);
    tasks_name_process(importer->tasks, thread.pid, flat_event_text(event, "process"));
    tasks_name_thread(importer->tasks, tid, flat_event_text(event, "name"));
}

static bool import_own(struct importer *importer, const struct import_context *context,
                       const struct flat_event *event)
{
    if (g_str_equal(event->name, FLAT_THREAD)) {
        import_thread_info(importer, tid_at(importer, context), event);
        return true;
    }
    struct slice_stack *stack = stack_at(importer, context);
    struct fxt_record record = {.time = context->time, .thread = stack->thread};

    if (g_str_equal(event->name, FLAT_ARGUMENTS)) {
        slice_stack_annotate(stack, event->fields, event->count);
    } else if (g_str_equal(event->name, FLAT_LOG)) {
        record.kind = FXT_LOG;
        record.message = flat_event_text(event, "message");
        fxt_write(importer->writer, &record);
    } else if (!flat_event_to_record(event, &record)) {
        return false;
    } else if (record.event.type >= FXT_EVENT_FLOW_BEGIN) {
        import_flow(stack, *event, record);
    } else {
        import_own_record(importer, stack, &record);
    }
    return true;
}

void importer_event(struct importer *importer, const struct import_context *context,
                    const struct flat_event *event)
{
    if (g_str_equal(event->system, FLAT_SYSTEM) && import_own(importer, context, event))
        return;
    if (g_str_equal(event->system, SCHED_SYSTEM) && import_scheduling(importer, context, event))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(interrupt_events); i++) {
        if (g_str_equal(event->name, interrupt_events[i].name)) {
            import_interrupt(importer, context, event, &interrupt_events[i]);
            return;
        }
    }
    write_instant(importer, context, event);
}
