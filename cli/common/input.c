#include "cli/common/input.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "cli/term/messages.h"
#include "cli/term/progress.h"

enum { WARNINGS_PER_KIND = 3 };

struct warnings {
    const char *path;
    uint64_t counts[FXT_PROBLEM_REFERENCE + 1];
    uint64_t held_back;
};

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static char *newest_trace(void)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    char *newest = NULL;
    struct timespec newest_time = {0};
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        struct stat status;
        if ((g_str_has_suffix(name, ".fxt") || g_str_has_suffix(name, ".fxt.gz")) &&
            stat(name, &status) == 0 && S_ISREG(status.st_mode) &&
            (!newest || is_later(status.st_mtim, newest_time))) {
            g_free(newest);
            newest = g_strdup(name);
            newest_time = status.st_mtim;
        }
    }
    return newest;
}

char *cli_trace_argument(int argc, char **argv)
{
    if (argc > 2) {
        cli_misuse("%s takes one trace, but '%s' follows '%s'", argv[0], argv[2], argv[1]);
        return NULL;
    }
    if (argc == 2)
        return g_strdup(argv[1]);
    char *path = newest_trace();
    if (path)
        cli_note("reading %s", path);
    else
        cli_misuse("no .fxt file here: name a trace, or make one with `fxtprof record`");
    return path;
}

static void warn(void *context, enum fxt_problem problem, uint64_t offset, const char *description)
{
    struct warnings *warnings = context;
    if (warnings->counts[problem]++ < WARNINGS_PER_KIND)
        cli_warn("%s: offset %" PRIu64 ": %s", warnings->path, offset, description);
    else
        warnings->held_back++;
}

static void show_progress(double share)
{
    cli_progress("reading", share);
}

struct fxt_reader *cli_open_trace(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct fxt_reader *reader = fxt_reader_open(path, &error);
    if (!reader) {
        cli_fail_with(error);
        return NULL;
    }
    struct warnings *warnings = g_new0(struct warnings, 1);
    warnings->path = path;
    fxt_reader_on_problem(reader, warn, warnings);
    fxt_reader_on_progress(reader, show_progress);
    return reader;
}

void cli_close_trace(struct fxt_reader *reader)
{
    if (!reader)
        return;
    g_autofree struct warnings *warnings = fxt_reader_problem_context(reader);
    cli_progress_clear();
    if (warnings->held_back > 0)
        cli_warn("%s: %" PRIu64 " more problems; see `fxtprof check`", warnings->path,
                 warnings->held_back);
    fxt_reader_close(reader);
}
