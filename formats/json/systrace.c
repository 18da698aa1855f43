#include "formats/json/systrace.h"

#include <inttypes.h>

#include "base/units.h"
#include "formats/events/sched_event.h"
#include "formats/json/text.h"

struct systrace {
    const struct task_names *names;
    struct spool *file;
    GString *line;
    bool started;
};

/* ftrace's text has no quoting, so any byte that is special there or in JSON becomes an
 * underscore. */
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

static void append_line(GString *line, const struct fxt_record *record,
                        const struct task_names *names)
{
    struct flat_event event;
    uint64_t tid = sched_event_flatten(record, names, SCHED_FTRACE, &event);

    append_name(line, fxt_string(tid ? task_names_thread(names, tid) : "<idle>"));
    g_string_append_printf(line, "-%" PRIu64 " [%03u] .... %" PRIu64 ".%09" PRIu64 "%s: %s:", tid,
                           scheduling_cpu(record), record->time / NS_PER_SECOND,
                           record->time % NS_PER_SECOND,
                           needs_another_digit(record->time, NS_PER_SECOND) ? "1" : "", event.name);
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

static void write_line(void *context, const struct fxt_record *record)
{
    struct systrace *text = context;

    g_string_assign(text->line, text->started ? "" : ",\n\"systemTraceEvents\":\"# tracer: nop\\n");
    append_line(text->line, record, text->names);
    spool_write(text->file, text->line->str, text->line->len);
    text->started = true;
}

bool systrace_write(struct record_queue *scheduling, const struct task_names *names,
                    struct spool *file, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct systrace text = {names, file, line, false};
    bool written = record_queue_drain(scheduling, write_line, &text, error);

    if (text.started)
        spool_write(file, "\"", 1);
    return written;
}
