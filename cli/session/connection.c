#include "cli/session/connection.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/rendezvous.h"

struct control_connection {
    int fd;
    GString *input; /* read, but not yet parsed */
};

static void send_text(const struct control_connection *connection, const char *text)
{
    ssize_t size = 0;

    while (*text && (size = send(connection->fd, text, strlen(text), MSG_NOSIGNAL)) > 0)
        text += size;
}

struct control_connection *control_connect(const char *socket_name, int *failure)
{
    const int fd = socket_name ? rendezvous_connect_to_own(socket_name) : -ECONNREFUSED;

    if (fd < 0) {
        *failure = -fd;
        return NULL;
    }
    struct control_connection *connection = g_new(struct control_connection, 1);
    *connection = (struct control_connection){fd, g_string_new(NULL)};
    send_text(connection, CONTROL_HANDSHAKE "\n");
    return connection;
}

void control_disconnect(struct control_connection *connection)
{
    close(connection->fd);
    g_string_free(connection->input, true);
    g_free(connection);
}

void control_send(struct control_connection *connection, struct control_message *request)
{
    g_autoptr(GString) text = g_string_new(NULL);

    control_message_append_to(text, request);
    control_message_free(request);
    send_text(connection, text->str);
}

struct control_message *control_receive(struct control_connection *connection, int seconds)
{
    struct control_message *message;
    char text[4096];

    while (!control_message_take(connection->input, &message)) {
        if (poll(&(struct pollfd){connection->fd, POLLIN}, 1, seconds ? seconds * 1000 : -1) <= 0)
            return NULL;
        const ssize_t size = read(connection->fd, text, sizeof text);
        if (size <= 0)
            return NULL;
        g_string_append_len(connection->input, text, size);
    }
    return message;
}

int control_descriptor(const struct control_connection *connection)
{
    return connection->fd;
}

bool control_receive_now(struct control_connection *connection, struct control_message **message)
{
    char text[1 << 16];

    while (!control_message_take(connection->input, message)) {
        const ssize_t size = recv(connection->fd, text, sizeof text, MSG_DONTWAIT);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        g_string_append_len(connection->input, text, size);
    }
    return *message;
}

struct answer *control_ask(struct control_connection *connection, struct control_message *request)
{
    /* The manager announces its state at once, but a request may take any time. */
    enum { FIRST_MESSAGE_TIMEOUT_SECONDS = 30 };
    g_autoptr(GPtrArray) items = answer_new_items();
    int seconds = FIRST_MESSAGE_TIMEOUT_SECONDS;

    control_send(connection, request);
    for (struct control_message *message; (message = control_receive(connection, seconds));
         seconds = 0) {
        if (g_str_equal(message->word, "ok") || g_str_equal(message->word, "error"))
            return answer_new(message, g_steal_pointer(&items));
        if (g_str_equal(message->word, "event"))
            control_message_free(message);
        else
            g_ptr_array_add(items, message);
    }
    return answer_new_error("DISCONNECTED", 0, "the manager has stopped or died");
}

bool control_discard_until(struct control_connection *connection, int fd)
{
    struct pollfd sources[] = {{connection->fd, POLLIN}, {fd, POLLIN}};
    char text[1024];

    while (poll(sources, G_N_ELEMENTS(sources), -1) > 0 && !sources[1].revents)
        if (read(connection->fd, text, sizeof text) <= 0)
            return false;
    g_string_truncate(connection->input, 0);
    return true;
}
