/* The setting TRIGGER: a list of patterns, each with a limit, as in "handle_*>10ms, flush>1s". */
#ifndef PROTOCOL_TRIGGER_LIST_H
#define PROTOCOL_TRIGGER_LIST_H

#include <stdint.h>

#include "protocol/words.h"

/* Takes the next item; false at the end, or at one that is malformed. */
bool trigger_list_next(const char **list, struct word *pattern, uint64_t *limit_ns);

bool trigger_list_is_valid(const char *list);

#endif
