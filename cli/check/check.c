/* fxtprof check: says what is wrong with a trace, and where. */
#include <inttypes.h>

#include "analysis/profile/profile_store.h"
#include "cli/check/fold.h"
#include "cli/check/nesting.h"
#include "cli/check/unfold.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/term/progress.h"

enum { SHOWN_PER_KIND = 10 };

#define REPAIRABLE "; `fxtprof cut` repairs that"

extern const struct cli_command check_command;

struct check {
    struct findings *findings;
    struct fxt_reader *reader;
    struct passes *passes;
    struct disk_sort *stubs;
    struct block_builder *builder; /* NULL if the input cannot be read again */
    struct profile_decoder *profile;
    uint64_t profile_offset;
    uint64_t records, slices, flows, levels;
};

static void report_problem(void *context, enum fxt_problem problem, uint64_t offset,
                           const char *description)
{
    bool refused = problem == FXT_PROBLEM_NO_MAGIC || problem == FXT_PROBLEM_ZERO_WORDS;
    findings_add(context, problem == FXT_PROBLEM_REFERENCE ? FINDING_REFERENCE : FINDING_FRAMING,
                 offset, "%s%s", description,
                 refused ? ", so Perfetto refuses the file" REPAIRABLE : "");
}

static void check_counter(struct check *check, const struct fxt_record *record, uint64_t offset)
{
    for (unsigned i = 0; i < record->argument_count; i++) {
        const struct fxt_argument *argument = &record->arguments[i];
        if (argument->type < FXT_ARGUMENT_INT32 || argument->type > FXT_ARGUMENT_DOUBLE)
            findings_add(check->findings, FINDING_VALUE, offset,
                         "the value '%.*s' of this counter is not a number",
                         (int)argument->name.length, argument->name.text);
    }
}

static void check_event(struct check *check, const struct fxt_record *record, uint64_t offset)
{
    struct event_stub stub = event_stub_of_record(record, offset);
    check->slices += stub.type == FXT_EVENT_COMPLETE || stub.type == FXT_EVENT_BEGIN;
    check->flows += stub.type == FXT_EVENT_FLOW_BEGIN;
    if (stub.type == FXT_EVENT_COUNTER)
        check_counter(check, record, offset);
    else if (stub.type == FXT_EVENT_COMPLETE && !is_valid_slice(record))
        findings_add(check->findings, FINDING_VALUE, offset, "the slice '%.*s' ends %s",
                     (int)record->name.length, record->name.text,
                     stub.end < stub.time ? "before it starts" : "past 2^63 nanoseconds");
    else if (stub.type == FXT_EVENT_COMPLETE && check->builder)
        block_builder_add(check->builder, &stub);
    else if ((stub.type >= FXT_EVENT_BEGIN && stub.type <= FXT_EVENT_COMPLETE) ||
             event_stub_is_flow(&stub))
        disk_sort_add(check->stubs, &stub);
}

static void check_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    struct check *check = context;
    check->records++;
    if (fxt_reader_position(check->reader) - offset > FXT_MAX_RECORD_BYTES)
        findings_add(check->findings, FINDING_FRAMING, offset,
                     "Perfetto loses what follows a record of 32 KiB or more" REPAIRABLE);
    if (record->time > INT64_MAX)
        findings_add(check->findings, FINDING_VALUE, offset, "the time is past 2^63 nanoseconds");
    else if (record->kind == FXT_EVENT)
        check_event(check, record, offset);
    else if (record->kind == FXT_PROVIDER_EVENT &&
             record->provider_event == FXT_PROVIDER_BUFFER_FILLED)
        findings_add(check->findings, FINDING_LOSS, offset,
                     "a buffer of provider %" PRIu32 " filled up, and records were dropped",
                     record->provider);
    if (profile_is_blob(record)) {
        check->profile_offset = MIN(check->profile_offset, offset);
        profile_decoder_feed(check->profile, record);
    }
}

