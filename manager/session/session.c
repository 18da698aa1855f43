#include "manager/session/session.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "manager/cpu/cpu_samples.h"
#include "manager/events/families.h"
#include "manager/heap/resident_peak.h"
#include "manager/output/first_stderr.h"
#include "manager/output/output_name.h"
#include "manager/output/summary.h"
#include "manager/output/trace_file.h"
#include "manager/processes/process_tree.h"
#include "manager/processes/provider_control.h"
#include "manager/sched/scheduling.h"
#include "manager/session/host_limits.h"
#include "manager/session/observation.h"
#include "manager/session/setting_warnings.h"
#include "manager/util/procfs.h"

enum { MAX_COMMAND_BYTES = 4096, PARENT_TIMEOUT_MS = 500 };

static void add_startup_message(struct session *session, const char *text, const char *consequence)
{
    g_autofree char *line = summary_line("%s; %s", text, consequence);

    g_string_append(session->startup_messages, line);
}

static void complain_of_setting(void *session, const char *line)
{
    add_startup_message(session, line, "it is ignored");
}

/* The trace is written only when the session ends, by when the crash may be out of the window. */
static void record_crash(struct session *session, pid_t pid, int status)
{
    static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    const bool is_last = session->root.has_ended && session->providers->unfinished == 0;

    if (session->settings.mode != MODE_CIRCULAR || is_last || status == STATUS_UNKNOWN ||
        !WIFSIGNALED(status) || !session->providers->is_recording)
        return;
    g_autofree char *reason = g_strdup_printf("the crash of process %d", pid);
    for (size_t i = 0; i < G_N_ELEMENTS(CRASHES); i++)
        if (WTERMSIG(status) == CRASHES[i])
            controller_snapshot(session, reason);
}

/* /proc says nothing of the memory of a dead process. Its parent is woken by the same death. */
static void learn_peak_from_parent(const struct session *session)
{
    struct pollfd parent = {session->root.parent_fd, POLLIN};
    struct attend_report report;

    if (parent.fd && poll(&parent, 1, PARENT_TIMEOUT_MS) == 1 &&
        recv(parent.fd, &report, sizeof report, MSG_DONTWAIT) == sizeof report)
        resident_peak_of_dead_root(session->recording, report.peak_resident_bytes);
}

static void on_death(void *context, pid_t pid, int status)
{
    struct session *session = context;

    if (pid == session->root.pid && !session->root.has_ended) {
        session->root.has_ended = true;
        learn_peak_from_parent(session);
        if (!session->root.has_joined && !session->observation.client)
            process_tree_report_absent_root(session->providers, pid, session->root.program,
                                            session->observation.root);
    }
    if (pid == session->observation.client)
        controller_terminate(session);
    record_crash(session, pid, status);
    session_update(session);
}

/* `pid` is the process that the output's name may refer to. */
static bool open_resources(struct session *session, const char *program, pid_t pid, GError **error)
{
    const pid_t owner = session->observation.client ? session->observation.client : pid;
    const struct settings *settings = &session->settings;
    const bool is_live = settings->budget == BUDGET_ALL && settings->mode == MODE_STREAMING;
    g_autofree char *path = output_name_expand(settings->output, program, pid);

    if (!host_limits_check(error) || !(session->arena = arena_new(error)) ||
        !(session->destination = destination_open(path, owner, error)))
        return false;
    if (is_live && !session->defers_transfer &&
        !destination_show_progress(session->destination, error))
        return false;
    if (is_live && session->defers_transfer && !session->destination->is_file &&
        !destination_defer(session->destination, error))
        return false;
    struct recording *recording = session->recording =
        recording_new(settings, session->root.command, EVENT_FAMILIES);
    host_limits_note(recording);
    const GPtrArray *problems = rules_problems(recording_filters(recording)->rules);
    for (guint i = 0; i < problems->len; i++)
        complain_of_setting(session, problems->pdata[i]);
    const char *problem = patch_choice_problem(recording_filters(recording)->patches);
    if (problem)
        complain_of_setting(session, problem);
    if (is_live)
        recording_start_live(recording,
                             archive_new(session->destination->fd, recording_symbols(recording)));
    session->providers = provider_table_new(recording, session->arena, on_death, session);
    session->providers->specs = session->specs;
    if (settings->mode == MODE_CIRCULAR && settings_mute_is_on(settings))
        session->ring_sampler = ring_sampler_new(session->providers);
    if (!session->name)
        process_watch_add(session->providers->watch, owner);
    controller_enter(&session->controller, SESSION_INITIALIZED);
    return true;
}

