/* Writes one sequence of packets of Perfetto's protobuf trace format, carried in blob records.
 * Sequences share no ids, so each stands alone. This header is private to analysis/perfetto/. */
#ifndef ANALYSIS_PERFETTO_PACKETS_H
#define ANALYSIS_PERFETTO_PACKETS_H

#include "analysis/profile/profile.h"
#include "analysis/util/protobuf.h"
#include "fxt/write/writer.h"

enum packet_sequence { SEQUENCE_OF_HEAP = 1, SEQUENCE_OF_SAMPLES };

/* Fields of a packet, and its flags. */
enum { PACKET_TIMESTAMP = 8, PACKET_FLAGS = 13 };
enum { FLAG_STATE_CLEARED = 1, FLAG_NEEDS_STATE = 2 };

struct packet_writer {
    enum packet_sequence sequence;
    GByteArray *trace;
    GByteArray *packet, *part, *entry, *item; /* scratch, from the outside in */
};

/* Perfetto knows a stack or a mapping by its index plus two, which makes PROFILE_NONE the id 1: the
 * unknown one. */
static inline uint32_t packet_id_of(uint32_t index)
{
    return index + 2;
}

/* Starts a sequence with the clocks, and with the `count` stacks that its packets will refer to.
 * Those are frames of a stack_joiner's profile, and may repeat. */
struct packet_writer packet_writer_start(enum packet_sequence sequence,
                                         const struct profile *joined, const uint32_t *stacks,
                                         size_t count);

/* Ends the packet, with `part` as its field of that number. */
void packet_writer_add(struct packet_writer *out, unsigned field);

/* Writes the checksum and the packets as blobs of that name, and frees them. */
void packet_writer_finish(struct packet_writer *out, const char *name, struct fxt_writer *writer);

#endif
