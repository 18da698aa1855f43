#include "formats/systrace.h"

#include <inttypes.h>

#include "formats/packed_record.h"
#include "formats/scheduling.h"
#include "formats/time_sorter.h"

enum { NS_PER_SECOND = 1000000000 };

struct systrace {
    struct time_sorter *sorter; /* from the first record on */
    GError *error;
};

struct systrace *systrace_new(void)
{
    return g_new0(struct systrace, 1);
}

void systrace_free(struct systrace *systrace)
{
    g_clear_pointer(&systrace->sorter, time_sorter_free);
    g_clear_error(&systrace->error);
    g_free(systrace);
}

void systrace_add(struct systrace *systrace, const struct fxt_record *record)
{
    struct sort_item item = {.time = record->time, .size = (uint32_t)packed_record_size(record)};

    if (!systrace->sorter && !systrace->error)
        systrace->sorter = time_sorter_new(false, &systrace->error);
    if (systrace->sorter)
        packed_record_store(time_sorter_add(systrace->sorter, item), record);
}

/* The text has no quoting, so a name keeps only what means nothing there or in JSON. */
static void append_name(GString *line, struct fxt_string name)
{
    if (name.length == 0)
        g_string_append(line, "<...>");
    for (size_t i = 0; i < name.length; i++) {
        char byte = name.text[i];

        g_string_append_c(line, g_ascii_isgraph(byte) && !strchr("\"\\=[]()", byte) ? byte : '_');
    }
}

static const char *state_letter(enum fxt_thread_state state)
{
    static const char *const letters[] = {"R", "R", "T", "S", "Z", "X"};

    return state < G_N_ELEMENTS(letters) ? letters[state] : "R";
}

static void append_line(GString *line, const struct fxt_record *record, const struct names *names)
{
    struct flat_event event;
    uint64_t tid = scheduling_to_event(record, names, SCHED_FTRACE, &event);

    append_name(line, fxt_string(tid ? names_thread(names, tid) : "<idle>"));
    g_string_append_printf(line, "-%" PRIu64 " [%03u] .... %" PRIu64 ".%09" PRIu64 ": %s:", tid,
                           scheduling_cpu(record), record->time / NS_PER_SECOND,
                           record->time % NS_PER_SECOND, event.name);
    for (const struct fxt_argument *field = event.fields; field < event.fields + event.count;
         field++) {
        g_string_append_printf(line, " %.*s=", (int)field->name.length, field->name.text);
        if (field->type == FXT_ARGUMENT_STRING)
            append_name(line, field->string);
        else if (fxt_string_is(field->name, "prev_state"))
            g_string_append_printf(line, "%s ==>",
                                   state_letter(record->context_switch.outgoing_state));
        else
            g_string_append_printf(line, "%" PRId64, field->signed_value);
    }
    g_string_append(line, "\\n");
}

bool systrace_write(struct systrace *systrace, const struct names *names, struct spool *file,
                    GError **error)
{
    if (systrace->sorter) {
        g_autoptr(GString) line = g_string_new(",\n\"systemTraceEvents\":\"# tracer: nop\\n");

        for (struct sort_item *item;
             (item = time_sorter_next(systrace->sorter, &systrace->error));) {
            append_line(line, packed_record_open(item + 1), names);
            spool_write(file, line->str, line->len);
            g_string_truncate(line, 0);
        }
        spool_write(file, "\"", 1);
    }
    if (systrace->error)
        g_propagate_error(error, g_error_copy(systrace->error));
    return !systrace->error;
}
