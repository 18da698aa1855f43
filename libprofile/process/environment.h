/* The session's link in the environment, by which a new image finds its way back. Neither getenv
 * nor setenv will do: a shell defines its own, and libc's setenv allocates. */
#ifndef LIBPROFILE_PROCESS_ENVIRONMENT_H
#define LIBPROFILE_PROCESS_ENVIRONMENT_H

#include <stddef.h>

#include "protocol/rendezvous.h"

/* The value of LINK_VARIABLE in our own environment, or NULL. */
const char *environment_link(void);

/* The same for any variable, given as "NAME=". */
const char *environment_value(const char *prefix);

/* Notes this process's link, or NULL for none, and puts it in its environment if none is there. */
void environment_set_link(const struct session_link *link);

/* Puts it back, for libc's own use, if the program has taken it out and kept the preload. */
void environment_restore_link(void);

/* The number of pointers that environment_for_image may need. */
size_t environment_copy_length(char *const *environment);

/* The environment to start an image with: the program's choice, with the link put back if it keeps
 * the preload, or switched off if this process is no longer traced. It is built in `room`. */
char *const *environment_for_image(char *const *environment, char **copy);

/* Describes the image that `path` and that environment will make. */
void environment_describe_image(struct image_request *image, const char *path,
                                char *const *environment);

#endif
