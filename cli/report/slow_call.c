#include "cli/report/slow_call.h"

#include <inttypes.h>

#include "analysis/slices/slices.h"
#include "cli/report/stacks.h"
#include "cli/term/text.h"
#include "fxt/read/reader.h"
#include "support/format_number.h"
#include "support/patterns.h"

enum { CALLEE_ROWS = 5, WAIT_ROWS = 3, SAMPLE_ROWS = 3 };

/* An instant of the manager's, on one thread. */
struct mark {
    struct fxt_thread thread;
    uint64_t time;
};

struct open_slice {
    bool is_outermost; /* of its row, so that recursion counts once */
    uint64_t children_ns;
};

struct slow_call {
    const char *reason; /* "NAME, which took TIME" */
    struct mark end;
    char *name;
    char *text; /* the name, with the call's values if it has any */
    uint64_t took_ns, limit_ns;
    GArray *wraps; /* of struct mark: a ring has nothing from before these */

    struct slice_set *slices;
    GArray *open;            /* of struct open_slice, from the slow call in; empty outside it */
    GHashTable *open_rows;   /* those of `open` */
    struct table_row **rows; /* by label */
    struct table *callees, *waits;
    bool is_found;
};

enum { NAME, SHARE, TOTAL, SELF, COUNT, DETAIL, COLUMNS };

static struct table *new_table(const char *name, const char *count, const char *detail,
                               enum column_type detail_type)
{
    const struct column columns[COLUMNS] = {
        [NAME] = {name, name, COLUMN_TEXT, 5, 0},
        [SHARE] = {"share", "share", COLUMN_PERCENT, 1, 0},
        [TOTAL] = {"time", "time", COLUMN_DURATION, 2, 0},
        [SELF] = {"self", "self", COLUMN_DURATION, 0, 3},
        [COUNT] = {"count", count, COLUMN_COUNT, 4, 2},
        [DETAIL] = {"detail", detail, detail_type, 6, 1},
    };

    return table_new(columns, COLUMNS);
}

static const char *reason_of(const struct profile *profile)
{
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const char *text = PROFILE_ROW(profile->notes, note, i)->text;
        if (text && g_str_has_prefix(text, PROFILE_SNAPSHOT) && strstr(text, PROFILE_WHICH_TOOK))
            return text + strlen(PROFILE_SNAPSHOT);
    }
    return NULL;
}

static const struct fxt_argument *argument_of(const struct fxt_record *record, const char *name,
                                              enum fxt_argument_type type)
{
    for (unsigned i = 0; i < record->argument_count; i++)
        if (record->arguments[i].type == type && fxt_string_is(record->arguments[i].name, name))
            return &record->arguments[i];
    return NULL;
}

/* The snapshot was taken for the latest trigger of the name that its reason gives. */
static void read_trigger(struct slow_call *call, const struct fxt_record *record)
{
    const struct fxt_argument *name = argument_of(record, "slow", FXT_ARGUMENT_STRING);
    const struct fxt_argument *took = argument_of(record, "took_ns", FXT_ARGUMENT_UINT64);
    const struct fxt_argument *limit = argument_of(record, "limit_ns", FXT_ARGUMENT_UINT64);
    /* The reason may have only the start of a long name. */
    const size_t length = (size_t)(g_strrstr(call->reason, PROFILE_WHICH_TOOK) - call->reason);

    if (!name || !took || !limit || record->time < call->end.time || name->string.length < length ||
        name->string.length == 0 || memcmp(name->string.text, call->reason, length) != 0)
        return;
    g_free(call->name);
    call->name = g_strndup(name->string.text, name->string.length);
    call->end = (struct mark){record->thread, record->time};
    call->took_ns = MIN(took->unsigned_value, record->time);
    call->limit_ns = limit->unsigned_value;
}

static void read_instant(struct slow_call *call, const struct fxt_record *record)
{
    const struct fxt_argument *wrapped = argument_of(record, "wrapped", FXT_ARGUMENT_BOOL);
    const struct mark mark = {record->thread, record->time};

    if (fxt_string_is(record->name, "trigger"))
        read_trigger(call, record);
    else if (wrapped && wrapped->unsigned_value)
        g_array_append_val(call->wraps, mark);
}

