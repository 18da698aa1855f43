#include "manager/perf/online_cpus.h"

#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_CPUS = 1 << 16 };

static void add_range(GArray *cpus, long first, long last)
{
    for (long cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
        g_array_append_vals(cpus, &(int){(int)cpu}, 1);
}

GArray *online_cpus(void)
{
    GArray *cpus = g_array_new(false, false, sizeof(int));
    g_autofree char *list = NULL;

    /* The list looks like "0-3,8,10-11". */
    g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL);
    for (char *at = list; at && g_ascii_isdigit(*at); at += *at == ',') {
        const long first = strtol(at, &at, 10);
        add_range(cpus, first, *at == '-' ? strtol(at + 1, &at, 10) : first);
    }
    if (cpus->len == 0)
        add_range(cpus, 0, sysconf(_SC_NPROCESSORS_CONF) - 1);
    return cpus;
}
