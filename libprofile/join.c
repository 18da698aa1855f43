#include "libprofile/join.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "libprofile/memory.h"
#include "libprofile/messages.h"
#include "protocol/launch.h"
#include "protocol/line.h"

/* Not getenv and setenv: a shell defines its own, and libc's setenv allocates. */
static const char *link_in_environment(void)
{
    static const char PREFIX[] = LINK_VARIABLE "=";

    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, PREFIX, sizeof PREFIX - 1) == 0)
            return *entry + sizeof PREFIX - 1;
    return NULL;
}

static void add_to_environment(char *entry)
{
    size_t count = 0;

    while (environ[count])
        count++;
    char **longer = private_memory((count + 2) * sizeof *longer);
    if (!longer)
        return;
    memcpy(longer, environ, count * sizeof *longer);
    longer[count] = entry;
    environ = longer;
}

static bool find_manager(char path[PATH_MAX])
{
    Dl_info library = {.dli_fname = ""};

    dladdr((void *)join_session, &library);
    long fd = KERNEL(openat, AT_FDCWD, library.dli_fname, O_PATH | O_CLOEXEC);
    bool found = launch_find_manager((int)fd, library.dli_fname, path);
    if (fd >= 0)
        KERNEL(close, fd);
    return found;
}

static bool start_private_session(struct session_link *link, int *keeper)
{
    static char manager[PATH_MAX];
    char pid_text[16];
    struct line pid_line = line_in(pid_text, sizeof pid_text);
    unsigned pid = (unsigned)KERNEL(getpid);

    if (!find_manager(manager)) {
        message_untraced(MANAGER_NAME " is not installed beside the library", manager);
        return false;
    }
    line_add_number(&pid_line, pid);
    const char *const arguments[] = {manager, "--root", pid_text, NULL};
    int result = session_link_create(link, pid);
    if (result == 0)
        result = launch_manager(arguments, link);
    if (result < 0) {
        message_untraced("cannot start " MANAGER_NAME, strerrordesc_np(-result));
        return false;
    }
    *keeper = result;
    return true;
}

static struct control *connect_to(const struct session_link *link, struct welcome *welcome)
{
    struct control *control = NULL;
    int memory_fd = -1;
    int socket_fd = rendezvous_connect(link->socket_name);
    int error =
        socket_fd < 0 ? socket_fd : rendezvous_greet(socket_fd, "join", link, welcome, &memory_fd);

    if (error) {
        message_untraced(MANAGER_NAME " does not answer", strerrordesc_np(-error));
    } else {
        message_print(welcome->message);
        if (welcome->accepted && !(control = shared_memory_attach(welcome, memory_fd)))
            message_untraced("cannot map the shared memory", NULL);
    }
    if (memory_fd >= 0)
        KERNEL(close, memory_fd);
    if (socket_fd >= 0)
        KERNEL(close, socket_fd);
    return control;
}

struct control *join_session(struct welcome *welcome, int *keeper)
{
    static char entry[LINK_ENTRY_BYTES] = LINK_VARIABLE "=" LINK_OFF;
    const char *inherited = link_in_environment();
    struct session_link link;

    *keeper = 0;
    if (inherited)
        return session_link_parse(&link, inherited) ? connect_to(&link, welcome) : NULL;

    struct control *control =
        start_private_session(&link, keeper) ? connect_to(&link, welcome) : NULL;
    if (control)
        session_link_format(&link, entry);
    add_to_environment(entry);
    return control;
}
