#include "cli/check/examine.h"

#include <inttypes.h>

#include "analysis/slices/async_walk.h"
#include "cli/check/blobs.h"
#include "cli/check/fold.h"
#include "cli/check/nesting.h"
#include "cli/check/switches.h"
#include "cli/check/unfold.h"
#include "cli/check/values.h"
#include "cli/term/progress.h"
#include "formats/events/sched_event.h"

#define REPAIRABLE "; `fxtprof cut` repairs that"

struct check {
    struct findings *findings;
    struct trace_counts *counts;
    struct fxt_reader *reader;
    struct passes *passes;
    struct disk_sort *stubs, *async;
    struct block_builder *builder; /* NULL if every slice is to be sorted */
    struct blob_check *blobs;
    struct switch_check *switches;
};

static void report_problem(void *context, enum fxt_problem problem, uint64_t offset,
                           const char *description)
{
    bool refused = problem == FXT_PROBLEM_NO_MAGIC || problem == FXT_PROBLEM_ZERO_WORDS;
    findings_add(context, problem == FXT_PROBLEM_REFERENCE ? FINDING_REFERENCE : FINDING_FRAMING,
                 offset, "%s%s", description,
                 refused ? ", so Perfetto refuses the file" REPAIRABLE : "");
}

static void check_event(struct check *check, const struct fxt_record *record, uint64_t offset)
{
    struct event_stub stub = event_stub_of_record(record, offset);
    check->counts->slices += stub.type == FXT_EVENT_COMPLETE || stub.type == FXT_EVENT_BEGIN;
    check->counts->flows += stub.type == FXT_EVENT_FLOW_BEGIN;
    if (is_async_edge(record))
        async_sorter_add(check->async, record, offset);
    else if (stub.type == FXT_EVENT_COMPLETE && check->builder)
        block_builder_add(check->builder, &stub);
    else if (stub.type != FXT_EVENT_COUNTER && stub.type != FXT_EVENT_ASYNC_INSTANT)
        disk_sort_add(check->stubs, &stub);
}

static void check_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    struct check *check = context;
    check->counts->records++;
    if (fxt_reader_position(check->reader) - offset > FXT_MAX_RECORD_BYTES)
        findings_add(check->findings, FINDING_FRAMING, offset,
                     "Perfetto loses what follows a record of 32 KiB or more" REPAIRABLE);
    if (fxt_reader_skipped_arguments(check->reader) > 0)
        findings_add(check->findings, FINDING_VALUE, offset, "an argument is of an unknown type");
    if (!check_values(record, offset, check->findings))
        return;
    if (record->kind == FXT_EVENT)
        check_event(check, record, offset);
    else if (record->kind == FXT_BLOB)
        blob_check_add(check->blobs, record, offset);
    else if (is_scheduling(record))
        switch_check_add(check->switches, record, offset);
    else if (record->kind == FXT_PROVIDER_EVENT &&
             record->provider_event == FXT_PROVIDER_BUFFER_FILLED)
        findings_add(check->findings, FINDING_LOSS, offset,
                     "a buffer of provider %" PRIu32 " filled up, and records were dropped",
                     record->provider);
}

static void check_run(void *context, const struct fxt_slice_run *run)
{
    struct check *check = context;
    check->counts->records += run->count;
    check->counts->slices += run->count;
    if (check->builder) {
        block_builder_add_run(check->builder, run);
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        struct event_stub stub = event_stub_of_run(run, i);
        disk_sort_add(check->stubs, &stub);
    }
}

static void check_storage(struct check *check)
{
    struct fxt_storage storage = fxt_reader_storage(check->reader);
    if (storage.swapped)
        findings_add(check->findings, FINDING_FRAMING, 0,
                     "the file is big-endian, which Perfetto does not read" REPAIRABLE);
    if (storage.gzip_members > 1)
        findings_add(check->findings, FINDING_FRAMING, 0,
                     "Perfetto reads only the first of %" PRIu64 " gzip members" REPAIRABLE,
                     storage.gzip_members);
}

static void show_progress(double share)
{
    cli_progress("checking", share);
}

static void check_records(struct check *check)
{
    g_autoptr(GError) damage = NULL;
    struct pass pass = {.record = check_record, .run = check_run, .context = check};
    check->blobs = blob_check_new(check->findings);
    check->switches = switch_check_new(check->findings);
    fxt_reader_on_problem(check->reader, report_problem, check->findings);
    fxt_reader_on_progress(check->reader, show_progress);
    if (!passes_read_first(check->passes, check->reader, &pass, &damage))
        findings_add(check->findings, FINDING_FRAMING, fxt_reader_offset(check->reader), "%s",
                     damage->message);
    check_storage(check);
    blob_check_finish(check->blobs);
    switch_check_free(check->switches);
}

static bool check_stubs(struct check *check, GError **error)
{
    if (check->builder && block_builder_finish(check->builder) > 0) {
        struct disk_sort *folded = check->stubs;
        check->stubs = event_stub_sorter_by_time();
        bool unfolded = unfold_blocks(check->passes, folded, check->stubs, error);
        disk_sort_free(folded);
        if (!unfolded)
            return false;
    }
    return check_nesting(check->stubs, check->findings, &check->counts->levels, error);
}

static void check_async_span(void *findings, const struct async_stub *begin,
                             const struct async_stub *end, bool nests)
{
    if (!begin) {
        findings_add(findings, FINDING_ASYNC, end->offset,
                     "this end event of span %" PRIu64
                     " has no begin event with its category and name",
                     end->id);
        findings_repair(findings, REPAIR_DROP, end->offset, 0);
    } else if (!nests) {
        findings_add(findings, FINDING_ASYNC, begin->offset,
                     "this span cannot be nested with the others that have the id %" PRIu64,
                     begin->id);
        findings_repair(findings, REPAIR_RENUMBER, begin->offset, begin->offset);
        if (end)
            findings_repair(findings, REPAIR_RENUMBER, end->offset, begin->offset);
    } else if (!end) {
        findings_add(findings, FINDING_WARNING, begin->offset,
                     "the asynchronous span %" PRIu64 " begins but never ends", begin->id);
    }
}

bool examine_trace(const char *path, struct findings *findings, struct trace_counts *counts,
                   GError **error)
{
    struct check check = {
        .findings = findings, .counts = counts, .reader = fxt_reader_open(path, error)};
    if (!check.reader)
        return false;
    *counts = (struct trace_counts){0};
    check.stubs = event_stub_sorter_by_time();
    check.async = async_sorter_new();
    /* A repair needs the offset of each slice, which a block does not have. */
    if (can_be_reread(path) && !findings_collect_repairs(findings))
        check.builder = block_builder_new(check.stubs);
    check.passes = passes_new(path, cli_progress);
    check_records(&check);
    fxt_reader_close(check.reader);
    bool finished =
        check_stubs(&check, error) && async_walk(check.async, check_async_span, findings, error);
    disk_sort_free(check.stubs);
    disk_sort_free(check.async);
    passes_free(check.passes);
    return finished;
}