static bool read_timeline(struct slow_call *call, const char *path)
{
    struct fxt_reader *reader = g_file_test(path, G_FILE_TEST_IS_REGULAR) && strcmp(path, "-") != 0
                                    ? fxt_reader_open(path, NULL)
                                    : NULL;

    if (!reader)
        return false;
    for (const struct fxt_record *record; (record = fxt_reader_next(reader, NULL));) {
        slice_set_feed(call->slices, record);
        if (record->kind == FXT_EVENT && fxt_string_is(record->category, "fxtprof"))
            read_instant(call, record);
    }
    fxt_reader_close(reader);
    slice_set_finish(call->slices);
    return call->name;
}

static bool is_its_thread(const struct slow_call *call, struct fxt_thread thread)
{
    return thread.pid == call->end.thread.pid && thread.tid == call->end.thread.tid;
}

static const struct slice_label *label_of(const struct slow_call *call, const struct slice *slice)
{
    return &g_array_index(call->slices->labels, struct slice_label, slice->label);
}

/* The call was timed by the program, and its slice by the manager, so their starts differ a
 * little. */
static bool may_be_slow_call(const struct slow_call *call, const struct slice *slice)
{
    const uint64_t start = call->end.time - call->took_ns;
    const uint64_t slack = call->took_ns / 100;

    return slice->start + slack >= start && slice->start <= call->end.time &&
           is_its_thread(
               call, g_array_index(call->slices->threads, struct slice_thread, slice->thread).id) &&
           g_strcmp0(label_of(call, slice)->name, call->name) == 0;
}

static struct table_row *row_for(struct slow_call *call, const struct slice_label *label)
{
    const bool is_wait = label->wait != WAIT_MARK_NONE || g_strcmp0(label->category, "io") == 0;
    const char *detail = is_wait ? label->object : label->source;
    struct table *table = is_wait ? call->waits : call->callees;
    const char *key = g_string_chunk_insert_const(
        table->strings,
        table_printf(table, "%s %s", profile_name(label->name), profile_name(detail)));
    struct table_row *row = table_group(table, key, profile_name(label->name));

    row->cells[DETAIL].text = detail;
    return row;
}

static void on_enter(void *context, const struct slice *slice)
{
    struct slow_call *call = context;

    if (call->is_found || (call->open->len == 0 && !may_be_slow_call(call, slice)))
        return;
    if (call->open->len == 0) {
        g_free(call->text);
        call->text =
            name_with_values(call->name, slice_values_find(call->slices->values, slice, NULL));
    }
    if (!call->rows[slice->label])
        call->rows[slice->label] = row_for(call, label_of(call, slice));
    const struct open_slice open = {g_hash_table_add(call->open_rows, call->rows[slice->label])};
    g_array_append_val(call->open, open);
}

static void clear_figures(struct table *table)
{
    for (unsigned i = 0; i < table->rows->len; i++) {
        union cell *cells = table_row(table, i)->cells;
        cells[TOTAL].number = cells[SELF].number = cells[COUNT].number = 0;
    }
}

/* Only its end tells the slow call from a quick one just before it. */
static void end_candidate(struct slow_call *call, uint64_t ns)
{
    call->is_found = ns > call->took_ns / 2;
    if (call->is_found)
        return;
    clear_figures(call->callees);
    clear_figures(call->waits);
}

static void on_leave(void *context, const struct slice *slice)
{
    struct slow_call *call = context;
    const uint64_t ns = slice->end - slice->start;

    if (call->open->len == 0)
        return;
    struct open_slice *open = &g_array_index(call->open, struct open_slice, call->open->len - 1);
    struct table_row *row = call->rows[slice->label];
    row->cells[COUNT].number++;
    row->cells[SELF].number += ns - MIN(ns, open->children_ns);
    if (open->is_outermost) {
        row->cells[TOTAL].number += ns;
        g_hash_table_remove(call->open_rows, row);
    }
    if (call->open->len > 1)
        open[-1].children_ns += ns;
    else
        end_candidate(call, ns);
    g_array_set_size(call->open, call->open->len - 1);
}

