/* Finds the categories and triggers that were asked for but have had no effect. Only the run can
 * tell, since a program brings its own categories and loads code as it goes. For the main
 * thread. */
#ifndef MANAGER_SESSION_SETTING_WARNINGS_H
#define MANAGER_SESSION_SETTING_WARNINGS_H

#include "manager/session/session.h"

/* Returns the notes for a trace that is written now, for g_strfreev. */
char **setting_warnings(const struct session *session);

#endif
