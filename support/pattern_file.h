/* Reads the file that an @FILE pattern names. */
#ifndef SUPPORT_PATTERN_FILE_H
#define SUPPORT_PATTERN_FILE_H

#include <glib.h>

/* Returns the file's text as UTF-8, with its comments blanked out. The caller frees it. Returns
 * NULL and sets `error` if the file cannot be read, is too large, or is not text in UTF-8 or in
 * UTF-16 with a byte order mark. Single bytes that are not UTF-8 become U+FFFD, since they may be
 * in a comment. Any thread may call it. */
char *pattern_file_read(const char *path, GError **error);

#endif
