#include "manager/control/listener.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/socket.h>

#include "support/control_message.h"

enum { MAX_LINE_BYTES = 256, FIRST_LINE_TIMEOUT_SECONDS = 10, MAX_FOREIGN_PEERS = 16 };

struct listener {
    struct session *session;
    struct control_server *server;
    int fd;
    guint source;
    GHashTable *connections;
    guint foreign_peers;
};

/* A connection that has yet to say what it wants. */
struct connection {
    struct listener *listener;
    int fd;
    struct ucred peer;
    bool is_foreign; /* another user, who must show the key */
    guint source, timer;
    char line[MAX_LINE_BYTES + 1];
    size_t length;
};

static void connection_free(void *pointer)
{
    struct connection *connection = pointer;

    connection->listener->foreign_peers -= connection->is_foreign;
    g_source_remove(connection->source);
    g_source_remove(connection->timer);
    if (connection->fd >= 0)
        close(connection->fd);
    g_free(connection);
}

static gboolean hang_up(void *pointer)
{
    struct connection *connection = pointer;

    g_hash_table_remove(connection->listener->connections, connection);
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

static void reply_to_join(struct connection *connection, const char *verb, const char *version)
{
    struct session *session = connection->listener->session;
    struct join_reply reply = {.layout_version = LAYOUT_VERSION};
    const bool joins = strcmp(verb, "join") == 0, attends = strcmp(verb, "attend") == 0;
    const bool can_serve =
        session->providers && g_ascii_strtoll(version, NULL, 10) == LAYOUT_VERSION;

    memcpy(reply.proof, session->link.proof, SECRET_BYTES);
    g_strlcpy(reply.message, session->startup_messages->str, sizeof reply.message);
    g_string_truncate(session->startup_messages, 0);
    if (can_serve && joins)
        reply.accepted = admit_provider(session, connection->peer.pid, &reply);
    if (can_serve && attends && !session->name && !session->on_exit_message) {
        reply.accepted = true;
        session->on_exit_message = tell_waiter;
        session->exit_message_context = GINT_TO_POINTER(connection->fd);
    }
    send_join_reply(connection->fd, &reply, joins && reply.accepted ? session->arena->fd : -1);
    if (attends && reply.accepted)
        connection->fd = -1;
    if (!session->providers && !session->name)
        g_main_loop_quit(session->loop);
}

static gboolean on_text(int fd, GIOCondition condition, void *pointer)
{
    struct connection *connection = pointer;
    const ssize_t size =
        read(fd, connection->line + connection->length, MAX_LINE_BYTES - connection->length);

    (void)condition;
    if (size < 0 && errno == EAGAIN)
        return G_SOURCE_CONTINUE;
    if (size <= 0)
        return hang_up(connection);
    connection->length += (size_t)size;
    if (!strchr(connection->line, '\n'))
        return G_SOURCE_CONTINUE;
    if (!connection->is_foreign && g_str_has_prefix(connection->line, CONTROL_HANDSHAKE "\n")) {
        connection->fd = -1;
        control_server_add_client(connection->listener->server, fd, connection->peer.pid,
                                  connection->line + sizeof CONTROL_HANDSHAKE,
                                  connection->length - sizeof CONTROL_HANDSHAKE);
        return hang_up(connection);
    }
    g_auto(GStrv) words = g_strsplit(g_strchomp(connection->line), " ", 3);
    if (g_strv_length(words) == 3 && is_key(words[1], connection->listener->session->link.key))
        reply_to_join(connection, words[0], words[2]);
    return hang_up(connection);
}

static gboolean on_connection(int fd, GIOCondition condition, void *pointer)
{
    struct listener *listener = pointer;
    struct connection connection = {listener,
                                    accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)};
    socklen_t size = sizeof connection.peer;

    (void)condition;
    if (connection.fd < 0)
        return G_SOURCE_CONTINUE;
    const bool is_known =
        getsockopt(connection.fd, SOL_SOCKET, SO_PEERCRED, &connection.peer, &size) == 0;
    connection.is_foreign = connection.peer.uid != geteuid();
    if (!is_known || connection.peer.pid <= 0 ||
        (connection.is_foreign &&
         (listener->session->name || listener->foreign_peers >= MAX_FOREIGN_PEERS))) {
        close(connection.fd);
        return G_SOURCE_CONTINUE;
    }
    struct connection *kept = g_memdup2(&connection, sizeof connection);
    listener->foreign_peers += kept->is_foreign;
    kept->source = g_unix_fd_add(kept->fd, G_IO_IN | G_IO_HUP, on_text, kept);
    kept->timer = g_timeout_add_seconds(FIRST_LINE_TIMEOUT_SECONDS, hang_up, kept);
    g_hash_table_add(listener->connections, kept);
    return G_SOURCE_CONTINUE;
}

struct listener *listener_new(int fd, struct session *session, struct control_server *server)
{
    struct listener *listener = g_new(struct listener, 1);

    g_unix_set_fd_nonblocking(fd, true, NULL);
    *listener = (struct listener){
        .session = session,
        .server = server,
        .fd = fd,
        .source = g_unix_fd_add(fd, G_IO_IN, on_connection, listener),
        .connections = g_hash_table_new_full(NULL, NULL, connection_free, NULL),
    };
    return listener;
}

void listener_free(struct listener *listener)
{
    g_hash_table_unref(listener->connections);
    g_source_remove(listener->source);
    close(listener->fd);
    g_free(listener);
}
