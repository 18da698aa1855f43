/* Applies the settings that control requests carry. The fields of `initialize` correspond to
 * Fuchsia's TraceConfig. Only the main thread may call these functions. */
#ifndef MANAGER_CONTROL_CONFIGURATION_H
#define MANAGER_CONTROL_CONFIGURATION_H

#include "manager/session/session.h"
#include "support/control_message.h"

/* Applies the fields of an `initialize` request to a session that is READY, and returns NULL. If a
 * field is invalid, it changes nothing and returns a message, which the caller frees. */
char *configuration_apply(struct session *session, const struct control_message *request);

/* Applies the filters among the fields of a `start` request. It does nothing unless the session is
 * in a state to start. Returns as configuration_apply does. */
char *configuration_change_filters(struct session *session, const struct control_message *request);

/* Parses "on", "off" or another spelling that settings accept. Returns false for any other text.
 * A NULL `value` is valid, and leaves `*is_on` unchanged. */
bool configuration_parse_switch(const char *value, bool *is_on);

#endif
