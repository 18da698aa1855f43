/* The libbabeltrace2 graph that yields the messages of the CTF traces in and below a folder. */
#ifndef FORMATS_CTF_GRAPH_H
#define FORMATS_CTF_GRAPH_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

enum { CTF_MAX_FOLDER_DEPTH = 16 };

typedef void ctf_message_handler(void *context, const bt_message *message);

/* Passes each message to `handler`, in time order. Our own exports are read one stream at a time
 * instead: each thread has a single stream there, and so thousands of files need not be open
 * together. */
bool ctf_graph_run(const char *path, ctf_message_handler *handler, void *context, GError **error);

#endif
