#include "manager/session/observation.h"

#include <glib-unix.h>

#include "manager/processes/process_tree.h"

enum { ROOT_CHECK_MS = 4 };

void observation_end(struct session *session)
{
    g_clear_handle_id(&session->observation.timer, g_source_remove);
    g_clear_handle_id(&session->observation.client_watch, g_source_remove);
}

static gboolean end_session(void *context)
{
    struct session *session = context;

    observation_end(session);
    controller_terminate(session);
    session_update(session);
    return G_SOURCE_REMOVE;
}

static gboolean on_client(int fd, GIOCondition condition, void *session)
{
    (void)fd, (void)condition;
    return end_session(session);
}

static gboolean check_root(void *context)
{
    struct session *session = context;

    if (!session->root.has_joined && !session->root.has_ended) {
        if (!process_tree_has_called_exec(session->root.pid))
            return G_SOURCE_CONTINUE;
        session->observation.root =
            process_tree_observe_root(session->providers, session->root.pid, session->root.program);
    }
    session->observation.timer = 0;
    return G_SOURCE_REMOVE;
}

void observation_begin(struct session *session, int fd)
{
    const uint64_t ms = session->observation.duration_ns / NS_PER_MS;

    if (!session->observation.client) {
        session->observation.timer = g_timeout_add(ROOT_CHECK_MS, check_root, session);
        return;
    }
    recording_mark_observed(session->recording);
    observer_attach(session->providers->observer, session->root.pid);
    session->observation.client_watch =
        g_unix_fd_add(fd, G_IO_IN | G_IO_HUP | G_IO_ERR, on_client, session);
    if (session->observation.duration_ns > 0)
        session->observation.timer = g_timeout_add((guint)MIN(ms, G_MAXUINT), end_session, session);
}
