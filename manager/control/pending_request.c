#include "manager/control/pending_request.h"

#include "manager/control/descriptions.h"

enum { MAX_ID_BYTES = 64 };

struct pending_request {
    struct client *client;
    char *word, *id;
};

struct pending_request *pending_request_new(struct client *client, const char *word, const char *id)
{
    struct pending_request *pending = g_new(struct pending_request, 1);

    *pending = (struct pending_request){client, g_strdup(word), g_strndup(id, MAX_ID_BYTES)};
    client_count_pending(client, 1);
    return pending;
}

void pending_request_free(struct pending_request *pending)
{
    g_free(pending->word);
    g_free(pending->id);
    g_free(pending);
}

struct client *pending_request_client(const struct pending_request *pending)
{
    return pending->client;
}

void pending_request_detach(struct pending_request *pending)
{
    pending->client = NULL;
}

static struct control_message *new_reply(const struct pending_request *pending, const char *word)
{
    struct control_message *reply = control_message_new(word);

    control_message_add_text(reply, "request", pending->word);
    return control_message_add_text(reply, "id", pending->id);
}

struct control_message *pending_request_new_ok(const struct pending_request *pending)
{
    return new_reply(pending, "ok");
}

void pending_request_reply(struct pending_request *pending, struct control_message *reply)
{
    if (pending->client) {
        client_count_pending(pending->client, -1);
        client_send(pending->client, reply);
    } else {
        control_message_free(reply);
    }
    pending_request_free(pending);
}

void pending_request_succeed(struct pending_request *pending, enum session_state state,
                             const char *lines)
{
    struct control_message *reply = describe_state(pending_request_new_ok(pending), state);

    control_message_add_text(reply, "message", lines && *lines ? lines : NULL);
    pending_request_reply(pending, reply);
}

void pending_request_fail(struct pending_request *pending, const char *name, unsigned code,
                          const char *text)
{
    struct control_message *reply = new_reply(pending, "error");

    control_message_add_text(reply, "error", name);
    control_message_add_number(reply, "code", code);
    control_message_add_text(reply, "message", text);
    pending_request_reply(pending, reply);
}

void pending_request_fail_uninitialized(struct pending_request *pending)
{
    pending_request_fail(pending, "NOT_INITIALIZED", START_NOT_INITIALIZED,
                         "the session has not been initialized");
}

void pending_request_fail_terminating(struct pending_request *pending)
{
    pending_request_fail(pending, "TERMINATING", START_TERMINATING,
                         "the session is being terminated");
}

void pending_request_fail_aborted(struct pending_request *pending, const char *text)
{
    pending_request_fail(pending, "ABORTED", STOP_ABORTED, text);
}

void pending_request_reject(struct pending_request *pending, const char *text)
{
    struct client *client = pending->client;

    pending_request_fail(pending, "BAD_REQUEST", 0, text);
    client_hang_up(client);
}
