/* A connection that speaks the control protocol. Nothing that the other end does or fails to do
 * can block the main loop: one that lets too much pile up unread is hung up on. */
#ifndef MANAGER_CONTROL_CLIENT_H
#define MANAGER_CONTROL_CLIENT_H

#include <sys/types.h>

#include "support/control_message.h"

struct client;

struct client_handlers {
    /* The message is NULL for a malformed line. */
    void (*on_message)(void *context, struct client *client, const struct control_message *message);
    /* From the main loop; the handler is to free the client. */
    void (*on_disconnect)(void *context, struct client *client);
};

struct client {
    int fd;
    pid_t pid;
    const struct client_handlers *handlers;
    void *context;
    GString *input, *output;
    guint reader, writer;
    bool is_hung_up;
};

/* Takes over `fd`, which must not block. `input` is what has been read from it already. */
struct client *client_new(int fd, pid_t pid, const char *input, size_t size,
                          const struct client_handlers *handlers, void *context);
void client_free(struct client *client);

/* Handles the requests that have been read. */
void client_serve(struct client *client);

/* Takes over the message. */
void client_send(struct client *client, struct control_message *message);

/* No more is read or written, and `on_disconnect` follows. */
void client_hang_up(struct client *client);

#endif
