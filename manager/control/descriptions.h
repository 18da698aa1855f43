/* Describes a session to its clients, in messages of the control protocol. Only the main thread may
 * call these functions. */
#ifndef MANAGER_CONTROL_DESCRIPTIONS_H
#define MANAGER_CONTROL_DESCRIPTIONS_H

#include "manager/control/client.h"
#include "manager/session/session.h"

/* These add fields to `message`, and return it. */
struct control_message *describe_state(struct control_message *message, enum session_state state);
struct control_message *describe_session(struct control_message *message,
                                         const struct session *session);

/* Sends a `provider` message for each traced process that is joining or running. With `also_past`,
 * it includes the most recent of those that have ended. */
void describe_providers(struct client *client, const struct session *session, bool also_past);

/* Sends a `category` message for each built-in category, and each that a program has declared. */
void describe_categories(struct client *client, const struct session *session);

#endif
