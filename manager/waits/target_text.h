/* The target of a descriptor, as text for people. The caller frees each result. */
#ifndef MANAGER_WAITS_TARGET_TEXT_H
#define MANAGER_WAITS_TARGET_TEXT_H

#include <stddef.h>

#include "protocol/waits/blocking.h"

/* Returns a path, "pipe:[7]", "10.0.0.1:80", "unix:/run/db" or the like. A socket without a peer is
 * "socket at" its own address. `size` counts the target's bytes, which need not be sound. */
char *target_text(int fd, const struct target_payload *target, size_t size);

/* Returns what such a text shares with those of its kind: its folder, its host or "pipe", with an
 * asterisk for the rest. */
char *target_group_text(const char *text);

#endif
