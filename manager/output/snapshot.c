#include "manager/output/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/wait.h>

#include "manager/output/summary.h"
#include "manager/output/trace_file.h"
#include "manager/shm/ring_buffer.h"

struct snapshot {
    pid_t writer;
    GString *lines;
    bool written;
    snapshot_handler *on_written;
    void *context;
};

static unsigned in_progress;

unsigned snapshots_in_progress(void)
{
    return in_progress;
}

static void prepare_provider(struct provider *provider, void *unused)
{
    (void)unused;
    provider_drain(provider);
    provider_save_idle_threads(provider);
    for (guint i = 0; i < provider->buffers->len; i++)
        buffer_reader_before_snapshot(provider_buffer(provider, i)->reader);
}

static void resume_provider(struct provider *provider, void *is_copy)
{
    for (guint i = 0; i < provider->buffers->len; i++)
        buffer_reader_after_snapshot(provider_buffer(provider, i)->reader, *(bool *)is_copy);
}

/* What the live archive has written is copied, and the archive goes on in the copy. Its thread did
 * not come through the fork. */
static bool take_over_live_archive(struct recording *recording, const struct destination *so_far,
                                   off_t size, struct destination *destination, GError **error)
{
    if (!so_far->has_folder && !so_far->deferred_fd) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_PIPE,
                    "cannot write a snapshot: with BUDGET=all the events have gone down the pipe");
        return false;
    }
    if (!destination_copy(so_far, size, destination, error))
        return false;
    dup2(destination->fd, so_far->fd);
    recording_start_live(recording, live_archive_of(recording_live(recording)));
    return true;
}

static struct destination *open_destination(struct recording *recording,
                                            const struct snapshot_options *options,
                                            off_t written_so_far, GError **error)
{
    if (options->part_of) {
        const struct destination part = {g_strdup(options->part_of->path), options->part_of->fd};
        return g_memdup2(&part, sizeof part);
    }
    struct destination *destination =
        destination_open(options->path, options->client ? options->client : getppid(), error);
    if (destination && recording_live(recording) &&
        !take_over_live_archive(recording, options->so_far, written_so_far, destination, error))
        g_clear_pointer(&destination, destination_discard);
    return destination;
}

static void state_reason(struct recording *recording, const char *reason)
{
    g_autofree char *note = g_strconcat(PROFILE_SNAPSHOT, reason, NULL);

    recording_note(recording, note, 0);
    recording_mark_partial(recording);
}

static _Noreturn void write_copy(struct provider_table *providers,
                                 const struct snapshot_options *options, off_t written_so_far,
                                 int lines_fd)
{
    g_autoptr(GError) error = NULL;
    struct recording *recording = providers->recording;
    struct destination *destination = open_destination(recording, options, written_so_far, &error);
    bool written = false;

    if (options->reason)
        state_reason(recording, options->reason);
    for (char *const *note = options->notes; note && *note; note++)
        recording_note(recording, *note, 0);
    if (options->part_of)
        recording_mark_continued(recording);
    if (destination)
        provider_table_end_all(providers);
    const char *lines =
        destination ? trace_file_write(recording, destination, options->quiet, &written)
                    : summary_line("%s", error ? error->message : "cannot write a snapshot");
    _exit(write(lines_fd, lines, strlen(lines)) < 0 || !written);
}

static void conclude(struct snapshot *snapshot)
{
    in_progress--;
    snapshot->on_written(snapshot->context, snapshot->written, snapshot->lines->str);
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
    snapshot->written = status == 0;
    if (WIFSIGNALED(status))
        add_failure(snapshot, "its writer died");
    conclude(snapshot);
    return G_SOURCE_REMOVE;
}

static gboolean conclude_later(void *snapshot)
{
    conclude(snapshot);
    return G_SOURCE_REMOVE;
}

static pid_t fork_paused(struct provider_table *providers, const struct snapshot_options *options,
                         off_t *written_so_far)
{
    struct control *control = arena_control(providers->arena);

    wait_poller_catch_up(providers->poller);
    rings_freeze(control);
    workers_pause(providers->workers);
    provider_table_each_unread(providers, prepare_provider, NULL);
    const uint64_t copied_ns = timebase_now(recording_timebase(providers->recording));
    rings_thaw(control);
    if (recording_live(providers->recording)) {
        live_archive_flush(recording_live(providers->recording));
        *written_so_far = lseek(options->so_far->fd, 0, SEEK_CUR);
    }
    const pid_t pid = recording_fork(providers->recording);
    const int fork_errno = errno;
    provider_table_each_unread(providers, resume_provider, &(bool){pid == 0});
    if (pid != 0)
        workers_resume(providers->workers);
    else
        recording_stop_clock(providers->recording, copied_ns);
    errno = fork_errno;
    return pid;
}

pid_t snapshot_take(struct provider_table *providers, const struct snapshot_options *options,
                    snapshot_handler *on_written, void *context)
{
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    int ends[2] = {-1, -1};
    off_t written_so_far = 0;

    *snapshot = (struct snapshot){-1, g_string_new(NULL), false, on_written, context};
    in_progress++;
    if (pipe2(ends, O_CLOEXEC) == 0)
        snapshot->writer = fork_paused(providers, options, &written_so_far);
    if (snapshot->writer == 0)
        write_copy(providers, options, written_so_far, ends[1]);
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
    return snapshot->writer;
}
