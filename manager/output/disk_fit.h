/* Fits a trace into what the disk and RLIMIT_FSIZE leave, by thinning its timeline. */
#ifndef MANAGER_OUTPUT_DISK_FIT_H
#define MANAGER_OUTPUT_DISK_FIT_H

#include "manager/state/recording.h"

struct disk_space {
    uint64_t bytes; /* UINT64_MAX for a pipe or a device */
    int error;      /* the errno that writing more would meet */
};

/* How much can be written after the file's end. */
struct disk_space disk_space_for_file(int fd);

typedef struct profile *trace_writer(struct recording *recording, struct archive *archive);

/* Lowers the recording's budget, and notes that it did, if what `writer` makes would not fit. */
void disk_fit(struct recording *recording, struct disk_space room, trace_writer *writer);

#endif
