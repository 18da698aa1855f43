/* fxtprof flags: the instrumentation flags that suit a compiler, found by trying them. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/profile_input.h"
#include "cli/flags/compiler.h"
#include "cli/flags/coroutines.h"
#include "cli/flags/exclusions.h"

#define EVERY_CALL "-g -finstrument-functions"
#define AFTER_INLINING "-g -finstrument-functions-after-inlining"
#define EXCLUDE_FILES " -finstrument-functions-exclude-file-list="
#define EXCLUDE_FUNCTIONS " -finstrument-functions-exclude-function-list="

enum { FUNCTIONS_SHOWN = 10 };

extern const struct cli_command flags_command;

/* Returns the compiler's command as words, or NULL after printing that it cannot be split. */
static GStrv compiler_command(int argc, char **argv)
{
    if (argc > 2)
        return g_strdupv(argv + 1);
    const char *line = argc > 1 ? argv[1] : g_getenv("CC");
    if (!line || !*line)
        line = "cc";
    if (g_file_test(line, G_FILE_TEST_IS_REGULAR)) /* a path, perhaps with spaces */
        return g_strdupv((char *[]){(char *)line, NULL});
    GStrv command = NULL;
    if (!g_shell_parse_argv(line, NULL, &command, NULL))
        cli_misuse("the compiler's command is blank or has an open quote: %s", line);
    return command;
}

static bool add_if_accepted(GString *flags, char **compiler, const char *option, const char *value)
{
    size_t before = flags->len;
    g_string_append_printf(flags, "%s%s", option, value);
    if (compiler_instruments_with(compiler, flags->str, NULL))
        return true;
    g_string_truncate(flags, before);
    return false;
}

/* Returns the folders that are now left out. */
static GPtrArray *exclude_system_headers(GString *flags, char **compiler)
{
    GPtrArray *folders = compiler_system_folders(compiler);
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < folders->len; i++) {
        /* gcc matches substrings, so for a path with special characters its end will do, if that is
         * long enough to be specific. */
        const char *tail = plain_tail(folders->pdata[i]);
        if (tail == folders->pdata[i] || strlen(tail) > strlen("/usr/include/"))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", tail);
    }
    if (!list->len || !add_if_accepted(flags, compiler, EXCLUDE_FILES, list->str))
        g_ptr_array_set_size(folders, 0);
    return folders;
}

static uint64_t total_calls(const GPtrArray *functions)
{
    uint64_t calls = 0;
    for (unsigned i = 0; i < functions->len; i++)
        calls += ((const struct profile_function *)functions->pdata[i])->calls;
    return calls;
}

static void suggest_attribute(const GPtrArray *functions)
{
    cli_note("mark them __attribute__((no_instrument_function)), or run with FXTPROF_MUTE=auto:");
    for (unsigned i = 0; i < MIN(functions->len, FUNCTIONS_SHOWN); i++) {
        const struct profile_function *function = functions->pdata[i];
        const struct profile_symbol *symbol = &function->symbol;
        g_autofree char *source =
            symbol->file ? g_strdup_printf("  %s:%u", symbol->file, symbol->line) : g_strdup("");
        cli_note("%12" PRIu64 " calls  %.200s%s", function->calls, symbol->name, source);
    }
    if (functions->len > FUNCTIONS_SHOWN)
        cli_note("and %u more", functions->len - FUNCTIONS_SHOWN);
}

static void exclude_hot_functions(GString *flags, char **compiler, const struct profile *profile,
                                  struct hot_limits limits, const GPtrArray *system_folders)
{
    g_autoptr(GPtrArray) hot = hot_functions(profile, limits, system_folders);
    if (hot->len == 0) {
        cli_note("the trace has no hot and tiny function to leave out");
        return;
    }
    g_autoptr(GPtrArray) unlisted = g_ptr_array_new();
    g_autofree char *list = exclusion_list(profile, hot, system_folders, unlisted);
    if (*list && !add_if_accepted(flags, compiler, EXCLUDE_FUNCTIONS, list)) {
        cli_note("%s has no flag to leave functions out by name; hot and tiny ones: %u",
                 compiler[0], hot->len);
        suggest_attribute(hot);
        return;
    }
    cli_note("leaving out %u of %u hot and tiny functions, which made %" PRIu64 " of %" PRIu64
             " calls",
             hot->len - unlisted->len, hot->len, total_calls(hot) - total_calls(unlisted),
             profile->run.calls_seen);
    if (unlisted->len) {
        cli_note("the rest have no name that matches them alone, as gcc looks for substrings");
        suggest_attribute(unlisted);
    }
}

static bool is_for_cxx(char **compiler)
{
    for (char **word = compiler; *word; word++) {
        g_autofree char *name = g_path_get_basename(*word);
        if (strstr(name, "++"))
            return true;
    }
    return false;
}

