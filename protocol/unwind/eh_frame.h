/* The parts of a module's unwind tables that we read ourselves. */
#ifndef PROTOCOL_UNWIND_EH_FRAME_H
#define PROTOCOL_UNWIND_EH_FRAME_H

#include <stdbool.h>
#include <stdint.h>

/* What linkers write: 32-bit fields, and a sorted table relative to the header. */
struct eh_frame_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    uint32_t frame, count;
    struct {
        int32_t function, description;
    } table[];
};

static inline bool eh_frame_has_index(const struct eh_frame_header *header)
{
    enum { UDATA4 = 0x03, SDATA4 = 0x0b, PC_RELATIVE = 0x10, DATA_RELATIVE = 0x30 };

    return header->frame_encoding == (PC_RELATIVE | SDATA4) && header->count_encoding == UDATA4 &&
           header->table_encoding == (DATA_RELATIVE | SDATA4);
}

/* The last entry whose function starts at or before the address, or else the first. There must be
 * one. */
static inline uint32_t eh_frame_search(const struct eh_frame_header *header, uint64_t address)
{
    const int64_t offset = (int64_t)(address - (uint64_t)header);
    uint32_t low = 0;

    for (uint32_t high = header->count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(header->table[middle].function <= offset ? &low : &high) = middle;
    }
    return low;
}

static inline uint64_t eh_frame_function(const struct eh_frame_header *header, uint32_t entry)
{
    return (uint64_t)header + (uint64_t)(int64_t)header->table[entry].function;
}

static inline bool is_start_of_entry(const struct eh_frame_header *index, uint64_t address)
{
    return index->count > 0 && eh_frame_function(index, eh_frame_search(index, address)) == address;
}

/* A run of DWARF call frame instructions. */
struct cfi_range {
    const uint8_t *start, *end;
};

#endif
