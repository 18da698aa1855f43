/* Copies the start of one open file to a file or pipe, plain or compressed. */
#ifndef FXT_FILE_COPY_H
#define FXT_FILE_COPY_H

#include <stdbool.h>
#include <sys/types.h>

/* Both leave the position of `from` alone, and return false with errno set on failure. */
bool file_copy(int from, off_t size, int to);

/* Writes one gzip member, since Perfetto reads only the first. */
bool file_copy_compressed(int from, off_t size, int to);

#endif
