#include "manager/waits/target_text.h"

#include <glib.h>
#include <netdb.h>
#include <string.h>
#include <sys/un.h>

#include "manager/util/procfs.h"

static char *path_text(const char *bytes, size_t size)
{
    g_autofree char *path = g_strndup(bytes, size);

    cut_deleted_mark(path);
    return g_strconcat(path, size == MAX_TARGET_BYTES ? "..." : NULL, NULL);
}

/* An abstract name starts with a zero, and may have more. */
static char *unix_text(const struct sockaddr_un *address, size_t size)
{
    const size_t length =
        MIN(size - offsetof(struct sockaddr_un, sun_path), sizeof address->sun_path);
    const bool is_abstract = address->sun_path[0] == '\0';

    return g_strdup_printf("unix:%s%.*s", is_abstract ? "@" : "", (int)(length - is_abstract),
                           address->sun_path + is_abstract);
}

static char *address_text(const char *bytes, size_t size)
{
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    } address = {0};
    char host[NI_MAXHOST], port[NI_MAXSERV];

    size = MIN(size, sizeof address);
    memcpy(&address, bytes, size);
    const sa_family_t family = address.any.sa_family;
    if (family == AF_UNIX && size > sizeof family)
        return unix_text(&address.local, size);
    if ((family != AF_INET && family != AF_INET6) ||
        getnameinfo(&address.any, (socklen_t)size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return g_strdup_printf("an address of family %u", family);
    return g_strdup_printf(family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

char *target_text(int fd, const struct target_payload *target, size_t size)
{
    if (target->kind == TARGET_UNKNOWN || size == 0)
        return g_strdup_printf("descriptor %d", fd);
    if (target->kind == TARGET_PATH)
        return path_text(target->bytes, size);
    g_autofree char *address = address_text(target->bytes, size);
    return g_strconcat(target->kind == TARGET_LOCAL ? "socket at " : "", address, NULL);
}

char *target_group_text(const char *text)
{
    const char *last = strrchr(text, strchr(text, '/') ? '/' : strchr(text, ':') ? ':' : ' ');

    return g_strdup_printf("%.*s*", last ? (int)(last + 1 - text) : 0, text);
}
