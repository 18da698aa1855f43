#include "manager/session/signals.h"

#include <glib-unix.h>
#include <string.h>
#include <sys/signalfd.h>

#include "base/fatal_calls.h"
#include "manager/output/first_stderr.h"
#include "manager/output/snapshot.h"

/* One request can arrive twice, as from a script that signals a group and then each member. */
#define SAME_REQUEST_NS NS_PER_SECOND

int signals_take_over(void)
{
    static const int ENDINGS[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
    /* The last three reach us only when they are sent to a whole service. */
    static const int IGNORED[] = {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t endings;

    for (size_t i = 0; i < G_N_ELEMENTS(IGNORED); i++)
        signal(IGNORED[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&endings);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
        sigaddset(&endings, ENDINGS[i]);
    sigprocmask(SIG_SETMASK, &endings, NULL);
    return MAY_CALL(signalfd4) ? signalfd(-1, &endings, SFD_CLOEXEC) : -1;
}

static bool is_second_request(struct session *session, int number)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);

    if (number != SIGTERM && number != SIGINT)
        return false;
    if (!session->first_signal_ns)
        session->first_signal_ns = now;
    return now - session->first_signal_ns >= SAME_REQUEST_NS;
}

static bool is_recording_programs(const struct session *session)
{
    return session->providers && session->providers->is_recording &&
           session->providers->unfinished > 0;
}

static void on_saved(void *context, bool written, const char *lines)
{
    struct session *session = context;

    if (written)
        destination_recognize_file(session->destination);
    first_stderr_print(session->first_stderr, lines);
    session_update(session);
}

static gboolean on_signal(int fd, GIOCondition condition, void *context)
{
    struct session *session = context;
    struct signalfd_siginfo received;

    (void)condition;
    if (read(fd, &received, sizeof received) != sizeof received || session->is_ending ||
        session->has_ended)
        return G_SOURCE_CONTINUE;
    const int number = (int)received.ssi_signo;
    const bool has_work = session->name ? is_recording_programs(session)
                                        : session->providers && !session->observation.client;
    if (has_work && !is_second_request(session, number)) {
        g_autofree char *reason = g_strdup_printf("SIG%s to the manager", sigabbrev_np(number));
        session->ends_with_programs = session->name;
        if (is_recording_programs(session) && snapshots_in_progress() < MAX_SNAPSHOTS_AT_ONCE)
            session_save(session, reason, true, on_saved);
    } else {
        if (is_recording_programs(session))
            recording_note(session->recording,
                           "processes were still running when a signal ended the manager",
                           session->providers->unfinished);
        controller_terminate(session);
    }
    session_update(session);
    return G_SOURCE_CONTINUE;
}

void signals_watch(struct session *session, int signal_fd)
{
    if (signal_fd >= 0)
        g_unix_fd_add(signal_fd, G_IO_IN, on_signal, session);
}
