/* fxtprof symbolize: names for a trace that was recorded where there were no symbols.
 *
 * The trace is read twice, as its modules and profile may come after the events that need them. */
#include <string.h>

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_store.h"
#include "analysis/slices/passes.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/symbolize/renamer.h"

extern const struct cli_command symbolize_command;

struct job {
    const char *input, *output;
    bool partial; /* carry on past a file of another build */
    struct renamer *renamer;
    struct profile *profile; /* renamed; NULL if the trace has none */
    GHashTable *slices;      /* templates, by symbol */
    GString *scratch;
};

/* A record being changed, and the strings made for it. */
struct edited_record {
    struct fxt_record record;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
    char *strings[FXT_MAX_ARGUMENTS + 1];
    unsigned string_count;
};

static const char *terminated(struct job *job, struct fxt_string string)
{
    g_string_truncate(job->scratch, 0);
    return g_string_append_len(job->scratch, string.text, (gssize)string.length)->str;
}

static void rename_text(struct job *job, struct edited_record *edited, struct fxt_string *text)
{
    if (!memmem(text->text, text->length, OFFSET_SEPARATOR, strlen(OFFSET_SEPARATOR)))
        return;
    char *renamed = renamer_text(job->renamer, terminated(job, *text), edited->record.thread.pid);
    if (renamed) {
        edited->strings[edited->string_count++] = renamed;
        *text = fxt_string(renamed);
    }
}

static struct fxt_slice_template *slice_for(struct job *job, const struct symbol *symbol)
{
    struct fxt_slice_template *slice = g_hash_table_lookup(job->slices, symbol);
    if (slice)
        return slice;
    g_string_truncate(job->scratch, 0);
    if (symbol->file)
        g_string_printf(job->scratch, "%s:%u", symbol->file, symbol->line);
    size_t length = job->scratch->len;
    slice = g_malloc(sizeof *slice + length);
    *slice = (struct fxt_slice_template){
        .category = fxt_string("function"),
        .name = fxt_string(symbol->name),
        .argument_name = fxt_string("source"),
        .argument_value = {memcpy(slice + 1, job->scratch->str, length), length},
    };
    g_hash_table_insert(job->slices, (void *)symbol, slice);
    return slice;
}

/* The name and source that a call should have; NULL to leave it as it is. */
static struct fxt_slice_template *renamed_call(struct job *job, const struct fxt_record *record)
{
    if (!fxt_string_is(record->category, "function"))
        return NULL;
    for (unsigned i = 0; i < record->argument_count; i++)
        if (fxt_string_is(record->arguments[i].name, "source"))
            return NULL;
    const struct symbol *symbol =
        renamer_function(job->renamer, terminated(job, record->name), record->thread.pid);
    return symbol ? slice_for(job, symbol) : NULL;
}

static void apply_call(struct edited_record *edited, const struct fxt_slice_template *call)
{
    struct fxt_record *record = &edited->record;
    record->name = call->name;
    if (call->argument_value.length && record->event.type != FXT_EVENT_END &&
        record->argument_count < FXT_MAX_ARGUMENTS)
        edited->arguments[record->argument_count++] = (struct fxt_argument){
            .type = FXT_ARGUMENT_STRING,
            .name = call->argument_name,
            .string = call->argument_value,
        };
}

/* The text of logs and of the program's own categories is never changed, even if it looks like an
 * address. */
static bool may_hold_names(const struct fxt_record *record)
{
    static const char *const categories[] = {"function", "lock", "thread", "heap"};
    for (size_t i = 0; record->kind == FXT_EVENT && i < G_N_ELEMENTS(categories); i++)
        if (fxt_string_is(record->category, categories[i]))
            return true;
    return record->kind == FXT_USERSPACE_OBJECT;
}

