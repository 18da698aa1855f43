#include "manager/control/client.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

enum { READ_BYTES = 16 << 10, MAX_UNREAD_BYTES = 4 << 20 };

struct client {
    int fd;
    pid_t pid;
    const struct client_handlers *handlers;
    void *context;
    GString *input, *output;
    guint read_source, write_source;
    int pending_requests;
    size_t extra_room; /* for output, beyond MAX_UNREAD_BYTES */
    bool is_hung_up;
};

pid_t client_pid(const struct client *client)
{
    return client->pid;
}

int client_count_pending(struct client *client, int change)
{
    return client->pending_requests += change;
}

void client_hang_up(struct client *client)
{
    client->is_hung_up = true;
    shutdown(client->fd, SHUT_RDWR);
}

/* Returns whether output remains. A failed send only discards the output, since requests that the
 * client made before it left must still be served. */
static bool flush(struct client *client)
{
    const ssize_t size =
        send(client->fd, client->output->str, client->output->len, MSG_NOSIGNAL | MSG_DONTWAIT);

    if (size >= 0)
        g_string_erase(client->output, 0, size);
    else if (errno != EAGAIN)
        g_string_truncate(client->output, 0);
    return client->output->len > 0;
}

static gboolean on_writable(int fd, GIOCondition condition, void *pointer)
{
    struct client *client = pointer;

    (void)fd, (void)condition;
    if (flush(client))
        return G_SOURCE_CONTINUE;
    client->write_source = 0;
    return G_SOURCE_REMOVE;
}

void client_send(struct client *client, struct control_message *message)
{
    if (!client->is_hung_up)
        control_message_append_to(client->output, message);
    control_message_free(message);
    if (client->output->len > MAX_UNREAD_BYTES + client->extra_room)
        client_hang_up(client);
    else if (!client->write_source && flush(client))
        client->write_source = g_unix_fd_add(client->fd, G_IO_OUT, on_writable, client);
}

void client_send_data(struct client *client, const char *word, const GByteArray *data)
{
    enum { LINE_BYTES = 48 << 10, MOST_GROWTH = 5 };

    /* Only one such answer may be unread. */
    client->extra_room =
        client->output->len > MAX_UNREAD_BYTES ? 0 : MOST_GROWTH * (size_t)data->len;
    for (guint done = 0; done < data->len; done += LINE_BYTES) {
        g_autofree char *text =
            g_base64_encode(data->data + done, MIN(data->len - done, LINE_BYTES));
        client_send(client, control_message_add_text(control_message_new(word), "base64", text));
    }
}

void client_serve(struct client *client)
{
    struct control_message *message;

    while (!client->is_hung_up && control_message_take(client->input, &message)) {
        client->handlers->on_message(client->context, client, message);
        g_clear_pointer(&message, control_message_free);
    }
}

static gboolean on_input(int fd, GIOCondition condition, void *pointer)
{
    struct client *client = pointer;
    char text[READ_BYTES];
    const ssize_t size = client->is_hung_up ? 0 : read(fd, text, sizeof text);

    (void)condition;
    if (size > 0) {
        g_string_append_len(client->input, text, size);
        client_serve(client);
    } else if (size == 0 || errno != EAGAIN) {
        client->handlers->on_disconnect(client->context, client);
    }
    return G_SOURCE_CONTINUE;
}

struct client *client_new(int fd, pid_t pid, const char *input, size_t size,
                          const struct client_handlers *handlers, void *context)
{
    struct client *client = g_new(struct client, 1);

    *client = (struct client){
        fd, pid, handlers, context, g_string_new_len(input, (gssize)size), g_string_new(NULL)};
    client->read_source = g_unix_fd_add(fd, G_IO_IN | G_IO_HUP, on_input, client);
    return client;
}

void client_free(struct client *client)
{
    g_source_remove(client->read_source);
    g_clear_handle_id(&client->write_source, g_source_remove);
    flush(client);
    /* Closing is not enough: a forked snapshot writer may have inherited the descriptor. */
    shutdown(client->fd, SHUT_RDWR);
    close(client->fd);
    g_string_free(client->input, true);
    g_string_free(client->output, true);
    g_free(client);
}
