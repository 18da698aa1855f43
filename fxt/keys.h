/* Strings and threads as keys of a GHashTable. */
#ifndef FXT_KEYS_H
#define FXT_KEYS_H

#include <glib.h>

#include "fxt/record.h"

/* For keys that point to a struct fxt_string. */
guint fxt_string_hash(const void *key);
gboolean fxt_string_equal(const void *a, const void *b);

/* Copies the string and its text, terminated, into one block for g_free. */
struct fxt_string *fxt_string_copy(struct fxt_string string);

/* For keys that point to a struct fxt_thread. */
guint fxt_thread_hash(const void *key);
gboolean fxt_thread_equal(const void *a, const void *b);

#endif
