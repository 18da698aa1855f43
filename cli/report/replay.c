#include "cli/report/replay.h"

#include <inttypes.h>

#include "analysis/slices/profile_load.h"
#include "analysis/slices/sorter.h"
#include "base/units.h"
#include "cli/common/input.h"
#include "cli/common/patterns.h"
#include "cli/common/profile_input.h"
#include "cli/report/report_header.h"
#include "cli/term/messages.h"
#include "cli/term/progress.h"
#include "cli/term/text.h"
#include "support/format_number.h"
#include "support/patterns.h"

enum { INDENTED_LEVELS = 40, DURATION_WIDTH = 8, OUTSIDE = -1 };

/* A duration is known only on leaving a slice, so slices are collected then, and sorted back into
 * the order in which they were entered. */
struct replay {
    const struct slice_set *set;
    const struct call_limits *limits;
    bool *starts;  /* for each label: whether its slices are shown even outside one that is */
    int64_t depth; /* of the outermost slice being shown, or OUTSIDE */
    struct disk_sort *shown;
};

static const struct slice_label *label_at(const struct slice_set *set, uint32_t index)
{
    return &g_array_index(set->labels, struct slice_label, index);
}

static int as_entered(gconstpointer left, gconstpointer right)
{
    const struct slice *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static void enter(void *context, const struct slice *slice)
{
    struct replay *replay = context;
    if (replay->depth == OUTSIDE && replay->starts[slice->label])
        replay->depth = slice->depth;
}

static void leave(void *context, const struct slice *slice)
{
    struct replay *replay = context;
    if (replay->depth == OUTSIDE)
        return;
    struct slice shown = *slice;
    shown.depth -= (uint32_t)replay->depth;
    if (shown.depth < replay->limits->depth && shown.end - shown.start >= replay->limits->min_ns)
        disk_sort_add(replay->shown, &shown);
    if (shown.depth == 0)
        replay->depth = OUTSIDE;
}

static void print_thread(const struct slice_thread *thread, FILE *stream)
{
    g_autofree char *name = id_and_name(thread->id.tid, thread->name);
    g_autofree char *process = id_and_name(thread->id.pid, thread->process);
    text_paragraph(stream, CLI_CYAN, NULL, "Thread %s of process %s", name, process);
    fprintf(stream, "%s%14s  %*s  function%s\n", cli_style(stream, CLI_BOLD), "start (s)",
            DURATION_WIDTH, "duration", cli_style(stream, CLI_PLAIN));
}

static void append_slice(GString *line, const struct slice_set *set, const struct slice *slice,
                         const char *values)
{
    const uint64_t second = NS_PER_SECOND;
    const struct slice_label *label = label_at(set, slice->label);
    uint64_t start = slice->start - set->start_ns;
    struct number_text duration = duration_text(slice->end - slice->start);
    g_string_append_printf(line, "%4" PRIu64 ".%09" PRIu64 "  %*s%s  %*s", start / second,
                           start % second,
                           MAX(DURATION_WIDTH - (int)g_utf8_strlen(duration.text, -1), 0), "",
                           duration.text, 2 * (int)MIN(slice->depth, INDENTED_LEVELS), "");
    if (slice->depth > INDENTED_LEVELS)
        g_string_append_printf(line, "[%u] ", slice->depth + 1);
    g_autofree char *call = values ? name_with_values(profile_name(label->name), values) : NULL;
    const char *name = call ? call : profile_name(label->name);
    cli_append_printable(line, name, strlen(name));
    if (label->object) {
        g_string_append(line, " on ");
        cli_append_printable(line, label->object, strlen(label->object));
    }
    g_string_append_c(line, '\n');
}

static bool print_slices(struct replay *replay, unsigned top, FILE *stream, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    uint32_t thread = UINT32_MAX;
    uint64_t count = 0;
    for (const struct slice *slice; (top == 0 || count < top) && !ferror(stream) &&
                                    (slice = disk_sort_next(replay->shown, error));
         count++) {
        if (slice->thread != thread) {
            fputs(count ? "\n" : "", stream);
            thread = slice->thread;
            print_thread(&g_array_index(replay->set->threads, struct slice_thread, thread), stream);
        }
        g_string_truncate(line, 0);
        append_slice(line, replay->set, slice,
                     slice_values_find(replay->set->values, slice, error));
        if (*error)
            break;
        fwrite(line->str, 1, line->len, stream);
    }
    if (count == 0 && !*error)
        cli_note("the timeline has no such calls");
    return !*error;
}

static void print_caveats(const struct profile *stored, FILE *stream)
{
    report_header_print_caveats(stored, stream);
    if (stored->run.calls_kept < stored->run.calls_seen)
        text_paragraph(stream, CLI_YELLOW, "Note",
                       "the timeline keeps %s of %s, the longest; FXTPROF_BUDGET=all keeps all",
                       count_text(stored->run.calls_kept).text,
                       counted(stored->run.calls_seen, "call").text);
}

/* Sets a flag in `chosen` for each label. Returns as pattern_option_check does. */
static bool choose_labels(const struct slice_set *set, const struct profile *stored,
                          const char *pattern, bool *chosen)
{
    g_autoptr(PatternOption) option =
        pattern_option_new("--function", (const char *[]){pattern, NULL});
    if (option)
        pattern_option_learn_modules(option, stored);
    for (unsigned i = 0; i < set->labels->len; i++) {
        const struct slice_label *label = label_at(set, i);
        chosen[i] = !option || pattern_option_match_slice(option, label->name, label->source);
    }
    return pattern_option_check(option);
}

int replay_calls(const char *path, const char *pattern, const struct call_limits *limits,
                 unsigned top, FILE *stream)
{
    struct fxt_reader *reader = cli_open_trace(path);
    if (!reader)
        return CLI_FAILURE;
    g_autoptr(GError) error = NULL;
    struct profile *stored;
    struct slice_set *set = slice_set_read(reader, &stored, &error);
    cli_close_trace(reader);
    if (!set)
        return cli_fail_with(error);

    g_autofree bool *starts = g_new(bool, set->labels->len);
    if (!choose_labels(set, stored, pattern, starts)) {
        profile_free(stored);
        slice_set_free(set);
        return CLI_FAILURE;
    }
    struct replay replay = {set, limits, starts, OUTSIDE,
                            disk_sort_new(sizeof(struct slice), as_entered, SORTER_MEMORY)};
    struct slice_visitor visitor = {enter, leave, NULL, &replay};
    bool done = slice_set_walk(set, &visitor, cli_show_sorting_progress, &error);
    cli_progress_clear();
    if (done && stored)
        print_caveats(stored, stream);
    done = done && print_slices(&replay, top, stream, &error);

    disk_sort_free(replay.shown);
    profile_free(stored);
    slice_set_free(set);
    return done ? CLI_SUCCESS : cli_fail_with(error);
}