static struct session *make_session(const struct session_link *link)
{
    struct session *session = g_new0(struct session, 1);

    session->link = *link;
    session->loop = g_main_loop_new(NULL, false);
    controller_init(&session->controller);
    session->startup_messages = g_string_new(NULL);
    settings_init(&session->settings);
    return session;
}

struct session *session_new_named(const struct session_link *link, const char *name)
{
    enum { TEXT_CHUNK_BYTES = 1024 };
    struct session *session = make_session(link);

    session->name = name;
    session->texts = g_string_chunk_new(TEXT_CHUNK_BYTES);
    session->root.command = g_strconcat("session ", name, NULL);
    return session;
}

bool session_initialize(struct session *session, pid_t client, GError **error)
{
    session->settings.session = session->name;
    session->first_stderr = first_stderr_new(client);
    if (!open_resources(session, session->name, client, error))
        return false;
    recording_randomize_intervals(session->recording);
    return true;
}

static struct session *open_private(struct session *session, pid_t root, char *const *command)
{
    g_auto(GStrv) words = *command ? g_strdupv((char **)command) : procfs_command(root);
    g_autofree char *program = g_path_get_basename(*words && **words ? *words : "program");
    g_autofree char *whole = g_strjoinv(" ", words);
    g_autoptr(GError) error = NULL;

    session->root.pid = root;
    session->root.program = g_strdup(*words ? *words : program);
    session->root.command = g_strndup(whole, MIN(strlen(whole), MAX_COMMAND_BYTES));
    session->first_stderr =
        first_stderr_new(session->observation.client ? session->observation.client : root);
    settings_read_environment(&session->settings, environ, complain_of_setting, session);
    if (!open_resources(session, program, root, &error))
        add_startup_message(session, error->message, "nothing is traced");
    else if (session->settings.start == START_NOW)
        controller_start(session, DISPOSITION_RETAIN, NULL);
    return session;
}

struct session *session_new(const struct session_link *link, pid_t root, char *const *command)
{
    return open_private(make_session(link), root, command);
}

struct session *session_new_observing(const struct session_link *link, pid_t root, pid_t client,
                                      uint64_t duration_ns)
{
    struct session *session = make_session(link);

    session->observation.client = client;
    session->observation.duration_ns = duration_ns;
    return open_private(session, root, (char *[]){NULL});
}

void session_free(struct session *session)
{
    g_clear_pointer(&session->observation.root, process_info_unref);
    g_clear_pointer(&session->ring_sampler, ring_sampler_free);
    g_clear_pointer(&session->providers, provider_table_free);
    g_clear_pointer(&session->recording, recording_free);
    g_clear_pointer(&session->destination, destination_discard);
    g_clear_pointer(&session->arena, arena_free);
    controller_clear(&session->controller);
    g_clear_pointer(&session->first_stderr, first_stderr_free);
    g_clear_pointer(&session->texts, g_string_chunk_free);
    g_clear_pointer(&session->specs, g_array_unref);
    g_free(session->root.program);
    g_free(session->root.command);
    g_string_free(session->startup_messages, true);
    g_main_loop_unref(session->loop);
    g_free(session);
}

static void send_exit_message(struct session *session, const char *lines,
                              struct attend_result result)
{
    exit_message_handler *handler = session->on_exit_message;
    /* Whatever silences the line about the trace silences this one too. */
    g_autofree char *snapshots = *lines && !session->settings.quiet
                                     ? summary_of_snapshots(session->controller.snapshot_paths)
                                     : NULL;
    g_autofree char *all = g_strconcat(lines, snapshots, NULL);

