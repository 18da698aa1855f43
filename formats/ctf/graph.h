/* The libbabeltrace2 graph that yields the messages of the CTF traces in and below a folder. */
#ifndef FORMATS_CTF_GRAPH_H
#define FORMATS_CTF_GRAPH_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

enum { CTF_MAX_FOLDER_DEPTH = 16 };

typedef void ctf_message_handler(void *context, const bt_message *message);

/* Messages come in time order, except that our own exports are read a stream at a time: a thread
 * has but one there, and thousands of streams need then not be open together. */
bool ctf_graph_run(const char *path, ctf_message_handler *handler, void *context, GError **error);

#endif
