#include "cli/report/report_header.h"

#include <inttypes.h>

#include "analysis/views/corrected.h"
#include "analysis/views/leaks.h"
#include "analysis/views/unfinished.h"
#include "cli/term/messages.h"
#include "cli/term/text.h"
#include "formats/json/text.h"
#include "support/format_number.h"

#define WINDOW_CAVEAT "these figures cover only a window of the run, not all of it"
#define OTHER_VIEWS "try `fxtprof report --by lock` or `--by heap`."

/* A part of the resident size is named if it is at least a tenth. */
enum { NOTABLE_PARTS = 10, LEAST_UNEXPLAINED_BYTES = 16 << 20 };

struct totals {
    uint64_t processes, threads;
    uint64_t elapsed_ns, stall_ns, muted_functions;
    uint64_t allocations, allocated_bytes, leaked_blocks, leaked_bytes;
    struct profile_wait worst_lock; /* all its waits together */
};

const char *no_calls_advice(const struct profile *profile)
{
    if (profile->run.observed)
        return "The program was observed from outside, which shows no calls or allocations. Try "
               "`fxtprof report --by cpu` or `--by lock`.";
    if (!profile->run.patch)
        return "No calls were recorded. To see them, record with `-P auto`, or compile the program "
               "with the flags that `fxtprof flags` prints. Waits and allocations need "
               "neither: " OTHER_VIEWS;
    if (profile->run.patched_functions == 0)
        return "No calls were recorded, since no function was patched. For waits and "
               "allocations, " OTHER_VIEWS;
    return "No calls were recorded: no patched function was called, or a filter or pause hid the "
           "calls. For waits and allocations, " OTHER_VIEWS;
}

static struct profile_wait find_worst_lock(const struct profile *profile)
{
    g_autoptr(GHashTable) locks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct profile_wait worst = {0};
    for (unsigned i = 0; i < profile->waits->len; i++) {
        const struct profile_wait *wait = PROFILE_ROW(profile->waits, wait, i);
        if (!wait->contention)
            continue;
        struct profile_wait *lock = g_hash_table_lookup(locks, wait->object);
        if (!lock) {
            lock = g_new0(struct profile_wait, 1);
            lock->object = profile_name(wait->object);
            g_hash_table_insert(locks, (char *)wait->object, lock);
        }
        lock->waits += wait->waits;
        lock->wait_ns += wait->wait_ns;
        if (lock->wait_ns >= worst.wait_ns)
            worst = *lock;
    }
    return worst;
}

static struct totals add_up(const struct profile *profile)
{
    const struct profile_run *run = &profile->run;
    struct totals totals = {.elapsed_ns = run->end_ns - MIN(run->start_ns, run->end_ns),
                            .worst_lock = find_worst_lock(profile)};
    g_autoptr(GHashTable) pids = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < profile->threads->len; i++) {
        struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);
        totals.threads += profile_threads_in_row(thread);
        totals.processes += thread->folded_processes
                                ? thread->folded_processes
                                : g_hash_table_add(pids, &thread->pid) != FALSE;
        totals.stall_ns += thread->stall_ns;
    }
    for (unsigned i = 0; i < profile->functions->len; i++)
        totals.muted_functions += PROFILE_ROW(profile->functions, function, i)->muted;
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        totals.allocations += site->allocations;
        totals.allocated_bytes += site->bytes;
        totals.leaked_blocks += site->leaked_blocks;
        totals.leaked_bytes += site->leaked_bytes;
    }
    return totals;
}

static void print_time(const struct profile *profile, const struct totals *totals, FILE *stream)
{
    const struct profile_run *run = &profile->run;
    g_autoptr(GString) text = g_string_new(duration_text(totals->elapsed_ns).text);
    if (totals->threads > 0)
        g_string_append_printf(text, ", %s", counted(totals->threads, "thread").text);
    if (totals->processes > 1)
        g_string_append_printf(text, " in %s", counted(totals->processes, "process").text);
    if (run->host)
        g_string_append_printf(text, ", on %s", run->host);
    if (run->rank)
        g_string_append_printf(text, ", rank %s", run->rank);
    text_paragraph(stream, CLI_BOLD, "Time", "%s", text->str);
}

