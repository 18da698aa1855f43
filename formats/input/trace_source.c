#include "formats/input/trace_source.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/dat/format.h"
#include "formats/import/reader_program.h"
#include "formats/input/call_runs.h"
#include "fxt/file/scratch.h"
#include "relative_paths.h"

enum { PIPE_BYTES = 1 << 20 };

enum source_format { SOURCE_FXT, SOURCE_CTF, SOURCE_DAT };

static const struct reader_program {
    const char *program, *format, *packages;
} readers[] = {
    [SOURCE_CTF] = {"fxtprof-read-ctf", "CTF", "libbabeltrace2-dev"},
    [SOURCE_DAT] = {"fxtprof-read-dat", "trace.dat",
                    "libtracecmd-dev, libtraceevent-dev, libtracefs-dev and libzstd-dev"},
};

/* Anything that is not CTF or trace.dat goes to the FXT reader, which reports it if it is no
 * trace. */
static enum source_format source_format_of(const char *path)
{
    char start[sizeof DAT_MAGIC] = "";

    if (g_str_equal(path, "-"))
        return SOURCE_FXT;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return SOURCE_CTF;

    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return SOURCE_FXT;
    bool is_dat = read(fd, start, sizeof start - 1) > 0 && g_str_equal(start, DAT_MAGIC);
    close(fd);
    return is_dat ? SOURCE_DAT : SOURCE_FXT;
}

struct damage {
    const char *path;
    GError *error;
};

static void on_problem(void *context, enum fxt_problem problem, uint64_t offset,
                       const char *description)
{
    struct damage *damage = context;

    if (problem != FXT_PROBLEM_NO_MAGIC && problem != FXT_PROBLEM_ZERO_WORDS && !damage->error)
        formats_fail(&damage->error,
                     "%s is %s: offset %" PRIu64 ": %s (`fxtprof cut` saves what can be read)",
                     damage->path, problem == FXT_PROBLEM_TRUNCATED ? "truncated" : "corrupt",
                     offset, description);
}

static bool read_fxt(const struct trace_source *source, const char *path, struct call_runs *runs,
                     GError **error)
{
    struct fxt_reader *reader = fxt_reader_open(path, error);
    struct damage damage = {source->path, NULL};
    GError *failure = NULL;

    if (!reader)
        return false;
    fxt_reader_on_problem(reader, on_problem, &damage);
    fxt_reader_on_progress(reader, source->on_progress);
    while (!damage.error) {
        struct fxt_slice_run run;
        const struct fxt_record *record;

        if (fxt_reader_next_run(reader, NULL, &run))
            call_runs_feed_run(runs, &run);
        else if ((record = fxt_reader_next(reader, &failure)))
            call_runs_feed_record(runs, record);
        else
            break;
    }
    fxt_reader_close(reader);
    if (failure) {
        g_clear_error(&damage.error);
        damage.error = failure;
    }
    if (damage.error)
        g_propagate_error(error, damage.error);
    return !damage.error;
}

/* Looks for the reader beside this program, as in a build tree, and where `make install` puts
 * it. */
