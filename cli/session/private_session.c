#include "cli/session/private_session.h"

#include <stdio.h>

#include "cli/term/messages.h"
#include "protocol/launch.h"

int private_session_start(const char *manager, const char *mode, pid_t root, char **words,
                          struct session_link *link, int *supervisor)
{
    g_autofree char *pid = g_strdup_printf("%d", root);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    struct join_reply reply;
    int unused_fd;

    g_ptr_array_add(arguments, (char *)manager);
    g_ptr_array_add(arguments, (char *)mode);
    g_ptr_array_add(arguments, pid);
    for (char **word = words; *word; word++)
        g_ptr_array_add(arguments, *word);
    g_ptr_array_add(arguments, NULL);

    int result = session_link_create(link, (unsigned)root);
    if (result == 0)
        result = *supervisor = launch_manager((const char *const *)arguments->pdata, link);
    const int fd = result < 0 ? result : rendezvous_connect(link->socket_name);
    result = fd < 0 ? fd : rendezvous_handshake(fd, "attend", link, &reply, &unused_fd);
    if (result < 0) {
        cli_fail("cannot start %s: %s", manager, g_strerror(-result));
        return -1;
    }
    fputs(reply.message, stderr);
    return reply.accepted ? fd : -1;
}
