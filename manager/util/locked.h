#ifndef MANAGER_UTIL_LOCKED_H
#define MANAGER_UTIL_LOCKED_H

#include <glib.h>

/* Holds a GMutex to the end of the enclosing block. */
#define LOCKED(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)

#endif