char *helper_program_find(const char *name)
{
    static const char *const places[] = {".", READERS_FROM_BINDIR};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], name, NULL);

        if (access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static char *find_program(const struct trace_source *source, const struct reader_program *reader,
                          GError **error)
{
    char *path = helper_program_find(reader->program);

    if (path)
        return path;
    formats_fail(error,
                 "%s: this fxtprof cannot read %s, as %s is missing: install %s, and build again",
                 source->path, reader->format, reader->program, reader->packages);
    return NULL;
}

struct child {
    const struct reader_program *reader;
    GPid pid;
    int messages;
};

/* Runs in the child. Copies come first, since either descriptor may be 1 or 2 already. */
static void redirect(void *output_and_messages)
{
    const int *given = output_and_messages;
    const int output = fcntl(given[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int messages = fcntl(given[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    if (dup2(output, STDOUT_FILENO) < 0 || dup2(messages, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
}

static bool start_child(const struct trace_source *source, int output, struct child *child,
                        GError **error)
{
    child->reader = &readers[source_format_of(source->path)];

    g_autofree char *program = find_program(source, child->reader, error);
    if (!program || (child->messages = scratch_file_open(error)) < 0)
        return false;
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the status would be lost */
    if (g_spawn_async(NULL, (char *[]){program, (char *)source->path, NULL}, NULL,
                      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, redirect,
                      (int[]){output, child->messages}, &child->pid, error))
        return true;
    close(child->messages);
    return false;
}

/* Passes on the child's notes. Returns its error message, or else the last other line that it
 * printed, or NULL. */
static char *take_messages(const struct trace_source *source, const struct child *child,
                           bool *is_error)
{
    g_autofree char *path = path_of_descriptor(child->messages), *text = NULL;
    const char *last = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    close(child->messages);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (g_str_has_prefix(line, READER_NOTE_PREFIX)) {
            note_list_add(source->notes, "%s: %s", source->path, line + strlen(READER_NOTE_PREFIX));
        } else if (g_str_has_prefix(line, READER_ERROR_PREFIX)) {
            last = line + strlen(READER_ERROR_PREFIX);
            *is_error = true;
        } else if (*line && !*is_error) {
            last = line;
        }
    }
    return g_strdup(last);
}

static bool wait_for_child(const struct trace_source *source, const struct child *child,
                           GError **error)
{
    int status = 0;
    bool is_error = false;

    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;

    g_autofree char *message = take_messages(source, child, &is_error);
    if (is_error)
        return formats_fail(error, "%s: %s", source->path, message);
    if (WIFSIGNALED(status))
        return formats_fail(error, "%s is probably corrupt: the %s reader ended with: %s",
                            source->path, child->reader->format, g_strsignal(WTERMSIG(status)));
    return status == 0 ||
           formats_fail(error, "%s: the %s reader failed: %s", source->path, child->reader->format,
                        message ? message : "no reason given");
}

static bool read_any(const struct trace_source *source, struct call_runs *runs, GError **error)
{
    struct child child;
    int ends[2];

    if (source_format_of(source->path) == SOURCE_FXT)
        return read_fxt(source, source->path, runs, error);
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);

    g_autofree char *path = path_of_descriptor(ends[0]);
    g_autoptr(GError) failure = NULL;
    bool started = start_child(source, ends[1], &child, error);
    close(ends[1]);
    bool read = started && read_fxt(source, path, runs, &failure);
    close(ends[0]);

    /* If the child failed, its error explains the broken stream, so report that one. */
    if (!started || !wait_for_child(source, &child, error))
        return false;
    if (!read)
        g_propagate_error(error, g_steal_pointer(&failure));
    return read;
}

bool trace_source_read(const struct trace_source *source, record_handler *handler, void *context,
                       GError **error)
{
    g_autofree struct call_runs *runs = call_runs_new(NULL, NULL, handler, context);

    return read_any(source, runs, error);
}

bool trace_source_write_to(const struct trace_source *source, struct sink *sink, GError **error)
{
    g_autofree struct call_runs *runs =
        call_runs_new(sink->functions, sink->write_call, sink->write, sink);

    return read_any(source, runs, error);
}

static bool fill_file(const struct trace_source *source, int fd, GError **error)
{
    struct child child;

    if (source_format_of(source->path) != SOURCE_FXT)
        return start_child(source, fd, &child, error) && wait_for_child(source, &child, error);

    struct fxt_writer *writer = fxt_writer_new(fd);
    bool read = trace_source_read(source, write_to_fxt, writer, error);
    int result = fxt_writer_close(writer);
    return read && (result == 0 || formats_fail(error, "cannot keep %s in a scratch file: %s",
                                                source->path, g_strerror(-result)));
}

char *trace_source_as_file(const struct trace_source *source, int *fd, GError **error)
{
    *fd = -1;
    if (source_format_of(source->path) == SOURCE_FXT && !g_str_equal(source->path, "-") &&
        g_file_test(source->path, G_FILE_TEST_IS_REGULAR))
        return g_strdup(source->path);

    *fd = scratch_file_open(error);
    return *fd >= 0 && fill_file(source, *fd, error) ? path_of_descriptor(*fd) : NULL;
}
