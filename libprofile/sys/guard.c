#include "libprofile/sys/guard.h"

_Thread_local volatile bool guard_is_held;
