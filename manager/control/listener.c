#include "manager/control/listener.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/socket.h>

#include "support/control_message.h"

enum { MAX_LINE_BYTES = 256, PATIENCE_SECONDS = 10, MAX_STRANGERS = 16 };

struct listener {
    struct session *session;
    struct desk *desk;
    int fd;
    guint source;
    GHashTable *callers;
    guint strangers;
};

/* A connection that has yet to say what it wants. */
struct caller {
    struct listener *listener;
    int fd;
    struct ucred peer;
    bool is_stranger; /* another user, who must show the key */
    guint source, timer;
    char line[MAX_LINE_BYTES + 1];
    size_t length;
};

static void caller_free(void *pointer)
{
    struct caller *caller = pointer;

    caller->listener->strangers -= caller->is_stranger;
    g_source_remove(caller->source);
    g_source_remove(caller->timer);
    if (caller->fd >= 0)
        close(caller->fd);
    g_free(caller);
}

static gboolean hang_up(void *pointer)
{
    struct caller *caller = pointer;

    g_hash_table_remove(caller->listener->callers, caller);
    return G_SOURCE_REMOVE;
}

/* In a time that does not depend on where they differ. */
static bool is_key(const char *shown, const char *key)
{
    unsigned difference = 0;

    if (strlen(shown) != SECRET_BYTES)
        return false;
    for (size_t i = 0; i < SECRET_BYTES; i++)
        difference |= (unsigned char)(shown[i] ^ key[i]);
    return difference == 0;
}

static void send_join_reply(int fd, const struct join_reply *reply, int memory_fd)
{
    alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec part = {(void *)reply, sizeof *reply};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};

    if (memory_fd >= 0) {
        message.msg_control = rights;
        message.msg_controllen = sizeof rights;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &memory_fd, sizeof memory_fd);
    }
    sendmsg(fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool admit_provider(struct session *session, pid_t pid, struct join_reply *reply)
{
    process_watch_catch_up(session->providers->watch);
    struct provider *provider =
        session->is_ending || session->has_ended
            ? NULL
            : provider_table_admit(session->providers, pid, &reply->provider);

    if (!provider)
        return false;
    provider_table_assign_pid(session->providers, provider, pid);
    session->root.has_joined |= pid == session->root.pid;
    reply->arena_size = session->arena->size;
    reply->shm_id = session->arena->shm_id;
    reply->tick_source = timebase_source(session->recording->timebase);
    return true;
}

static void tell_waiter(void *context, const char *lines, bool session_ended)
{
    const int fd = GPOINTER_TO_INT(context);
    const char ended = session_ended ? ATTEND_SESSION_ENDED : ATTEND_SESSION_GOES_ON;

    send(fd, &ended, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    send(fd, lines, strlen(lines), MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(fd, SHUT_RDWR);
    close(fd);
}

static void reply_to_join(struct caller *caller, const char *verb, const char *version)
{
    struct session *session = caller->listener->session;
    struct join_reply reply = {.layout_version = LAYOUT_VERSION};
    const bool joins = strcmp(verb, "join") == 0, attends = strcmp(verb, "attend") == 0;
    const bool can_serve =
        session->providers && g_ascii_strtoll(version, NULL, 10) == LAYOUT_VERSION;

    memcpy(reply.proof, session->link.proof, SECRET_BYTES);
    g_strlcpy(reply.message, session->startup_messages->str, sizeof reply.message);
    g_string_truncate(session->startup_messages, 0);
    if (can_serve && joins)
        reply.accepted = admit_provider(session, caller->peer.pid, &reply);
    if (can_serve && attends && !session->name && !session->on_exit_message) {
        reply.accepted = true;
        session->on_exit_message = tell_waiter;
        session->exit_message_context = GINT_TO_POINTER(caller->fd);
    }
    send_join_reply(caller->fd, &reply, joins && reply.accepted ? session->arena->fd : -1);
    if (attends && reply.accepted)
        caller->fd = -1;
    if (!session->providers && !session->name)
        g_main_loop_quit(session->loop);
}

static gboolean on_text(int fd, GIOCondition condition, void *pointer)
{
    struct caller *caller = pointer;
    const ssize_t size = read(fd, caller->line + caller->length, MAX_LINE_BYTES - caller->length);

    (void)condition;
    if (size < 0 && errno == EAGAIN)
        return G_SOURCE_CONTINUE;
    if (size <= 0)
        return hang_up(caller);
    caller->length += (size_t)size;
    if (!strchr(caller->line, '\n'))
        return G_SOURCE_CONTINUE;
    if (!caller->is_stranger && g_str_has_prefix(caller->line, CONTROL_GREETING "\n")) {
        caller->fd = -1;
        desk_admit(caller->listener->desk, fd, caller->peer.pid,
                   caller->line + sizeof CONTROL_GREETING,
                   caller->length - sizeof CONTROL_GREETING);
        return hang_up(caller);
    }
    g_auto(GStrv) words = g_strsplit(g_strchomp(caller->line), " ", 3);
    if (g_strv_length(words) == 3 && is_key(words[1], caller->listener->session->link.key))
        reply_to_join(caller, words[0], words[2]);
    return hang_up(caller);
}

static gboolean on_connection(int fd, GIOCondition condition, void *pointer)
{
    struct listener *listener = pointer;
    struct caller caller = {listener, accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)};
    socklen_t size = sizeof caller.peer;

    (void)condition;
    if (caller.fd < 0)
        return G_SOURCE_CONTINUE;
    const bool is_known = getsockopt(caller.fd, SOL_SOCKET, SO_PEERCRED, &caller.peer, &size) == 0;
    caller.is_stranger = caller.peer.uid != geteuid();
    if (!is_known || caller.peer.pid <= 0 ||
        (caller.is_stranger && (listener->session->name || listener->strangers >= MAX_STRANGERS))) {
        close(caller.fd);
        return G_SOURCE_CONTINUE;
    }
    struct caller *kept = g_memdup2(&caller, sizeof caller);
    listener->strangers += kept->is_stranger;
    kept->source = g_unix_fd_add(kept->fd, G_IO_IN | G_IO_HUP, on_text, kept);
    kept->timer = g_timeout_add_seconds(PATIENCE_SECONDS, hang_up, kept);
    g_hash_table_add(listener->callers, kept);
    return G_SOURCE_CONTINUE;
}

struct listener *listener_new(int fd, struct session *session, struct desk *desk)
{
    struct listener *listener = g_new(struct listener, 1);

    g_unix_set_fd_nonblocking(fd, true, NULL);
    *listener = (struct listener){
        .session = session,
        .desk = desk,
        .fd = fd,
        .source = g_unix_fd_add(fd, G_IO_IN, on_connection, listener),
        .callers = g_hash_table_new_full(NULL, NULL, caller_free, NULL),
    };
    return listener;
}

void listener_free(struct listener *listener)
{
    g_hash_table_unref(listener->callers);
    g_source_remove(listener->source);
    close(listener->fd);
    g_free(listener);
}
