/* Fuchsia's TraceConfig, as the fields of an `initialize` request. */
#ifndef MANAGER_CONTROL_CONFIGURATION_H
#define MANAGER_CONTROL_CONFIGURATION_H

#include "manager/session/session.h"
#include "support/control_message.h"

/* Applies the fields to a session that is READY. Returns NULL, or what is wrong with them, having
 * changed nothing. */
char *configuration_apply(struct session *session, const struct control_message *request);

/* Applies the filters among the fields of a `start` request, if the session can start. Returns as
 * configuration_apply does. */
char *configuration_change_filters(struct session *session, const struct control_message *request);

/* A switch in a request: false if the value is neither on nor off. NULL leaves it as it is. */
bool configuration_parse_switch(const char *value, bool *is_on);

#endif
