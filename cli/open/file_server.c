#include "cli/open/file_server.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Browsers open connections that they never use, so no client may be waited for. */
enum { MAX_CLIENTS = 32, MAX_REQUEST_BYTES = 32 * 1024 };

struct file_server {
    int listener, file;
    unsigned port;
    const char *origin;
    char *target;
};

struct http_client {
    int fd;
    GString *request;
    bool answered, gets_file;
    off_t sent, size;
};

int file_server_start(struct file_server **server, unsigned port, const char *origin,
                      const char *path, int file)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    uint64_t secret[2];
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return errno;
    if (getentropy(secret, sizeof secret) < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(listener, (struct sockaddr *)&address, size) < 0 ||
        listen(listener, MAX_CLIENTS) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) < 0) {
        int cause = errno;
        close(listener);
        return cause;
    }
    /* The UI shows this name. Made of these characters, it needs no escaping at any step. */
    g_autofree char *name = g_path_get_basename(path);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
    *server = g_new(struct file_server, 1);
    **server = (struct file_server){
        listener, file, ntohs(address.sin_port), origin,
        g_strdup_printf("/%016" PRIx64 "%016" PRIx64 "/%s", secret[0], secret[1], name)};
    return 0;
}

unsigned file_server_port(const struct file_server *server)
{
    return server->port;
}

const char *file_server_target(const struct file_server *server)
{
    return server->target;
}

void file_server_stop(struct file_server *server)
{
    close(server->listener);
    g_free(server->target);
    g_free(server);
}

static bool answer(const struct file_server *server, struct http_client *client)
{
    g_auto(GStrv) words = g_strsplit(client->request->str, " ", 3);
    const char *status = "200 OK";
    struct stat file = {0};
    if (g_strv_length(words) < 3 || strcmp(words[1], server->target) != 0)
        status = "404 Not Found";
    else if (strcmp(words[0], "OPTIONS") == 0)
        status = "204 No Content";
    else if (strcmp(words[0], "GET") != 0 && strcmp(words[0], "HEAD") != 0)
        status = "405 Method Not Allowed";
    else if (fstat(server->file, &file) < 0)
        status = "500 Internal Server Error";
    else
        client->gets_file = strcmp(words[0], "GET") == 0;
    client->answered = true;
    client->size = file.st_size;
    g_autofree char *head = g_strdup_printf("HTTP/1.1 %s\r\n"
                                            "Content-Type: application/octet-stream\r\n"
                                            "Content-Length: %jd\r\n"
                                            "Access-Control-Allow-Origin: %s\r\n"
                                            "Access-Control-Allow-Private-Network: true\r\n"
                                            "Cache-Control: no-store\r\n"
                                            "Connection: close\r\n\r\n",
                                            status, (intmax_t)file.st_size, server->origin);
    /* Nothing has been sent yet, so the socket has room for this much. */
    return write(client->fd, head, strlen(head)) == (ssize_t)strlen(head) && client->gets_file;
}

/* These two return whether there is more to do for the client. */

static bool receive(const struct file_server *server, struct http_client *client)
{
    char bytes[4096];
    ssize_t count = read(client->fd, bytes, sizeof bytes);
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    g_string_append_len(client->request, bytes, count);
    if (strstr(client->request->str, "\r\n\r\n"))
        return answer(server, client);
    return client->request->len < MAX_REQUEST_BYTES;
}

static bool send_more(const struct file_server *server, struct http_client *client)
{
    ssize_t count =
        sendfile(client->fd, server->file, &client->sent, (size_t)(client->size - client->sent));
    return count < 0 ? errno == EAGAIN : count > 0 && client->sent < client->size;
}

static void close_client(void *pointer)
{
    struct http_client *client = pointer;
    close(client->fd);
    g_string_free(client->request, TRUE);
}

/* Beyond MAX_CLIENTS, the oldest client that is not being served is dropped. */
static void accept_client(const struct file_server *server, GArray *clients)
{
    int fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return;
    struct http_client client = {.fd = fd, .request = g_string_new(NULL)};
    g_array_append_val(clients, client);
    for (unsigned i = 0; clients->len > MAX_CLIENTS; i++)
        if (!g_array_index(clients, struct http_client, i).answered)
            g_array_remove_index(clients, i);
}

int file_server_run(struct file_server *server, bool forever)
{
    g_autoptr(GArray) clients = g_array_new(FALSE, FALSE, sizeof(struct http_client));
    g_array_set_clear_func(clients, close_client);
    signal(SIGPIPE, SIG_IGN);
    for (bool delivered = false; forever || !delivered;) {
        struct pollfd waits[MAX_CLIENTS + 1] = {{.fd = server->listener, .events = POLLIN}};
        for (unsigned i = 0; i < clients->len; i++) {
            const struct http_client *client = &g_array_index(clients, struct http_client, i);
            waits[i + 1] = (struct pollfd){client->fd, client->answered ? POLLOUT : POLLIN, 0};
        }
        if (poll(waits, clients->len + 1, -1) < 0 && errno != EINTR)
            return errno;
        for (unsigned i = clients->len; i-- > 0;) {
            struct http_client *client = &g_array_index(clients, struct http_client, i);
            if (!waits[i + 1].revents || (client->answered ? send_more : receive)(server, client))
                continue;
            delivered |= client->gets_file && client->sent == client->size;
            g_array_remove_index(clients, i);
        }
        if (waits[0].revents)
            accept_client(server, clients);
    }
    return 0;
}
