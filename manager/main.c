/* fxtprof-manager: one for each session, started by the library or by the fxtprof command (see
 * protocol/launch.h).
 *
 *     fxtprof-manager --root PID [COMMAND...]
 *     fxtprof-manager --name NAME */
#include <glib-unix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "manager/control/listener.h"
#include "manager/processes/process_tree.h"
#include "manager/session/requests.h"
#include "manager/shm/ring_buffer.h"
#include "manager/util/memory_room.h"
#include "protocol/launch.h"

enum { EXIT_MISUSE = 2, FAILED_SESSION_SECONDS = 10 };

/* The program's limits and signal handling came with the fork, and are not meant for us. */
static int reset_inherited_state(void)
{
    static const int LIMITS[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA, RLIMIT_CPU};
    sigset_t endings;

    for (size_t i = 0; i < G_N_ELEMENTS(LIMITS); i++) {
        struct rlimit limit;
        if (getrlimit((__rlimit_resource_t)LIMITS[i], &limit) == 0)
            setrlimit((__rlimit_resource_t)LIMITS[i],
                      &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
    memory_fit_limits();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_SETMASK, &endings, NULL);
    return signalfd(-1, &endings, SFD_CLOEXEC);
}

/* Told to go, as when a service is stopped: write what there is. */
static gboolean on_signal(int fd, GIOCondition condition, void *context)
{
    struct session *session = context;

    (void)fd, (void)condition;
    controller_terminate(session);
    session_update(session);
    return G_SOURCE_REMOVE;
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

    g_unix_fd_add(signal_fd, G_IO_IN, on_signal, session);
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

int main(int argc, char **argv)
{
    const char *link_text = getenv(LINK_VARIABLE);
    struct session_link link;
    gint64 root = 0;
    const bool is_named = argc == 3 && strcmp(argv[1], "--name") == 0;
    const bool is_private = argc >= 3 && strcmp(argv[1], "--root") == 0 &&
                            g_ascii_string_to_signed(argv[2], 10, 1, G_MAXINT, &root, NULL);

    if ((!is_named && !is_private) || !link_text || !session_link_parse(&link, link_text)) {
        fputs(MANAGER_NAME " is started by libfxtprof.so and by fxtprof; see `fxtprof --help`\n",
              stderr);
        return EXIT_MISUSE;
    }
    const int signal_fd = reset_inherited_state();
    struct session *session =
        is_named ? session_new_named(&link, argv[2]) : session_new(&link, (pid_t)root, argv + 3);
    serve(session, signal_fd);
    session_free(session);
    return EXIT_SUCCESS;
}
