/* Built under names of one length, so that each build has its function at the same offset. */
#include "patching.h"

#ifndef NAME
#define NAME unnamed
#endif

WATCHED unsigned NAME(unsigned n)
{
    return 3 * n;
}

const struct plugin PLUGIN = {NAME, __start_watched, __stop_watched};
