/* A program that a process is about to run, and that is expected to join the session. If it never
 * does, the trace shows it as a process of its own, and says why. */
#ifndef MANAGER_PROCESSES_IMAGE_H
#define MANAGER_PROCESSES_IMAGE_H

#include <sys/types.h>

#include "manager/state/recording.h"

struct image {
    char *name;
    char *path; /* as far as it can be worked out; may be NULL */
    bool has_preload;
    enum image_link link;
    uint64_t since_ns; /* on the trace's clock */
};

/* `pid` is the process to whose folder and descriptors the request's path refers. */
struct image *image_new(const struct image_request *request, pid_t pid, uint64_t now_ns);
void image_free(struct image *image);

/* Why it is certain not to join, and what to change; NULL if it may. */
const char *image_obstacle(const struct image *image);

/* Adds it to the trace and the notes. `birth` is the id of the arrow from its parent, or 0. */
void image_record_untraced(const struct image *image, struct recording *recording,
                           struct process_info *process, uint32_t birth);

#endif
