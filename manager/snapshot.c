#include "manager/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/wait.h>

#include "manager/summary.h"
#include "manager/trace_file.h"

struct snapshot {
    pid_t writer;
    GString *lines;
    snapshot_handler *on_written;
    void *context;
};

static void prepare_stream(void *stream, void *unused)
{
    (void)unused;
    stream_prepare_snapshot(stream);
}

static void settle_stream(void *stream, void *is_copy)
{
    stream_settle_snapshot(stream, is_copy != NULL);
}

static _Noreturn void write_copy(struct providers *providers, const char *path, bool quiet, int fd)
{
    g_autoptr(GError) error = NULL;
    struct destination *destination = destination_open(path, false, getppid(), &error);

    providers_end_all(providers);
    const char *lines = destination ? trace_file_write(providers->recording, destination, quiet)
                                    : summary_line("%s", error->message);
    _exit(write(fd, lines, strlen(lines)) < 0);
}

static void conclude(struct snapshot *snapshot)
{
    snapshot->on_written(snapshot->context, snapshot->lines->str);
    g_string_free(snapshot->lines, true);
    g_free(snapshot);
}

static void add_failure(struct snapshot *snapshot, const char *cause)
{
    g_autofree char *line = summary_line("cannot write a snapshot: %s", cause);

    g_string_append(snapshot->lines, line);
}

static gboolean on_lines(int fd, GIOCondition condition, void *argument)
{
    (void)condition;
    struct snapshot *snapshot = argument;
    char text[1024];
    const ssize_t size = read(fd, text, sizeof text);
    int status = 0;

    if (size > 0) {
        g_string_append_len(snapshot->lines, text, size);
        return G_SOURCE_CONTINUE;
    }
    close(fd);
    waitpid(snapshot->writer, &status, 0);
    if (status != 0)
        add_failure(snapshot, "its writer died");
    conclude(snapshot);
    return G_SOURCE_REMOVE;
}

static gboolean conclude_later(void *snapshot)
{
    conclude(snapshot);
    return G_SOURCE_REMOVE;
}

static pid_t fork_at_rest(struct providers *providers)
{
    workers_pause(providers->workers);
    providers_each_stream(providers, prepare_stream, NULL);
    const pid_t pid = fork();
    const int fork_errno = errno;
    providers_each_stream(providers, settle_stream, pid == 0 ? providers : NULL);
    if (pid != 0)
        workers_resume(providers->workers);
    errno = fork_errno;
    return pid;
}

void snapshot_take(struct providers *providers, const char *path, bool quiet,
                   snapshot_handler *on_written, void *context)
{
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    int ends[2] = {-1, -1};

    *snapshot = (struct snapshot){-1, g_string_new(NULL), on_written, context};
    if (pipe2(ends, O_CLOEXEC) == 0)
        snapshot->writer = fork_at_rest(providers);
    if (snapshot->writer == 0)
        write_copy(providers, path, quiet, ends[1]);
    if (snapshot->writer > 0) {
        g_unix_fd_add(ends[0], G_IO_IN | G_IO_HUP, on_lines, snapshot);
    } else {
        add_failure(snapshot, g_strerror(errno));
        g_idle_add(conclude_later, snapshot);
        if (ends[0] >= 0)
            close(ends[0]);
    }
    if (ends[1] >= 0)
        close(ends[1]);
}