static void print_calls(const struct profile *profile, const struct totals *totals, FILE *stream)
{
    const struct profile_run *run = &profile->run;
    if (run->calls_seen == 0)
        return;
    g_autoptr(GString) text = g_string_new(count_text(run->calls_seen).text);
    g_string_append_printf(text, " of %s", counted(profile->functions->len, "function").text);
    uint64_t in_rows = 0;
    for (unsigned i = 0; i < profile->functions->len; i++)
        in_rows += PROFILE_ROW(profile->functions, function, i)->calls;
    if (run->from_events)
        g_string_append(text, ", counted from the timeline: the trace stores no profile");
    else if (run->calls_kept < run->calls_seen)
        g_string_append_printf(text, ", %s counted here; the timeline keeps %s",
                               in_rows < run->calls_seen ? count_text(in_rows).text : "all",
                               count_text(run->calls_kept).text);
    text_paragraph(stream, CLI_BOLD, "Calls", "%s", text->str);
    if (!profile_has_corrections(profile))
        return;

    double hook_ns = ((double)run->probe_inside_ps + (double)run->probe_outside_ps) / 1000;
    g_string_printf(text, "%.1f ns a call, %s in all", hook_ns,
                    duration_text((uint64_t)MIN(hook_ns * (double)run->calls_seen, 1e19)).text);
    if (totals->stall_ns)
        g_string_append_printf(text, ", and %s of waiting for the manager",
                               duration_text(totals->stall_ns).text);
    text_paragraph(stream, CLI_BOLD, "Hooks", "%s", text->str);
}

static void print_patching(const struct profile *profile, FILE *stream)
{
    if (!profile->run.patch)
        return;
    g_autoptr(GString) text =
        g_string_new(counted(profile->run.patched_functions, "function").text);
    if (profile->unpatched->len > 0)
        g_string_append_printf(text, " patched; %s left alone (--by unpatched)",
                               count_text(profile->unpatched->len).text);
    else
        g_string_append(text, " patched");
    text_paragraph(stream, CLI_BOLD, "Patch", "%s", text->str);
}

static bool has_heap(const struct profile *profile, const struct totals *totals)
{
    return profile->run.peak_heap_bytes > 0 || totals->allocations > 0;
}

static void print_heap(const struct profile *profile, const struct totals *totals, FILE *stream)
{
    if (!has_heap(profile, totals))
        return;
    g_autoptr(GString) text = g_string_new("peak ");
    g_string_append(text, bytes_text(profile->run.peak_heap_bytes).text);
    /* The other figures are sums over all processes, so what is live can exceed this peak. */
    if (profile->processes->len > 1)
        g_string_append(text, " in the largest process");
    if (totals->allocations)
        g_string_append_printf(text, "; %s in %s", bytes_text(totals->allocated_bytes).text,
                               counted(totals->allocations, "allocation").text);
    if (totals->leaked_blocks)
        g_string_append_printf(text, "; %s in %s %s", bytes_text(totals->leaked_bytes).text,
                               counted(totals->leaked_blocks, "block").text,
                               leaks_wording(profile));
    g_autofree char *doubt = leaks_describe_doubt(profile);
    if (doubt)
        g_string_append_printf(text, " (%s)", doubt);
    if (profile->run.heap_sample_bytes)
        g_string_append_printf(text, " (estimates, from a sample every %s)",
                               bytes_text(profile->run.heap_sample_bytes).text);
    text_paragraph(stream, CLI_BOLD, "Heap", "%s", text->str);
}

/* Small programs are mostly libraries, which is no news. */
static bool heap_explains_little(const struct profile_resident *resident)
{
    const uint64_t size = profile_resident_without_buffers(resident);

    return resident->has_heap && resident->heap_bytes < size / 2 &&
           size - resident->heap_bytes >= LEAST_UNEXPLAINED_BYTES;
}

