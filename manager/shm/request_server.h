/* Takes the processes' requests out of the mailboxes and answers them, on the main loop. A separate
 * thread waits on the doorbell and advances the heartbeat, so that the heartbeat goes on while the
 * main thread writes a trace. */
#ifndef MANAGER_SHM_REQUEST_SERVER_H
#define MANAGER_SHM_REQUEST_SERVER_H

#include <stddef.h>

#include "protocol/layout.h"

struct request_server;

/* A private copy, which the provider can no longer change. */
struct request {
    uint32_t kind, provider;
    size_t size;
    alignas(uint64_t) char body[MAILBOX_BODY_BYTES + 1]; /* followed by zeroes */
    struct request_server *server;
    unsigned mailbox;
    uint32_t state;
};

/* `handle` owns each request until it answers or refuses it, at once or later. `on_beat` is called
 * on the main loop after each heartbeat. */
struct request_server *request_server_new(struct control *control,
                                          void (*handle)(void *context, struct request *request),
                                          void (*on_beat)(void *context), void *context);
void request_server_free(struct request_server *server);

/* Each of these frees the request. */
void request_answer(struct request *request, const void *answer, size_t size);
void request_refuse(struct request *request);

#endif
