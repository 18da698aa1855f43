/* Memory for what is passed to a new image, which may be too large for the program's stack. If a
 * child of vfork execs, its memory stays behind in the parent, which frees it then. */
#ifndef LIBPROFILE_PROCESS_IMAGE_MEMORY_H
#define LIBPROFILE_PROCESS_IMAGE_MEMORY_H

#include <stddef.h>

/* Returns zeroed memory, or NULL. */
void *image_memory_new(size_t size);

/* `*memory` may be NULL. It takes an address so that it can be a variable's cleanup. */
void image_memory_free(void **memory);

/* Call this in a thread whose child of vfork has exited or execed. */
void image_memory_collect(void);

#endif
