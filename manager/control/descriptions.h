/* What a session tells its clients about itself, as messages of the control protocol. */
#ifndef MANAGER_CONTROL_DESCRIPTIONS_H
#define MANAGER_CONTROL_DESCRIPTIONS_H

#include "manager/control/client.h"
#include "manager/session/session.h"

/* Adds fields to the message. */
struct control_message *describe_state(struct control_message *message, enum session_state state);
struct control_message *describe_session(struct control_message *message,
                                         const struct session *session);

/* A `provider` line for each that is there, and with `also_past`, for the latest that were. */
void describe_providers(struct client *client, const struct session *session, bool also_past);

/* A `category` line for each that is known. */
void describe_categories(struct client *client, const struct session *session);

#endif
