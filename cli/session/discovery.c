#include "cli/session/discovery.h"

#include <string.h>
#include <unistd.h>

#include "cli/session/connection.h"
#include "protocol/rendezvous.h"

GPtrArray *session_sockets(void)
{
    enum { FLAGS_COLUMN = 3, PATH_COLUMN = 7, LISTENING = 0x10000 };
    g_autofree char *prefix = g_strdup_printf("@" SOCKET_PREFIX "%u/", geteuid());
    g_autofree char *table = NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    char *rest = NULL;

    if (!g_file_get_contents("/proc/net/unix", &table, NULL, NULL))
        return names;
    for (char *row = strtok_r(table, "\n", &rest); row; row = strtok_r(NULL, "\n", &rest)) {
        const char *columns[PATH_COLUMN + 1];
        char *rest_of_row = NULL;
        for (int i = 0; i <= PATH_COLUMN; i++)
            columns[i] = strtok_r(i == 0 ? row : NULL, " ", &rest_of_row);
        if (columns[PATH_COLUMN] && g_str_has_prefix(columns[PATH_COLUMN], prefix) &&
            g_ascii_strtoull(columns[FLAGS_COLUMN], NULL, 16) & LISTENING)
            g_ptr_array_add(names, g_strdup(columns[PATH_COLUMN] + 1));
    }
    return names;
}

/* Returns 0 if the process has no parent, or has gone. */
static guint64 parent_of(guint64 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%" G_GUINT64_FORMAT "/status", pid);
    g_autofree char *status = NULL;
    const char *field =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;

    return field ? g_ascii_strtoull(field + strlen("\nPPid:"), NULL, 10) : 0;
}

/* Another user may have created a socket with a name like ours. */
static bool is_ours(const char *socket_name)
{
    const int fd = rendezvous_connect_to_own(socket_name);

    return fd >= 0 && close(fd) == 0;
}

/* A private session is named after its first process, from which the others descend. */
static char *private_socket_of(guint64 pid)
{
    g_autoptr(GPtrArray) sockets = session_sockets();

    for (; pid > 0; pid = parent_of(pid)) {
        g_autofree char *part = g_strdup_printf("/pid/%" G_GUINT64_FORMAT "/", pid);
        for (guint i = 0; i < sockets->len; i++)
            if (strstr(sockets->pdata[i], part) && is_ours(sockets->pdata[i]))
                return g_strdup(sockets->pdata[i]);
    }
    return NULL;
}

pid_t session_program_of(pid_t pid)
{
    g_autofree char *name_path = g_strdup_printf("/proc/%d/comm", pid);
    g_autofree char *list_path = g_strdup_printf("/proc/%d/task/%d/children", pid, pid);
    g_autofree char *name = NULL, *list = NULL;

    if (!g_file_get_contents(name_path, &name, NULL, NULL) || !g_str_equal(name, "fxtprof\n") ||
        !g_file_get_contents(list_path, &list, NULL, NULL) || !*list)
        return pid;
    return (pid_t)g_ascii_strtoll(list, NULL, 10);
}

char *session_socket_of(const char *name_or_pid)
{
    struct session_link link;
    guint64 pid;

    if (g_ascii_string_to_unsigned(name_or_pid, 10, 1, G_MAXINT, &pid, NULL))
        return private_socket_of((guint64)session_program_of((pid_t)pid));
    return session_link_named(&link, name_or_pid) ? g_strdup(link.socket_name) : NULL;
}

static bool traces(const char *socket_name, const char *pid)
{
    int failure;
    g_autoptr(ControlConnection) connection = control_connect(socket_name, &failure);
    g_autoptr(Answer) answer =
        connection ? control_ask(connection, control_message_new("providers")) : NULL;

    return answer && answer_has_item(answer, "pid", pid);
}

char *session_socket_tracing(pid_t pid)
{
    g_autofree char *text = g_strdup_printf("%d", pid);
    g_autofree char *private_socket = private_socket_of((guint64)pid);
    g_autoptr(GPtrArray) sockets = session_sockets();

    if (traces(private_socket, text))
        return g_steal_pointer(&private_socket);
    /* It may be in a named session, or its ancestors may have ended. */
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *maps = NULL;
    if (g_file_get_contents(path, &maps, NULL, NULL) && !strstr(maps, "/libfxtprof.so"))
        return NULL;
    for (guint i = 0; i < sockets->len; i++)
        if (traces(sockets->pdata[i], text))
            return g_strdup(sockets->pdata[i]);
    return NULL;
}