static void write_renamed(struct job *job, struct fxt_writer *writer,
                          const struct fxt_record *record)
{
    struct fxt_slice_template *call = renamed_call(job, record);
    if (call && record->event.type == FXT_EVENT_COMPLETE && record->argument_count == 0) {
        fxt_write_slice(writer, record->thread, call, record->time, record->event.end_time);
        return;
    }

    struct edited_record edited;
    edited.record = *record;
    edited.record.arguments = edited.arguments;
    edited.string_count = 0;
    for (unsigned i = 0; i < record->argument_count; i++) {
        edited.arguments[i] = record->arguments[i];
        if (edited.arguments[i].type == FXT_ARGUMENT_STRING)
            rename_text(job, &edited, &edited.arguments[i].string);
    }
    if (call)
        apply_call(&edited, call);
    else
        rename_text(job, &edited, &edited.record.name);

    fxt_write(writer, &edited.record);
    for (unsigned i = 0; i < edited.string_count; i++)
        g_free(edited.strings[i]);
}

static bool is_made_from_profile(const struct fxt_record *record)
{
    return profile_is_blob(record) || perfetto_data_is_blob(record);
}

static int copy_records(struct job *job, struct fxt_writer *writer)
{
    struct fxt_reader *reader = cli_open_trace(job->input);
    if (!reader)
        return CLI_FAILURE;
    g_autoptr(GError) error = NULL;
    bool profile_written = false;
    for (const struct fxt_record *record; (record = fxt_reader_next(reader, &error));) {
        if (may_hold_names(record)) {
            write_renamed(job, writer, record);
        } else if (!job->profile || !is_made_from_profile(record)) {
            fxt_write(writer, record);
        } else if (!profile_written) {
            profile_write(job->profile, writer);
            perfetto_data_write(job->profile, writer);
            profile_written = true;
        }
    }
    cli_close_trace(reader);
    return error ? cli_fail_with(error) : CLI_SUCCESS;
}

/* This is the first pass. It leaves warnings about the file to the second. */
static int read_modules_and_profile(struct job *job)
{
    g_autoptr(GError) error = NULL, damage = NULL;
    struct fxt_reader *reader = fxt_reader_open(job->input, &error);
    if (!reader)
        return cli_fail_with(error);
    struct profile_decoder *decoder = profile_decoder_new();
    for (const struct fxt_record *record; (record = fxt_reader_next(reader, &error));) {
        profile_decoder_feed(decoder, record);
        if (record->kind == FXT_MODULE)
            renamer_add_module(job->renamer, record);
    }
    fxt_reader_close(reader);

    struct profile *profile = profile_decoder_finish(decoder, &damage);
    if (profile)
        job->profile = renamer_rename_profile(job->renamer, profile);
    if (damage)
        cli_warn("only the timeline gets names: %s", damage->message);
    if (error)
        return cli_fail_with(error);
    if (renamer_modules(job->renamer)->len == 0)
        return cli_fail("%s lists no modules, so there is nothing to look names up in", job->input);
    return CLI_SUCCESS;
}

/* Says why a module got no names. Returns false if that should stop us. */
static bool explain_unnamed(const struct job *job, const struct traced_module *module)
{
    const char *mismatch = symbol_file_mismatch(module->file);
    if (mismatch && !job->partial) {
        cli_fail("%s (--partial names the other modules)", mismatch);
        return false;
    }
    const char *problem = mismatch ? mismatch : symbol_file_problem(module->file);
    cli_warn("found no symbols for %s, build id %s%s%s", module->path,
             module->build_id ? module->build_id : "none", problem ? ": " : "",
             problem ? problem : "");
    return true;
}

