/* The parts of a module's unwind tables that we read ourselves. */
#ifndef LIBPROFILE_ARCH_EH_FRAME_H
#define LIBPROFILE_ARCH_EH_FRAME_H

#include <stdint.h>

/* What linkers write: 32-bit fields, and a sorted table relative to the header. */
struct eh_frame_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    uint32_t frame, count;
    struct {
        int32_t function, description;
    } table[];
};

/* A run of DWARF call frame instructions. */
struct cfi_range {
    const uint8_t *start, *end;
};

#endif
