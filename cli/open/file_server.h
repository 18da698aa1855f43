/* Serves one file over HTTP on 127.0.0.1, to one web origin. Its address has a random part, so
 * neither another user of the machine nor another page in the browser can ask for it. */
#ifndef CLI_OPEN_FILE_SERVER_H
#define CLI_OPEN_FILE_SERVER_H

#include <stdbool.h>

struct file_server;

/* Listens on `port`, or on any free port for 0, to serve the descriptor `file`. `origin` and `file`
 * stay the caller's and must outlive the server. `path` only gives the file its name in the
 * address. Returns 0 and sets `*server`, or returns an errno value. */
int file_server_start(struct file_server **server, unsigned port, const char *origin,
                      const char *path, int file);

unsigned file_server_port(const struct file_server *server);

/* The path part of the file's address. It belongs to the server. */
const char *file_server_target(const struct file_server *server);

/* Serves until the whole file has been sent once, or without end if `forever` is set. Returns 0 or
 * an errno value. */
int file_server_run(struct file_server *server, bool forever);

/* Closes the socket and frees the server. */
void file_server_stop(struct file_server *server);

#endif