static void append_other_memory(GString *text, const struct profile *profile,
                                const struct profile_resident *resident)
{
    const uint64_t notable = resident->peak_bytes / NOTABLE_PARTS;

    g_string_append_printf(text, "; the heap explains little of it (%s)",
                           bytes_text(resident->heap_bytes).text);
    if (resident->mapped_bytes >= notable)
        g_string_append_printf(text, "; up to %s came from mmap (--by mmap)",
                               bytes_text(resident->mapped_bytes).text);
    if (resident->file_bytes >= notable)
        g_string_append_printf(text, "; %s is code and mapped files",
                               bytes_text(resident->file_bytes).text);
    if (resident->heap_bytes + resident->mapped_bytes + resident->file_bytes +
            resident->shared_bytes <
        resident->peak_bytes / 2)
        g_string_append_printf(
            text, "; the rest may be %sstatic data, stacks or the allocator's overhead",
            profile->run.window_only ? "older than the window, " : "");
}

static void print_resident(const struct profile *profile, const struct totals *totals, FILE *stream)
{
    const struct profile_resident *resident = profile_largest_resident(profile);
    if (!resident)
        return;
    g_autoptr(GString) text = g_string_new("peak resident size ");
    g_string_append_printf(text, "%s%s", resident->is_lower_bound ? "at least " : "",
                           bytes_text(resident->peak_bytes).text);
    if (totals->processes > 1 && resident->name)
        g_string_append_printf(text, ", in %s (%" PRIu64 ")", resident->name, resident->pid);
    if (resident->has_heap && resident->shared_bytes >= resident->peak_bytes / NOTABLE_PARTS)
        g_string_append_printf(text, ", with %s of trace buffers and other shared memory",
                               bytes_text(resident->shared_bytes).text);
    if (heap_explains_little(resident))
        append_other_memory(text, profile, resident);
    text_paragraph(stream, CLI_BOLD, "Memory", "%s", text->str);
}

static void print_waits(const struct profile *profile, const struct totals *totals, FILE *stream)
{
    const struct profile_wait *worst = &totals->worst_lock;
    if (worst->waits)
        text_paragraph(stream, CLI_BOLD, "Locks", "the worst is %s: %s in %s", worst->object,
                       duration_text(worst->wait_ns).text, counted(worst->waits, "wait").text);
    g_autoptr(unfinished_waits) unfinished = unfinished_new(profile);
    const GPtrArray *deadlocks = unfinished->deadlocks;
    if (unfinished->stuck)
        text_paragraph(stream, deadlocks->len ? CLI_RED : CLI_BOLD, "Stuck",
                       "%s still waiting at the end%s", counted(unfinished->stuck, "thread").text,
                       deadlocks->len ? ", with a deadlock" : "");
}

/* The line of the heap gives the notes of missed frees itself. */
static void print_caveats(const struct profile *profile, bool has_heap_line, FILE *stream)
{
    if (profile->run.window_only)
        text_paragraph(stream, CLI_YELLOW, "Window", WINDOW_CAVEAT);
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        if (note->lost)
            text_paragraph(stream, CLI_RED, "Lost", "%s (%s)", profile_name(note->text),
                           count_text(note->lost).text);
        else if (!has_heap_line || !note_is_of_missed_frees(note))
            text_paragraph(stream, CLI_YELLOW, "Note", "%s", profile_name(note->text));
    }
}

void report_header_print_caveats(const struct profile *profile, FILE *stream)
{
    print_caveats(profile, false, stream);
}