static struct table *sampled_functions(const struct slow_call *call, const struct profile *profile)
{
    struct table *table = new_table("sampled in", "samples", "source", COLUMN_PATH);

    for (unsigned i = 0; i < profile->sample_points->len; i++) {
        const struct profile_sample_point *point =
            PROFILE_ROW(profile->sample_points, sample_point, i);
        const struct profile_symbol *top = stack_top(profile, point->stack);
        if (!top || call->end.time - point->time_ns > call->took_ns ||
            !is_its_thread(call, (struct fxt_thread){point->pid, point->tid}))
            continue;
        union cell *sum = table_group(table, top->name, profile_name(top->name))->cells;
        sum[COUNT].number += point->samples;
        sum[TOTAL].number += point->samples * profile->run.sample_period_ns;
        sum[DETAIL].text = top->file;
    }
    return table;
}

static bool is_counted(const struct table_row *row, const void *unused)
{
    (void)unused;
    return row->cells[COUNT].number > 0;
}

static void print_rows(const struct slow_call *call, struct table *table, unsigned rows,
                       FILE *stream)
{
    for (unsigned i = 0; i < table->rows->len; i++) {
        union cell *cells = table_row(table, i)->cells;
        cells[SHARE].real = MIN(percent_of(cells[TOTAL].number, call->took_ns), 100);
    }
    table_keep_if(table, is_counted, NULL);
    /* Self time finds the culprit at any depth, where totals would list only its callers. */
    table_sort(table, table->columns[SELF].place ? SELF : TOTAL);
    table_keep_first(table, rows);
    table->rows_left_out = 0;
    if (table->rows->len > 0)
        fputc('\n', stream);
    table_print_text(table, stream);
}

static void print_slow_call(const struct slow_call *call, const struct report *report)
{
    struct table *samples = sampled_functions(call, report->profile);

    text_paragraph(report->stream, CLI_RED, "Slow",
                   "%s took %s on thread %" PRIu64 ", over its limit of %s",
                   call->is_found ? call->text : call->name, duration_text(call->took_ns).text,
                   call->end.thread.tid, duration_text(call->limit_ns).text);
    for (unsigned i = 0; i < call->wraps->len; i++) {
        const struct mark *wrap = &g_array_index(call->wraps, struct mark, i);
        if (is_its_thread(call, wrap->thread) && call->end.time - wrap->time < call->took_ns)
            text_paragraph(report->stream, CLI_YELLOW, "Window",
                           "its callees and waits are known only for its last %s; the time before "
                           "counts as its own",
                           duration_text(call->end.time - wrap->time).text);
    }
    call->callees->columns[SELF].place = 3;
    print_rows(call, call->callees, CALLEE_ROWS, report->stream);
    print_rows(call, call->waits, WAIT_ROWS, report->stream);
    print_rows(call, samples, SAMPLE_ROWS, report->stream);
    fputc('\n', report->stream);
    table_free(samples);
}

void slow_call_print(const struct report *report, const char *path)
{
    struct slow_call call = {reason_of(report->profile)};

    if (!call.reason)
        return;
    call.wraps = g_array_new(false, false, sizeof(struct mark));
    call.open = g_array_new(false, false, sizeof(struct open_slice));
    call.open_rows = g_hash_table_new(NULL, NULL);
    call.slices = slice_set_new();
    call.slices->values = slice_values_new();
    call.callees = new_table("function", "calls", "source", COLUMN_PATH);
    call.waits = new_table("waiting in", "waits", "for", COLUMN_TEXT);
    if (read_timeline(&call, path)) {
        call.rows = g_new0(struct table_row *, call.slices->labels->len);
        if (slice_set_walk(call.slices, &(struct slice_visitor){on_enter, on_leave, NULL, &call},
                           NULL, NULL))
            print_slow_call(&call, report);
    }
    table_free(call.callees);
    table_free(call.waits);
    slice_set_free(call.slices);
    g_array_unref(call.wraps);
    g_array_unref(call.open);
    g_hash_table_unref(call.open_rows);
    g_free(call.rows);
    g_free(call.name);
    g_free(call.text);
}
