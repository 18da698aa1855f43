/* The session's link in the environment, by which a new image finds the session. This avoids getenv
 * and setenv, since a shell defines its own, and libc's setenv allocates. */
#ifndef LIBPROFILE_PROCESS_ENVIRONMENT_H
#define LIBPROFILE_PROCESS_ENVIRONMENT_H

#include <stddef.h>

#include "protocol/rendezvous.h"

/* The value of LINK_VARIABLE in our own environment, or NULL. */
const char *environment_link(void);

/* The same for any variable, given as "NAME=". */
const char *environment_value(const char *prefix);

/* Sets this process's link, or NULL for none. Adds it to the environment unless one is there. */
void environment_set_link(const struct session_link *link);

/* Puts the link back in `environ` if the program has removed it but kept the preload. This is for
 * system and popen, which pass that on by themselves. */
void environment_restore_link(void);

/* The number of pointers that environment_for_image may need. */
size_t environment_copy_length(char *const *environment);

/* Returns the environment to start an image with. That is the program's own, with the link put back
 * if it keeps the preload, or switched off if this process is no longer traced. If it needs a
 * change, the result is built in `copy`. */
char *const *environment_for_image(char *const *environment, char **copy);

/* Describes the image that `path` and that environment will make. */
void environment_describe_image(struct image_request *image, const char *path,
                                char *const *environment);

#endif
