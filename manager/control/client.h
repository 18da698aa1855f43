/* A connection that speaks the control protocol. The other end cannot block the main loop: a client
 * that leaves too much output unread is disconnected. Only the main thread may call these
 * functions. */
#ifndef MANAGER_CONTROL_CLIENT_H
#define MANAGER_CONTROL_CLIENT_H

#include <sys/types.h>

#include "support/control_message.h"

struct client;

struct client_handlers {
    /* Handles one line. `message` is NULL if the line is malformed, and is freed afterwards. */
    void (*on_message)(void *context, struct client *client, const struct control_message *message);
    /* Must free the client. It is called from the main loop, never from a function below. */
    void (*on_disconnect)(void *context, struct client *client);
};

/* The client owns `fd`, which must be non-blocking. `input` has the `size` bytes that were already
 * read from it, and is copied. `handlers` must outlive the client. */
struct client *client_new(int fd, pid_t pid, const char *input, size_t size,
                          const struct client_handlers *handlers, void *context);

/* Sends as much of the remaining output as it can without blocking, and closes the connection. */
void client_free(struct client *client);

/* Returns the process id of the other end. */
pid_t client_pid(const struct client *client);

/* Calls `on_message` for each whole line that has been read. */
void client_serve(struct client *client);

/* Queues `message` for sending, and frees it. */
void client_send(struct client *client, struct control_message *message);

/* Queues data of any size, as lines of this word that have a part each in the field `base64`. */
void client_send_data(struct client *client, const char *word, const GByteArray *data);

/* Stops reading and writing. The main loop then calls `on_disconnect`. */
void client_hang_up(struct client *client);

/* Adds `change` to the number of requests that await a reply, and returns the new number. */
int client_count_pending(struct client *client, int change);

#endif