static void warn_of_coroutines(char **compiler, const char *flags)
{
    static const char *const effects[] = {
        [TRANSFER_FAILS_TO_COMPILE] = "fails to compile them",
        [TRANSFER_SKIPS_EXIT_HOOK] = "drops their exit hook, which spoils the call tree",
        [TRANSFER_USES_STACK] =
            "takes more stack for each transfer, which a long chain can overflow",
    };
    const enum transfer_fault fault = probe_symmetric_transfer(compiler, flags);
    if (fault == TRANSFER_SOUND)
        return;
    const bool has_list =
        compiler_instruments_with(compiler, EVERY_CALL EXCLUDE_FUNCTIONS "x", NULL);
    cli_warn("if the program has C++20 coroutines that use symmetric transfer: with these flags "
             "the compiler %s; %s",
             effects[fault],
             has_list ? "add --skip-coroutines with an ordinary build of the program"
                      : "use a newer compiler, or raise ulimit -s");
}

static int skip_coroutines(GString *flags, char **compiler, char **programs)
{
    g_autoptr(GError) error = NULL;
    struct coroutine_list list;
    if (!list_coroutines(programs, &list, &error))
        return cli_fail_with(error);
    g_autofree char *entries = list.entries;
    if (list.coroutines == 0)
        cli_note("found no coroutines; if there are some, name a build that is not stripped");
    else if (add_if_accepted(flags, compiler, EXCLUDE_FUNCTIONS, entries))
        cli_note("coroutines left out: %u; other functions whose names contain theirs: %u",
                 list.coroutines, list.others);
    else
        return cli_fail("%s has no flag to leave functions out by name", compiler[0]);
    return CLI_SUCCESS;
}

/* `profile` and `with_coroutines`, a list of programs, may be NULL. */
static int print_flags(char **compiler, const struct profile *profile, struct hot_limits limits,
                       char **with_coroutines)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) flags = g_string_new(NULL);
    if (compiler_instruments_with(compiler, AFTER_INLINING, NULL))
        g_string_append(flags, AFTER_INLINING);
    else if (compiler_instruments_with(compiler, EVERY_CALL, &error))
        g_string_append(flags, EVERY_CALL);
    else
        return cli_fail_with(error);

    g_autoptr(GPtrArray) system_folders = exclude_system_headers(flags, compiler);
    if (!with_coroutines && is_for_cxx(compiler))
        warn_of_coroutines(compiler, flags->str);
    if (with_coroutines && skip_coroutines(flags, compiler, with_coroutines) != CLI_SUCCESS)
        return CLI_FAILURE;
    if (profile)
        exclude_hot_functions(flags, compiler, profile, limits, system_folders);
    puts(flags->str);
    return CLI_SUCCESS;
}

static int run_flags(int argc, char **argv)
{
    g_autofree char *trace = NULL;
    g_auto(GStrv) with_coroutines = NULL;
    gint64 min_calls = 2000, max_mean_ns = 1000;
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &trace,
         "Also leave out what was muted, or hot and tiny, in this trace", "TRACE"},
        {"min-calls", 0, 0, G_OPTION_ARG_INT64, &min_calls, "Hot means this many calls (2000)",
         "N"},
        {"max-ns", 0, 0, G_OPTION_ARG_INT64, &max_mean_ns,
         "Tiny means at most this many nanoseconds a call (1000)", "N"},
        {"skip-coroutines", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &with_coroutines,
         "Leave out the coroutines of this program or library; may be repeated", "FILE"},
        {0},
    };
    if (!cli_parse_options(&flags_command, options, &argc, argv))
        return CLI_MISUSE;
    if (min_calls < 0 || max_mean_ns < 0)
        return cli_misuse("--min-calls and --max-ns cannot be negative");

    g_auto(GStrv) compiler = compiler_command(argc, argv);
    if (!compiler)
        return CLI_MISUSE;
    struct profile *profile = trace ? cli_load_profile(trace, false) : NULL;
    if (trace && !profile)
        return CLI_FAILURE;

    int status = print_flags(compiler, profile,
                             (struct hot_limits){(uint64_t)min_calls, (uint64_t)max_mean_ns},
                             with_coroutines);
    profile_free(profile);
    return status;
}

const struct cli_command flags_command = {
    .name = "flags",
    .arguments = "[COMPILER]",
    .summary = "Print the best instrumentation flags for a compiler",
    .details = "The compiler is $CC, or cc, unless named. Only flags that it accepts are printed,\n"
               "and nothing else goes to standard output:\n\n"
               "  cc -O2 $(fxtprof flags) app.c -o app\n",
    .run = run_flags,
};
