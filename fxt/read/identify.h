/* Tells from its first bytes whether a file is a trace, and what it seems to be if not. */
#ifndef FXT_READ_IDENTIFY_H
#define FXT_READ_IDENTIFY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How much of a file to give to fxt_identify(). It holds any ordinary record. */
enum { FXT_IDENTIFY_BYTES = 64 * 1024 };

struct fxt_identity {
    const char *other; /* NULL for a trace, else a phrase such as "an ELF program or library" */
    bool has_magic;
    bool has_damaged_magic; /* the first word is nearly that, and a record follows */
    bool swapped;           /* the byte order is not this machine's */
};

struct fxt_identity fxt_identify(const uint64_t *start, size_t bytes);

#endif
