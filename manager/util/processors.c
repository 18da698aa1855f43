#include "manager/util/processors.h"

#include <sched.h>

#include "base/fatal_calls.h"

unsigned usable_processors(void)
{
    cpu_set_t allowed;

    return MAY_CALL(sched_getaffinity) && sched_getaffinity(0, sizeof allowed, &allowed) == 0
               ? (unsigned)CPU_COUNT(&allowed)
               : 0;
}
