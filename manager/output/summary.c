#include "manager/output/summary.h"

#include <inttypes.h>
#include <string.h>

#include "manager/filter/muting.h"
#include "manager/util/diagnostics.h"
#include "support/format_number.h"

/* Those that do not fit in the exit message are in the trace. */
enum { MAX_LOSS_LINES = 8, MAX_SNAPSHOT_NAMES = 5 };

char *summary_line(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    return g_strconcat("fxtprof: ", text, "\n", NULL);
}

static char *describe_note(const struct profile_note *note)
{
    return note->lost ? g_strdup_printf("%" PRIu64 " %s", note->lost, note->text)
                      : g_strdup(note->text);
}

static char *describe_calls(const struct profile_run *run, bool keeps_slowest)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%" PRIu64 " calls seen, %" PRIu64 " kept", run->calls_seen,
                    run->calls_kept);
    if (run->shortest_kept_ns > 0)
        g_string_append_printf(text, " (%s of %s or more%s)",
                               keeps_slowest ? "including all" : "those",
                               duration_text(run->shortest_kept_ns).text,
                               keeps_slowest ? ", and each function's slowest" : "");
    return g_string_free(text, false);
}

static char *shell_word(const char *path)
{
    static const char PLAIN[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "./-_+,:@%=";

    return path[strspn(path, PLAIN)] ? g_shell_quote(path) : g_strdup(path);
}

static void add_line(GString *lines, char *line)
{
    g_string_append(lines, line);
    g_free(line);
}

static void add_losses(GString *lines, const struct profile *profile)
{
    unsigned count = 0;

    for (guint i = 0; i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        g_autofree char *text = describe_note(note);
        if ((note->lost > 0 || g_str_has_prefix(text, DIAGNOSTIC_WARNING)) &&
            count++ < MAX_LOSS_LINES)
            add_line(lines, summary_line("%s", text));
    }
    if (count > MAX_LOSS_LINES)
        add_line(lines, summary_line("more was lost: `fxtprof check` lists it all"));
}

char *summary_of_losses(const struct profile *profile)
{
    GString *lines = g_string_new(NULL);

    add_losses(lines, profile);
    return g_string_free(lines, false);
}

static char *advice_on_calls(const struct profile *profile)
{
    guint muted = 0;

    for (guint i = 0; i < profile->functions->len; i++)
        muted += PROFILE_ROW(profile->functions, function, i)->muted;
    if (muted > 0)
        return g_strdup_printf("; %u tiny function%s muted, so counts are partial", muted,
                               muted > 1 ? "s were" : " was");
    if (profile->functions->len == 0 && profile->run.patch)
        return g_strdup(profile->run.patched_functions > 0
                            ? "; no patched function was called, or a filter or pause hid the calls"
                            : "");
    if (profile->functions->len == 0)
        return g_strdup("; to see calls, record with -P auto (" SETTING_PREFIX
                        "PATCH=auto) or compile with -finstrument-functions, and let no filter or "
                        "pause hide them");
    return g_strdup(muting_would_help(profile) ? "; most are tiny, so " SETTING_PREFIX
                                                 "MUTE=auto would run faster"
                                               : "");
}

static char *line_on_patching(const struct profile *profile)
{
    const uint64_t patched = profile->run.patched_functions;
    const guint left = profile->unpatched->len;
    g_autofree char *rest =
        left > 0
            ? g_strdup_printf(", and left %u alone: `fxtprof report --by unpatched` says why", left)
            : g_strdup("");

    return summary_line("patched %" PRIu64 " function%s%s", patched, patched == 1 ? "" : "s", rest);
}

static char *describe_observation(const struct profile *profile)
{
    uint64_t threads = 0, samples = profile_sample_count(profile), waits = profile->stuck->len;

    for (guint i = 0; i < profile->threads->len; i++)
        threads += profile_threads_in_row(PROFILE_ROW(profile->threads, thread, i));
    for (guint i = 0; i < profile->waits->len; i++)
        waits += PROFILE_ROW(profile->waits, wait, i)->waits;
    return g_strdup_printf("observed %s for %s: %s and %s", counted(threads, "thread").text,
                           duration_text(profile->run.end_ns - profile->run.start_ns).text,
                           counted(samples, "sample").text, counted(waits, "wait").text);
}

char *summary_of_trace(const struct profile *profile, bool keeps_slowest, const char *path,
                       uint64_t size)
{
    const bool is_observed = profile->run.observed && profile->functions->len == 0;
    g_autofree char *calls =
        is_observed ? describe_observation(profile) : describe_calls(&profile->run, keeps_slowest);
    g_autofree char *word = shell_word(path);
    g_autofree char *advice = is_observed ? g_strdup("") : advice_on_calls(profile);
    const uint64_t count = is_observed ? 0 : profile_sample_count(profile);
    g_autofree char *samples =
        count ? g_strdup_printf("%" PRIu64 " sample%s, ", count, count > 1 ? "s" : "")
              : g_strdup("");
    GString *lines = g_string_new(NULL);

    add_line(lines, summary_line("wrote %s (%s): %s%s%s", path, bytes_text(size).text, samples,
                                 calls, advice));
    if (profile->run.patch)
        add_line(lines, line_on_patching(profile));
    add_line(lines, summary_line("view it with `fxtprof open %s` or at https://ui.perfetto.dev; "
                                 "`fxtprof report` has the figures",
                                 word));
    add_losses(lines, profile);
    return g_string_free(lines, false);
}

char *summary_of_snapshots(const GPtrArray *paths)
{
    if (paths->len == 0)
        return g_strdup("");
    g_autoptr(GString) names = g_string_new(paths->pdata[0]);
    g_autofree char *word = shell_word(paths->pdata[0]);

    for (guint i = 1; i < paths->len; i++) {
        if (i < MAX_SNAPSHOT_NAMES - 1 || i == paths->len - 1)
            g_string_append_printf(names, ", %s", (const char *)paths->pdata[i]);
        else if (i == MAX_SNAPSHOT_NAMES - 1)
            g_string_append(names, ", ...");
    }
    return summary_line("took %s: %s; see `fxtprof report %s`",
                        counted(paths->len, "snapshot").text, names->str, word);
}

char **summary_of_timeline(const struct profile *profile, bool keeps_slowest)
{
    GPtrArray *lines = g_ptr_array_new();

    if (profile->run.shortest_kept_ns > 0)
        g_ptr_array_add(lines, describe_calls(&profile->run, keeps_slowest));
    for (guint i = 0; i < profile->notes->len; i++)
        g_ptr_array_add(lines, describe_note(PROFILE_ROW(profile->notes, note, i)));
    for (guint i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        if (function->muted && function->calls == 0)
            g_ptr_array_add(lines, g_strconcat("muted earlier: ", function->symbol.name, NULL));
        else if (function->muted)
            g_ptr_array_add(lines, g_strdup_printf("muted after %" PRIu64 " calls: %s",
                                                   function->calls, function->symbol.name));
    }
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}