static void check_run(void *context, const struct fxt_slice_run *run)
{
    struct check *check = context;
    check->records += run->count;
    check->slices += run->count;
    if (check->builder) {
        block_builder_add_run(check->builder, run);
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        struct event_stub stub = event_stub_of_run(run, i);
        disk_sort_add(check->stubs, &stub);
    }
}

static void check_profile(struct check *check)
{
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_decoder_finish(check->profile, &error);
    if (error)
        findings_add(check->findings, FINDING_VALUE, check->profile_offset, "%s", error->message);
    for (unsigned i = 0; profile && i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        if (note->lost > 0)
            findings_add(check->findings, FINDING_LOSS, check->profile_offset,
                         "%s (%" PRIu64 " lost)", note->text ? note->text : "", note->lost);
    }
    profile_free(profile);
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
    fxt_reader_on_problem(check->reader, report_problem, check->findings);
    fxt_reader_on_progress(check->reader, show_progress);
    if (!passes_read_first(check->passes, check->reader, &pass, &damage))
        findings_add(check->findings, FINDING_FRAMING, fxt_reader_offset(check->reader), "%s",
                     damage->message);
    check_storage(check);
    check_profile(check);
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
    return check_nesting(check->stubs, check->findings, &check->levels, error);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Returns the number of problems. */
static uint64_t summarize(const struct check *check)
{
    uint64_t problems = findings_finish(check->findings);
    g_autofree char *verdict =
        problems ? g_strdup_printf("%" PRIu64 " problem%s", problems, plural(problems))
                 : g_strdup("ok");
    findings_print(
        check->findings,
        "%s: %" PRIu64 " record%s, %" PRIu64 " slice%s in %" PRIu64 " level%s, %" PRIu64 " flow%s",
        verdict, check->records, plural(check->records), check->slices, plural(check->slices),
        check->levels, plural(check->levels), check->flows, plural(check->flows));
    return problems;
}

/* Returns whether the check could be carried out. */
static bool check_trace(const char *path, struct findings *findings, uint64_t *problems)
{
    g_autoptr(GError) error = NULL;
    struct check check = {.findings = findings,
                          .reader = fxt_reader_open(path, &error),
                          .profile_offset = UINT64_MAX};
    if (check.reader) {
        check.stubs = event_stub_sorter_by_time();
        check.builder = can_be_reread(path) ? block_builder_new(check.stubs) : NULL;
        check.passes = passes_new(path, cli_progress);
        check.profile = profile_decoder_new();
        check_records(&check);
        fxt_reader_close(check.reader);
        if (check_stubs(&check, &error))
            *problems = summarize(&check);
        disk_sort_free(check.stubs);
        passes_free(check.passes);
    }
    if (error)
        cli_fail_with(error);
    return !error;
}

static int run_check(int argc, char **argv)
{
    g_autofree char *output_path = NULL;
    gboolean show_all = FALSE;
    const GOptionEntry options[] = {
        {"all", 'a', 0, G_OPTION_ARG_NONE, &show_all,
         "Show every problem, not only the first 10 of each kind", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write to this file", "FILE"},
        {0},
    };
    if (!cli_parse_options(&check_command, options, &argc, argv))
        return CLI_MISUSE;
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path || cli_overwrites_input(output_path, path))
        return CLI_MISUSE;
    struct cli_text_output output;
    if (!cli_open_text_output(&output, output_path))
        return CLI_FAILURE;

    uint64_t problems = 0;
    struct findings *findings =
        findings_new(output.stream, path, show_all ? UINT64_MAX : SHOWN_PER_KIND);
    bool checked = check_trace(path, findings, &problems);
    findings_free(findings);
    int status = cli_close_text_output(&output, checked ? CLI_SUCCESS : CLI_FAILURE);
    return problems > 0 ? CLI_FAILURE : status;
}

const struct cli_command check_command = {
    .name = "check",
    .arguments = "[TRACE]",
    .summary = "Say what is wrong with a trace, and at which offset",
    .details = "Checks framing, references, nesting and flows, and reports the losses that the\n"
               "trace admits. Exits 1 if it finds a problem. `fxtprof dump` shows the offsets.\n",
    .run = run_check,
};
