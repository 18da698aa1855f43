#include "protocol/rendezvous.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

#include "protocol/kernel.h"
#include "protocol/layout.h"
#include "protocol/line.h"
#include "protocol/words.h"

enum { TIMEOUT_SECONDS = 10, FIRST_PRIVATE_FD = 3, NAME_SUFFIX_BYTES = 12 };
enum { MAX_SESSION_NAME_BYTES = 64, NO_SECRET = '-' };

static int fill_with_random_digits(char *text, size_t length)
{
    long got = KERNEL(getrandom, text, length);

    if (got != (long)length)
        return got < 0 ? (int)got : -EIO;
    for (size_t i = 0; i < length; i++)
        text[i] = "0123456789abcdef"[text[i] & 15];
    text[length] = '\0';
    return 0;
}

static struct line start_socket_name(struct session_link *link)
{
    struct line name = line_in(link->socket_name, sizeof link->socket_name);

    line_add(&name, SOCKET_PREFIX);
    line_add_number(&name, (uint64_t)KERNEL(geteuid));
    return name;
}

int session_link_create(struct session_link *link, unsigned pid)
{
    /* The suffix keeps others from taking the name first. */
    char suffix[NAME_SUFFIX_BYTES + 1] = "";
    int error = fill_with_random_digits(suffix, NAME_SUFFIX_BYTES);

    if (error || (error = fill_with_random_digits(link->key, SECRET_BYTES)) ||
        (error = fill_with_random_digits(link->proof, SECRET_BYTES)))
        return error;
    struct line name = start_socket_name(link);
    line_add(&name, "/pid/");
    line_add_number(&name, pid);
    line_add(&name, "/");
    line_add(&name, suffix);
    return 0;
}

bool session_name_is_valid(const char *name)
{
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    const struct word word = word_of(name);

    return strspn(word.text, LETTERS) > 0 && word.length <= MAX_SESSION_NAME_BYTES &&
           strspn(word.text, LETTERS "0123456789._-") == word.length;
}

bool session_link_named(struct session_link *link, const char *name)
{
    memset(link, 0, sizeof *link);
    memset(link->key, NO_SECRET, SECRET_BYTES);
    memset(link->proof, NO_SECRET, SECRET_BYTES);
    struct line line = start_socket_name(link);
    line_add(&line, "/name/");
    const struct word word = word_of(name);
    if (line.length + word.length < line.size)
        memcpy(line.text + line.length, word.text, word.length);
    return session_name_is_valid(name);
}

bool session_link_is_named(const struct session_link *link)
{
    return link->key[0] == NO_SECRET;
}

bool session_link_parse(struct session_link *link, const char *value)
{
    const size_t secrets = 2 * (size_t)SECRET_BYTES;
    size_t length = strlen(value);

    if (length <= secrets || length - secrets >= SOCKET_NAME_BYTES)
        return false;
    memset(link, 0, sizeof *link);
    memcpy(link->key, value, SECRET_BYTES);
    memcpy(link->proof, value + SECRET_BYTES, SECRET_BYTES);
    memcpy(link->socket_name, value + secrets, length - secrets);
    return true;
}

void session_link_format(const struct session_link *link, char entry[LINK_ENTRY_BYTES])
{
    struct line line = line_in(entry, LINK_ENTRY_BYTES);

    line_add(&line, LINK_VARIABLE "=");
    line_add(&line, link->key);
    line_add(&line, link->proof);
    line_add(&line, link->socket_name);
}

/* A program that starts with a standard descriptor closed must not find ours in its place. */
static int open_socket(void)
{
    long fd = KERNEL(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC);

    if (fd < 0 || fd >= FIRST_PRIVATE_FD)
        return (int)fd;
    long moved = KERNEL(fcntl, fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
    KERNEL(close, fd);
    return (int)moved;
}

static size_t abstract_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    struct line path = line_in(address->sun_path + 1, sizeof address->sun_path - 1);
    line_add(&path, name);
    return offsetof(struct sockaddr_un, sun_path) + 1 + path.length;
}

static int keep_unless_failed(int fd, long result)
{
    if (result >= 0)
        return fd;
    KERNEL(close, fd);
    return (int)result;
}

int rendezvous_listen(const char *socket_name)
{
    struct sockaddr_un address;
    size_t size = abstract_address(socket_name, &address);
    int fd = open_socket();

    if (fd < 0)
        return fd;
    long result = KERNEL(bind, fd, &address, size);
    return keep_unless_failed(fd, result < 0 ? result : KERNEL(listen, fd, SOMAXCONN));
}

int rendezvous_connect(const char *socket_name)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    struct sockaddr_un address;
    size_t size = abstract_address(socket_name, &address);
    int fd = open_socket();
    long result;

    if (fd < 0)
        return fd;
    KERNEL(setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    KERNEL(setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    do
        result = KERNEL(connect, fd, &address, size);
    while (result == -EINTR);
    return keep_unless_failed(fd, result);
}

int rendezvous_connect_to_own(const char *socket_name)
{
    const int fd = rendezvous_connect(socket_name);
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof peer;

    if (fd < 0)
        return fd;
    KERNEL(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return keep_unless_failed(fd, peer.uid == (uid_t)KERNEL(geteuid) ? 0 : -EACCES);
}

static long receive_join_reply(int socket_fd, struct join_reply *reply, int *memory_fd)
{
    alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = rights, .msg_controllen = sizeof rights};
    long size;

    do
        size = KERNEL(recvmsg, socket_fd, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC);
    while (size == -EINTR);
    struct cmsghdr *header = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(memory_fd, CMSG_DATA(header), sizeof *memory_fd);
    return size;
}

int rendezvous_handshake(int socket_fd, const char *verb, const struct session_link *link,
                         struct join_reply *reply, int *memory_fd)
{
    char text[SECRET_BYTES + 32];
    struct line line = line_in(text, sizeof text);

    line_add(&line, verb);
    line_add(&line, " ");
    line_add(&line, link->key);
    line_add(&line, " ");
    line_add_number(&line, LAYOUT_VERSION);
    line_add(&line, "\n");

    *memory_fd = -1;
    memset(reply, 0, sizeof *reply);
    long result = KERNEL(sendto, socket_fd, text, line.length, MSG_NOSIGNAL);
    if (result >= 0)
        result = receive_join_reply(socket_fd, reply, memory_fd);
    if (result < 0)
        return result == -EAGAIN ? -ETIMEDOUT : (int)result;
    if (result == 0)
        return -ECONNRESET;
    if (reply->layout_version != LAYOUT_VERSION || result != sizeof *reply)
        return -EPROTO;
    reply->message[sizeof reply->message - 1] = '\0';
    return memcmp(reply->proof, link->proof, SECRET_BYTES) == 0 ? 0 : -EACCES;
}