void report_header_print(const struct profile *profile, const char *path, FILE *stream)
{
    struct totals totals = add_up(profile);
    text_paragraph(stream, CLI_BOLD, profile->run.command ? "Run" : "Trace", "%s",
                   profile->run.command ? profile->run.command : path);
    print_time(profile, &totals, stream);
    print_calls(profile, &totals, stream);
    print_patching(profile, stream);
    print_resident(profile, &totals, stream);
    print_heap(profile, &totals, stream);
    print_waits(profile, &totals, stream);
    if (totals.muted_functions)
        text_paragraph(stream, CLI_YELLOW, "Muted",
                       "%s, counted only until muted; later time is in the callers",
                       counted(totals.muted_functions, "function").text);
    print_caveats(profile, has_heap(profile, &totals), stream);
}

void report_header_warn(const struct profile *profile, const char *path)
{
    if (profile->run.window_only)
        cli_warn("%s: " WINDOW_CAVEAT, path);
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        if (note->lost || profile->run.from_events)
            cli_warn("%s: %s", path, profile_name(note->text));
    }
}

void report_header_warn_of_estimates(const struct profile *profile, const char *path)
{
    if (profile->run.heap_sample_bytes)
        cli_warn("%s: the heap's figures are estimates, from a sample of its blocks", path);
}

void report_header_warn_of_leaks(const struct profile *profile, const char *path)
{
    g_autofree char *doubt = leaks_describe_doubt(profile);

    if (doubt)
        cli_warn("%s: %s", path, doubt);
}

static void append_text(GString *json, const char *key, const char *text)
{
    g_string_append_printf(json, "\"%s\": ", key);
    if (text)
        json_append_string(json, fxt_string(text));
    else
        g_string_append(json, "null");
    g_string_append(json, ", ");
}

void report_header_print_json(const struct profile *profile, FILE *stream)
{
    const struct profile_run *run = &profile->run;
    struct totals totals = add_up(profile);
    const struct profile_resident *resident = profile_largest_resident(profile);
    g_autofree char *doubt = leaks_describe_doubt(profile);
    g_autoptr(GString) json = g_string_new(NULL);
    append_text(json, "command", run->command);
    append_text(json, "host", run->host);
    append_text(json, "rank", run->rank);
    append_text(json, "worst_lock", totals.worst_lock.object);
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"elapsed_ns", totals.elapsed_ns},
        {"processes", totals.processes},
        {"threads", totals.threads},
        {"calls", run->calls_seen},
        {"calls_in_timeline", run->calls_kept},
        {"hook_inside_ps", run->probe_inside_ps},
        {"hook_outside_ps", run->probe_outside_ps},
        {"stall_ns", totals.stall_ns},
        {"peak_heap_bytes", run->peak_heap_bytes},
        {"heap_sample_bytes", run->heap_sample_bytes},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++)
        g_string_append_printf(json, "\"%s\": %" PRIu64 ", ", numbers[i].key, numbers[i].value);
    g_string_append_printf(json, "\"window_only\": %s, \"from_events\": %s, \"notes\": [",
                           run->window_only ? "true" : "false",
                           run->from_events ? "true" : "false");
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        g_string_append(json, i ? ", {" : "{");
        append_text(json, "text", note->text);
        g_string_append_printf(json, "\"lost\": %" PRIu64 "}", note->lost);
    }
    fprintf(
        stream,
        "{%s], \"patched_functions\": %" PRIu64
        ", \"unpatched_functions\": %u, \"has_scheduling\": %s, \"peak_resident_bytes\": %" PRIu64
        ", \"heap_is_live\": %s, \"frees_may_be_missed\": %s}",
        json->str, run->patched_functions, profile->unpatched->len,
        run->has_scheduling ? "true" : "false", resident ? resident->peak_bytes : 0,
        leaks_are_live(profile) ? "true" : "false", doubt ? "true" : "false");
}

void report_header_print_with_rows(const struct profile *profile, const char *path,
                                   const struct table *table, enum table_format format,
                                   FILE *stream)
{
    if (format == TABLE_CSV) {
        report_header_warn(profile, path);
        table_print_csv(table, stream);
        return;
    }
    fputs("{\"run\": ", stream);
    report_header_print_json(profile, stream);
    table_end_json(table, stream);
}
