#include "cli/check/values.h"

#include "cli/check/unfold.h"
#include "formats/events/sched_event.h"

/* Perfetto rejects a record in which one of these arguments has another type. */
static const struct {
    const char *name;
    enum fxt_record_kind kind;
    enum fxt_argument_type type;
} TYPED_ARGUMENTS[] = {
    {"process", FXT_KERNEL_OBJECT, FXT_ARGUMENT_KOID},
    {"incoming_weight", FXT_SWITCH, FXT_ARGUMENT_INT32},
    {"outgoing_weight", FXT_SWITCH, FXT_ARGUMENT_INT32},
    {"weight", FXT_WAKEUP, FXT_ARGUMENT_INT32},
    {"waker", FXT_WAKEUP, FXT_ARGUMENT_KOID},
};

/* Returns the name of such an argument, or NULL. */
static const char *mistyped_argument(const struct fxt_record *record)
{
    if (record->kind == FXT_KERNEL_OBJECT && record->object.type != FXT_OBJECT_THREAD)
        return NULL;
    for (size_t rule = 0; rule < G_N_ELEMENTS(TYPED_ARGUMENTS); rule++)
        for (unsigned i = 0;
             record->kind == TYPED_ARGUMENTS[rule].kind && i < record->argument_count; i++)
            if (record->arguments[i].type != TYPED_ARGUMENTS[rule].type &&
                fxt_string_is(record->arguments[i].name, TYPED_ARGUMENTS[rule].name))
                return TYPED_ARGUMENTS[rule].name;
    return NULL;
}

static bool is_unknown_event(const struct fxt_record *record)
{
    return record->kind == FXT_UNKNOWN &&
           fxt_get(*(const uint64_t *)record->raw.data, FXT_RECORD_TYPE) == FXT_TYPE_EVENT;
}

/* Returns why Perfetto rejects the record, for g_free, or NULL. */
static char *rejection(const struct fxt_record *record)
{
    if (record->time > INT64_MAX)
        return g_strdup("the time is past 2^63 nanoseconds");
    if (record->kind == FXT_EVENT) {
        if (record->event.type != FXT_EVENT_COMPLETE || is_valid_slice(record))
            return NULL;
        return g_strdup_printf(
            "the slice '%.*s' ends %s", (int)record->name.length, record->name.text,
            record->event.end_time < record->time ? "before it starts" : "past 2^63 nanoseconds");
    }
    if (is_unknown_event(record))
        return g_strdup("this event is of an unknown type");
    if (is_scheduling(record) && scheduling_cpu(record) >= PERFETTO_CPUS)
        return g_strdup_printf("Perfetto crashes on CPU %u, as it has room for %d",
                               scheduling_cpu(record), PERFETTO_CPUS);
    const char *name = mistyped_argument(record);
    return name ? g_strdup_printf("the argument '%s' has the wrong type", name) : NULL;
}

static void check_counter(const struct fxt_record *record, uint64_t offset,
                          struct findings *findings)
{
    for (unsigned i = 0; i < record->argument_count; i++) {
        const struct fxt_argument *argument = &record->arguments[i];
        if (is_counter_value(argument))
            continue;
        findings_add(findings, FINDING_VALUE, offset,
                     "the value '%.*s' of this counter is not a number", (int)argument->name.length,
                     argument->name.text);
        findings_repair(findings, REPAIR_KEEP_NUMBERS, offset, 0);
    }
}

bool check_values(const struct fxt_record *record, uint64_t offset, struct findings *findings)
{
    g_autofree char *reason = rejection(record);
    if (reason) {
        findings_add(findings, FINDING_VALUE, offset, "%s", reason);
        findings_repair(findings, REPAIR_DROP, offset, 0);
    } else if (record->kind == FXT_EVENT && record->event.type == FXT_EVENT_COUNTER) {
        check_counter(record, offset, findings);
    }
    return !reason;
}
