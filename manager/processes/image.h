/* An image is a program that a process is about to run, and that is expected to join the session.
 * If it never does, the trace shows it as a separate process, and says why. For the main thread. */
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

/* The request's path is relative to the working directory and descriptors of process `pid`. */
struct image *image_new(const struct image_request *request, pid_t pid, uint64_t now_ns);
void image_free(struct image *image);

/* False for a script, and for a file that cannot be read. */
bool image_is_elf(const struct image *image);

/* Says why the image is certain not to join, and what to change. Returns NULL if it may join. */
const char *image_obstacle(const struct image *image);

/* Adds an image that never joined to the trace and the notes. `parent_flow` is as in struct
 * process_state. */
void image_record_untraced(const struct image *image, struct recording *recording,
                           struct process_info *process, uint32_t parent_flow);

#endif