    session->on_exit_message = NULL;
    session->root.parent_fd = 0;
    observation_end(session);
    if (handler)
        handler(session->exit_message_context, all, result);
    else if (!session->is_asked_to_end)
        first_stderr_print(session->first_stderr, all);
}

static void on_interim_trace(void *context, bool written, const char *lines)
{
    struct session *session = context;
    g_autofree char *more =
        summary_line("other processes are still being traced; the file is complete when they end");
    g_autofree char *all = g_strconcat(lines, session->settings.quiet ? "" : more, NULL);

    if (written)
        destination_recognize_file(session->destination);
    send_exit_message(session, all, (struct attend_result){.has_failed = !written});
    session_update(session);
}

static void drain_reader(struct buffer_reader *reader)
{
    buffer_reader_drain(reader, true);
}

bool session_publish(struct session *session, GError **error)
{
    return (!recording_is_empty(session->recording) ||
            destination_accept_empty(session->destination, error)) &&
           destination_publish(session->destination, error);
}

char *session_flush_live(struct session *session)
{
    g_autoptr(GError) error = NULL;

    provider_table_each_reader(session->providers, drain_reader);
    if (!live_archive_flush(recording_live(session->recording)))
        return summary_line("cannot write %s: the trace stops short", session->destination->path);
    if (!session->defers_transfer && !session_publish(session, &error))
        return summary_line("%s", error->message);
    return NULL;
}

void session_save(struct session *session, const char *reason, bool quiet,
                  snapshot_handler *on_saved)
{
    const struct destination *destination = session->destination;

    if (recording_live(session->recording)) {
        g_autofree char *failure = session_flush_live(session);
        g_autofree char *line = summary_line("writing %s", destination->path);
        on_saved(session, !failure, failure ? failure : quiet ? "" : line);
    } else if (destination->is_file) {
        g_auto(GStrv) notes = setting_warnings(session);
        snapshot_take(session->providers,
                      &(struct snapshot_options){destination->path, .reason = reason,
                                                 .notes = notes, .quiet = quiet},
                      on_saved, session);
    } else {
        on_saved(session, true, "");
    }
}

static void write_final_trace(struct session *session)
{
    const bool is_first_trace = !session->root.has_trace;

    session->has_ended = true;
    controller_enter(&session->controller, SESSION_TERMINATING);
    if (session->providers->unfinished > 0)
        provider_control_close(session->providers);
    g_clear_pointer(&session->ring_sampler, ring_sampler_free);
    workers_stop(session->providers->workers);
    provider_table_end_all(session->providers);
    g_auto(GStrv) notes = setting_warnings(session);
    for (char **note = notes; *note; note++)
        recording_note(session->recording, *note, 0);
    /* Long after the root has gone, only a failure is worth interrupting the user for. */
    bool written = true;
    g_autofree char *lines =
        session->is_written
            ? g_strdup(session->controller.results)
            : trace_file_write(session->recording, g_steal_pointer(&session->destination),
                               session->settings.quiet || !is_first_trace, &written);
    session->controller.results_failed = !written;
    g_free(session->controller.results);
    session->controller.results = g_strdup(lines);
    send_exit_message(
        session, lines,
        (struct attend_result){!scheduling_delays_exit(scheduling_of(session->recording)) &&
                                   !cpu_samples_delay_exit(cpu_samples_of(session->recording)),
                               !written});
    g_main_loop_quit(session->loop);
}

void session_update(struct session *session)
{
    controller_update(session);
    if (session->has_ended || snapshots_in_progress() > 0 || !session->providers)
        return;
    const bool awaits_programs = session->root.has_ended || session->ends_with_programs;
    if (session->is_ending || (awaits_programs && session->providers->unfinished == 0)) {
        write_final_trace(session);
    } else if (session->root.has_ended && !session->root.has_trace) {
        session->root.has_trace = true;
        /* For `./app && fxtprof report`, when the app leaves descendants behind. */
        session_save(session, NULL, session->settings.quiet, on_interim_trace);
    }
}