static int report_outcome(const struct job *job)
{
    unsigned named = 0, unnamed = 0;
    bool refused = false, calls_named = false, calls_unnamed = false;
    const GPtrArray *modules = renamer_modules(job->renamer);
    for (unsigned i = 0; i < modules->len; i++) {
        const struct traced_module *module = modules->pdata[i];
        unsigned gained = g_hash_table_size(module->named);
        unsigned left = g_hash_table_size(module->unnamed);
        if (symbol_file_unread_part(module->file))
            cli_warn("%s", symbol_file_unread_part(module->file));
        if (left && !gained)
            refused |= !explain_unnamed(job, module);
        if (gained && !module->build_id)
            cli_warn("%s has no build id, so its symbols may be from another build", module->path);
        named += gained;
        unnamed += left;
        calls_named |= module->instrumented && gained;
        calls_unnamed |= module->instrumented && !gained;
    }
    if (refused)
        return CLI_FAILURE;
    if (calls_unnamed && !calls_named && !job->partial)
        return cli_fail("no traced function could be named; give --debug-dir a folder that holds "
                        "the unstripped program or its debug file");
    cli_note("named %u of %u unnamed addresses", named, named + unnamed);
    return CLI_SUCCESS;
}

static int rewrite(struct job *job)
{
    g_autoptr(GError) error = NULL;
    struct fxt_output *output = fxt_output_open(job->output, &error);
    if (!output)
        return cli_fail_with(error);
    struct fxt_writer *writer = fxt_writer_new(fxt_output_fd(output));
    int status = copy_records(job, writer);
    int written = fxt_writer_close(writer);
    if (status == CLI_SUCCESS)
        status = written < 0 ? cli_fail_to_write(job->output, -written) : report_outcome(job);

    if (status != CLI_SUCCESS)
        fxt_output_discard(output);
    else if (!fxt_output_commit(output, &error))
        status = cli_fail_with(error);
    return status;
}

static int check_paths(const char *input, const char *output, char **debug_dirs)
{
    if (!output)
        return cli_misuse("name the file to write with -o");
    if (cli_overwrites_input(output, input))
        return CLI_MISUSE;
    if (!can_be_reread(input) &&
        (strcmp(input, "-") == 0 || g_file_test(input, G_FILE_TEST_EXISTS)))
        return cli_misuse("the trace is read twice, so it must be an ordinary file");
    for (char **dir = debug_dirs; dir && *dir; dir++)
        if (!g_file_test(*dir, G_FILE_TEST_EXISTS))
            return cli_misuse("--debug-dir: there is no %s", *dir);
    return CLI_SUCCESS;
}

static int run_symbolize(int argc, char **argv)
{
    g_autofree char *output = NULL;
    g_auto(GStrv) debug_dirs = NULL;
    gboolean debuginfod = false, partial = false;
    const GOptionEntry options[] = {
        {"debug-dir", 'd', 0, G_OPTION_ARG_FILENAME_ARRAY, &debug_dirs,
         "Look here for binaries and debug files; may be repeated", "DIR"},
        {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &debuginfod,
         "Also ask the servers in $DEBUGINFOD_URLS", NULL},
        {"partial", 0, 0, G_OPTION_ARG_NONE, &partial,
         "Write the trace even if files are missing or of another build", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file", "FILE"},
        {0},
    };
    if (!cli_parse_options(&symbolize_command, options, &argc, argv))
        return CLI_MISUSE;
    g_autofree char *input = cli_trace_argument(argc, argv);
    if (!input || check_paths(input, output, debug_dirs) != CLI_SUCCESS)
        return CLI_MISUSE;

    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GHashTable) slices = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct job job = {
        .input = input, .output = output, .partial = partial, .slices = slices, .scratch = scratch};
    job.renamer = renamer_new(&(struct symbolizer_options){
        .debug_dirs = (const char *const *)debug_dirs,
        .debuginfod = debuginfod,
        .system_lines = true,
        .finds_ifuncs = true,
    });
    int status = read_modules_and_profile(&job);
    if (status == CLI_SUCCESS)
        status = rewrite(&job);
    profile_free(job.profile);
    renamer_free(job.renamer);
    return status;
}

const struct cli_command symbolize_command = {
    .name = "symbolize",
    .arguments = "[TRACE] -o FILE",
    .summary = "Add names and lines to a trace recorded on a stripped target",
    .details = "Files are matched by build id, whatever their names, at any depth under DIR.\n"
               "A file of another build is never used.\n",
    .run = run_symbolize,
};
