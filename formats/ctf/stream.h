/* One stream file of a CTF trace: packets of events, laid out as metadata.c declares. */
#ifndef FORMATS_CTF_STREAM_H
#define FORMATS_CTF_STREAM_H

#include "formats/export/event_sorter.h"
#include "formats/util/spool.h"

enum { CTF_UUID_BYTES = 16 };

struct ctf_stream;

/* `track` is the first that has events in the stream. The arguments must outlive the stream. */
struct ctf_stream *ctf_stream_new(struct spool *file, const uint8_t *uuid,
                                  const struct export_track *track);

/* Says in which thread the events that follow happen. It is not for a CPU's stream. */
void ctf_stream_set_thread(struct ctf_stream *stream, struct fxt_thread thread, const char *name);

/* Writes the last packet and frees the stream. */
void ctf_stream_close(struct ctf_stream *stream);

/* Counts events as discarded at the stream's end. */
void ctf_stream_discard(struct ctf_stream *stream, uint64_t count);

/* The first writes an entry or an exit, the second any other event. Events must come in time
 * order. */
void ctf_stream_call(struct ctf_stream *stream, const struct sorted_event *event);
void ctf_stream_event(struct ctf_stream *stream, unsigned id, const struct sorted_event *event);

#endif
