/* fxtprof convert: between FXT, CTF and trace.dat, and to Chrome's JSON and pprof. */
#include <unistd.h>

#include "analysis/slices/profile_load.h"
#include "analysis/views/cpu_usage.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/profile_input.h"
#include "cli/convert/conversion.h"
#include "formats/ctf/sink.h"
#include "formats/dat/compression.h"
#include "formats/dat/sink.h"
#include "formats/export/fxt_sink.h"
#include "formats/input/trace_source.h"
#include "formats/json/sink.h"
#include "formats/pprof/pprof.h"
#include "formats/util/note_list.h"

extern const struct cli_command convert_command;

enum format { TO_FXT, TO_CTF, TO_DAT, TO_JSON, TO_PPROF };

static const char *const FORMATS[] = {"fxt", "ctf", "dat", "json", "pprof", NULL};
static const char *const PROFILES[] = {"time", "lock", "heap", "cpu", NULL}; /* enum pprof_kind */
static const char *const COMPRESSIONS[] = {"none", "zstd", NULL};

struct conversion {
    struct trace_source source;
    const char *output;
    int format, profile, compress; /* indexes into the lists above */
    bool names_profile;
    char **through;
};

static struct sink *open_sink(const struct conversion *conversion, GError **error)
{
    switch (conversion->format) {
    case TO_CTF:
        return ctf_sink_new(conversion->output, error);
    case TO_DAT:
        return dat_sink_new(conversion->output, conversion->compress, error);
    case TO_JSON:
        return json_sink_new(conversion->output, error);
    default:
        return fxt_sink_new(conversion->output, error);
    }
}

static void convert_timeline(const struct conversion *conversion, GError **error)
{
    struct sink *sink = open_sink(conversion, error);

    if (!sink)
        return;
    if (trace_source_write_to(&conversion->source, sink, error))
        sink->finish(sink, conversion->source.notes, error);
    sink->free(sink);
}

static void ignore_record(void *context, const struct fxt_record *record)
{
    (void)context;
    (void)record;
}

static enum pprof_kind kind_of(const struct conversion *conversion, const struct profile *profile)
{
    if (!conversion->names_profile && profile_prefers_samples(profile))
        return PPROF_CPU;
    return (enum pprof_kind)conversion->profile;
}

/* Returns false for a failure that it has printed itself. */
static bool convert_profile(const struct conversion *conversion, GError **error)
{
    struct trace_source source = conversion->source;
    int scratch;
    bool understood = true;
    g_autofree char *path = trace_source_as_file(&source, &scratch, error);

    /* The trace is read through first, because loading a profile tolerates damage that a conversion
     * must report. */
    if (path && (scratch >= 0 || trace_source_read(&source, ignore_record, NULL, error))) {
        struct profile *profile = profile_load(path, NULL, error);

        if (profile) {
            profile = cli_see_through(profile, conversion->through, THROUGH_FRAMES_AND_PATHS);
            understood = profile;
        }
        if (profile)
            pprof_write(profile, kind_of(conversion, profile), conversion->output, source.notes,
                        error);
        profile_free(profile);
    }
    if (scratch >= 0)
        close(scratch);
    return understood;
}

static int format_by_suffix(const char *output)
{
    const char *dot = strrchr(output, '.');

    if (g_str_has_suffix(output, ".pb.gz"))
        return TO_PPROF;
    if (g_str_has_suffix(output, ".fxt.gz"))
        return TO_FXT;
    if (g_str_has_suffix(output, ".json.gz"))
        return TO_JSON;
    for (int format = 0; dot && FORMATS[format]; format++)
        if (g_ascii_strcasecmp(dot + 1, FORMATS[format]) == 0)
            return format;
    cli_misuse("the name %s does not tell the format: add --to fxt, ctf, dat, json or pprof",
               output);
    return -1;
}

/* Parses an option that applies only to one format. Returns -1 on misuse. */
static int choice_for(const struct conversion *conversion, enum format format, const char *flag,
                      const char *value, const char *const *choices)
{
    if (conversion->format == (int)format)
        return cli_parse_choice(flag, value, choices);
    cli_misuse("%s is only for --to %s", flag, FORMATS[format]);
    return -1;
}

static bool choose(struct conversion *conversion, const char *to, const char *profile,
                   const char *compression)
{
    if (!conversion->output) {
        cli_misuse("convert needs -o OUT; - is standard output");
        return false;
    }
    conversion->format =
        to ? cli_parse_choice("--to", to, FORMATS) : format_by_suffix(conversion->output);
    if (conversion->format >= 0 && profile)
        conversion->profile = choice_for(conversion, TO_PPROF, "--profile", profile, PROFILES);
    if (conversion->format >= 0 && compression)
        conversion->compress =
            choice_for(conversion, TO_DAT, "--compression", compression, COMPRESSIONS);
    if (conversion->format >= 0 && conversion->format != TO_PPROF && conversion->through) {
        cli_misuse("--through is only for --to pprof");
        return false;
    }
    return conversion->format >= 0 && conversion->profile >= 0 && conversion->compress >= 0;
}

static int run_convert(int argc, char **argv)
{
    g_autofree char *output = NULL, *to = NULL, *profile = NULL, *compression = NULL;
    g_auto(GStrv) through = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file, or folder for CTF",
         "OUT"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &to,
         "fxt, ctf, dat, json or pprof (default: OUT's suffix)", "FORMAT"},
        {"profile", 0, 0, G_OPTION_ARG_FILENAME, &profile,
         "For pprof: time (default), lock, heap or cpu (default without calls)", "KIND"},
        THROUGH_OPTION(through),
        {"compression", 0, 0, G_OPTION_ARG_FILENAME, &compression,
         "For dat: zstd (default) or none", "METHOD"},
        {0},
    };
    if (!cli_parse_options(&convert_command, options, &argc, argv))
        return CLI_MISUSE;

    struct conversion conversion = {.output = output,
                                    .profile = PPROF_TIME,
                                    .compress = true,
                                    .names_profile = profile,
                                    .through = through};
    if (!choose(&conversion, to, profile, compression))
        return CLI_MISUSE;
    g_autofree char *input = cli_trace_argument(argc, argv);
    if (!input || conversion_overwrites_input(output, input))
        return CLI_MISUSE;

    g_autoptr(GPtrArray) notes = note_list_new();
    g_autoptr(GError) error = NULL;
    if (conversion.format == TO_DAT && conversion.compress && !dat_can_compress()) {
        if (compression)
            return cli_fail("cannot compress: install libzstd1, or use --compression none");
        conversion.compress = false;
        note_list_add(notes, "the file is not compressed, as libzstd is not installed");
    }
    conversion.source = (struct trace_source){input, notes, conversion_progress};
    if (conversion.format != TO_PPROF)
        convert_timeline(&conversion, &error);
    else if (!convert_profile(&conversion, &error))
        return CLI_FAILURE;
    return conversion_end(notes, error);
}

const struct cli_command convert_command = {
    .name = "convert",
    .arguments = "[TRACE] -o OUT",
    .summary = "Convert between FXT, CTF and trace.dat, or to JSON or pprof",
    .details =
        "TRACE is an FXT file, a trace.dat file or a folder with CTF traces in or below it.\n"
        "What the new format cannot hold is listed on standard error.\n",
    .run = run_convert,
};
