/* fxtprof-manager: one for each session, started by the library or by the fxtprof command (see
 * protocol/launch.h).
 *
 *     fxtprof-manager --root PID [COMMAND...]
 *     fxtprof-manager --observe PID CLIENT_PID NANOSECONDS
 *     fxtprof-manager --name NAME */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/fatal_calls.h"
#include "manager/control/listener.h"
#include "manager/processes/process_tree.h"
#include "manager/session/requests.h"
#include "manager/session/signals.h"
#include "manager/shm/ring_buffer.h"
#include "manager/util/memory_room.h"
#include "protocol/launch.h"
#include "protocol/seccomp/probe.h"

enum { EXIT_MISUSE = 2, FAILED_SESSION_SECONDS = 10, ARENAS_IF_CPUS_UNKNOWN = 16 };

/* The program's limits came with the fork, and are not meant for us. */
static void raise_limits(void)
{
    static const int LIMITS[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA, RLIMIT_CPU, RLIMIT_MEMLOCK};

    for (size_t i = 0; i < G_N_ELEMENTS(LIMITS) && !call_is_fatal(CALL_TO_MANAGE_LIMITS); i++) {
        struct rlimit limit;
        if (getrlimit((__rlimit_resource_t)LIMITS[i], &limit) == 0)
            setrlimit((__rlimit_resource_t)LIMITS[i],
                      &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
    memory_fit_limits();
}

static void on_beat(void *context)
{
    struct session *session = context;

    timebase_now(recording_timebase(session->recording));
    rings_thaw_if_forgotten(arena_control(session->arena), &session->rings_were_frozen);
    process_tree_update(session->providers);
    session_update(session);
}

static gboolean quit(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static void serve(struct session *session, int signal_fd)
{
    struct control_server *control = control_server_new(session);
    struct listener *listener = listener_new(MANAGER_LISTEN_FD, session, control);
    struct request_server *server = NULL;

    signals_watch(session, signal_fd);
    while (session->name && !session->providers && !session->is_ending)
        g_main_context_iteration(NULL, true);
    if (session->providers) {
        server = request_server_new(arena_control(session->arena), serve_request, on_beat, session);
    } else if (!session->name) {
        /* All that is left is to tell the first caller why. */
        g_timeout_add_seconds(FAILED_SESSION_SECONDS, quit, session->loop);
    }
    if (!session->has_ended && (session->providers || !session->name))
        g_main_loop_run(session->loop);
    listener_free(listener);
    g_clear_pointer(&server, request_server_free);
    /* Last, so that a client who hears of the end finds the name free. */
    control_server_free(control);
}

static bool parse_pid(const char *text, gint64 *pid)
{
    return g_ascii_string_to_signed(text, 10, 1, G_MAXINT, pid, NULL);
}

int main(int argc, char **argv)
{
    const char *link_text = getenv(LINK_VARIABLE);
    struct session_link link;
    gint64 root = 0, client = 0;
    guint64 duration_ns = 0;
    const bool is_named = argc == 3 && strcmp(argv[1], "--name") == 0;
    const bool is_private =
        argc >= 3 && strcmp(argv[1], "--root") == 0 && parse_pid(argv[2], &root);
    const bool observes =
        argc == 5 && strcmp(argv[1], "--observe") == 0 && parse_pid(argv[2], &root) &&
        parse_pid(argv[3], &client) &&
        g_ascii_string_to_unsigned(argv[4], 10, 0, G_MAXUINT64, &duration_ns, NULL);

    if ((!is_named && !is_private && !observes) || !link_text ||
        !session_link_parse(&link, link_text)) {
        fputs(MANAGER_NAME " is started by libfxtprof.so and by fxtprof; see `fxtprof --help`\n",
              stderr);
        return EXIT_MISUSE;
    }
    seccomp_probe();
    /* Without a limit, malloc would count the CPUs with that call. */
    if (!MAY_CALL(sched_getaffinity))
        mallopt(M_ARENA_MAX, ARENAS_IF_CPUS_UNKNOWN);
    raise_limits();
    const int signal_fd = signals_take_over();
    struct session *session =
        is_named   ? session_new_named(&link, argv[2])
        : observes ? session_new_observing(&link, (pid_t)root, (pid_t)client, duration_ns)
                   : session_new(&link, (pid_t)root, argv + 3);
    serve(session, signal_fd);
    session_free(session);
    return EXIT_SUCCESS;
}
