#include "manager/control/listener.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/socket.h>

#include "manager/control/join_handshake.h"
#include "support/control_message.h"

enum { MAX_LINE_BYTES = 256, FIRST_LINE_TIMEOUT_SECONDS = 10, MAX_FOREIGN_PEERS = 16 };

struct listener {
    struct session *session;
    struct control_server *server;
    int fd;
    guint source;
    GHashTable *connections;
    guint foreign_peers; /* how many of the connections are from other users */
};

/* A connection whose first line has not been read yet. */
struct connection {
    struct listener *listener;
    int fd; /* -1 once it has been handed on */
    struct ucred peer;
    bool is_foreign; /* the peer is another user, who can only join, and only with the key */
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

static gboolean drop_connection(void *pointer)
{
    struct connection *connection = pointer;

    g_hash_table_remove(connection->listener->connections, connection);
    return G_SOURCE_REMOVE;
}

static gboolean on_input(int fd, GIOCondition condition, void *pointer)
{
    struct connection *connection = pointer;
    const ssize_t size =
        read(fd, connection->line + connection->length, MAX_LINE_BYTES - connection->length);

    (void)condition;
    if (size < 0 && errno == EAGAIN)
        return G_SOURCE_CONTINUE;
    if (size <= 0)
        return drop_connection(connection);
    connection->length += (size_t)size;
    if (!strchr(connection->line, '\n'))
        return G_SOURCE_CONTINUE;
    if (!connection->is_foreign && g_str_has_prefix(connection->line, CONTROL_HANDSHAKE "\n")) {
        connection->fd = -1;
        control_server_add_client(connection->listener->server, fd, connection->peer.pid,
                                  connection->line + sizeof CONTROL_HANDSHAKE,
                                  connection->length - sizeof CONTROL_HANDSHAKE);
        return drop_connection(connection);
    }
    if (join_handshake_serve(connection->listener->session, fd, connection->peer.pid,
                             g_strchomp(connection->line)))
        connection->fd = -1;
    return drop_connection(connection);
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
    kept->source = g_unix_fd_add(kept->fd, G_IO_IN | G_IO_HUP, on_input, kept);
    kept->timer = g_timeout_add_seconds(FIRST_LINE_TIMEOUT_SECONDS, drop_connection, kept);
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
