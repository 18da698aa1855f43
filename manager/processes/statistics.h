/* A provider's figures, as Fuchsia's ProviderStats has them. For the main thread. */
#ifndef MANAGER_PROCESSES_STATISTICS_H
#define MANAGER_PROCESSES_STATISTICS_H

#include "manager/processes/provider.h"

struct statistics {
    uint32_t id;
    pid_t pid;
    char name[PROVIDER_NAME_BYTES + 1];
    enum buffering_mode mode;
    unsigned buffers;
    unsigned buffers_recording; /* whose latest status is FIFO_STARTED, not FIFO_STOPPED */
    uint64_t wrap_count, records_dropped, bytes_written; /* each summed over the buffers */

    /* A buffer's only durable part is its shadow stack. This is how full the deepest one is. */
    double durable_percent;
};

struct statistics statistics_of(const struct provider *provider);

#endif
