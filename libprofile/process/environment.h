/* The environment of a new image, which finds the session by the preload and the link. This avoids
 * getenv and setenv, since a shell defines its own, and libc's setenv allocates. */
#ifndef LIBPROFILE_PROCESS_ENVIRONMENT_H
#define LIBPROFILE_PROCESS_ENVIRONMENT_H

#include <stddef.h>

#include "protocol/rendezvous.h"
#include "protocol/settings.h"

/* The value of LINK_VARIABLE in our own environment, or NULL. */
const char *environment_link(void);

/* The same for any variable, given as "NAME=". */
const char *environment_value(const char *prefix);

/* Sets this process's link, or NULL for none. Adds it to the environment unless one is there. */
void environment_set_link(const struct session_link *link);

/* Applies the session's CHILDREN, once the link is set. `library` is our path, as the loader has
 * it. It does not read `environ`, since a late join may run inside setenv. */
void environment_set_children(enum children_choice choice, const char *library);

/* Switches off the link in `environ`, so that no child finds it, however it is started. Call it
 * only before the program runs. */
void environment_hide_link(void);

bool environment_traces_children(void);

/* Does to `environ` what environment_for_image does for a child. This is for system and popen,
 * which pass that on by themselves. It is not undone, since other threads may change it meanwhile.
 */
void environment_prepare_for_shell(void);

/* Whether an image replaces that of the calling process, or starts in a new one. */
enum image_place { IMAGE_IN_THIS_PROCESS, IMAGE_IN_CHILD };

/* Whether environment_for_image would change anything. */
bool environment_needs_copy(char *const *environment, enum image_place place);

/* The room, in pointers, that environment_for_image may need. */
size_t environment_copy_length(char *const *environment);

/* Returns the environment to start an image with. That is the program's own, with the link put back
 * if it keeps the preload, or switched off if the image is not to be traced. CHILDREN_FORCE puts
 * back the preload too. The result is built in `copy`. */
char *const *environment_for_image(char *const *environment, enum image_place place, char **copy);

/* Describes the image that `path` and that environment will make. */
void environment_describe_image(struct image_request *image, const char *path,
                                char *const *environment);

#endif
