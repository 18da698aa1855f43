/* The metadata of the CTF 1.8 traces that we write: the layout that stream.c follows. */
#ifndef FORMATS_CTF_METADATA_H
#define FORMATS_CTF_METADATA_H

#include "formats/events/event_types.h"
#include "formats/events/origin.h"

#define CTF_METADATA_FILE "metadata"
#define CTF_TRACER "fxtprof"
#define CTF_ENTRY_EVENT "lttng_ust_cyg_profile:func_entry"
#define CTF_EXIT_EVENT "lttng_ust_cyg_profile:func_exit"
#define CTF_KOID_LABEL "koid"

/* Every metadata file of ours starts with this. */
#define CTF_SIGNATURE "/* CTF 1.8 */\n/* Written by fxtprof. */\n"

enum ctf_stream_class { CTF_THREAD_STREAM, CTF_CPU_STREAM };

/* The id of any other event is CTF_FIRST_TYPE_ID plus the index of its type. */
enum { CTF_ENTRY_ID, CTF_ENTRY_WITHOUT_SOURCE_ID, CTF_EXIT_ID, CTF_FIRST_TYPE_ID };

/* The caller frees the text. */
char *ctf_metadata(const char *uuid, const struct origin *origin, const struct event_types *types);

#endif
