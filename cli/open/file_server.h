/* Serves one file over HTTP on 127.0.0.1, to one web origin. Its address has a random part, so
 * neither another user of the machine nor another page in the browser can ask for it. */
#ifndef CLI_OPEN_FILE_SERVER_H
#define CLI_OPEN_FILE_SERVER_H

#include <stdbool.h>

struct file_server {
    int listener, file;
    unsigned port;
    const char *origin;
    char *target; /* the path part of the file's address */
};

/* Port 0 is any free one. `origin` and `file` stay the caller's; `path` only names the file.
 * This and file_server_run return 0 or an errno. */
int file_server_start(struct file_server *server, unsigned port, const char *origin,
                      const char *path, int file);

/* Returns once the whole file has been sent, unless told to go on forever. */
int file_server_run(struct file_server *server, bool forever);

void file_server_stop(struct file_server *server);

#endif
