#include "libprofile/join.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "libprofile/environment.h"
#include "libprofile/memory.h"
#include "libprofile/messages.h"
#include "protocol/launch.h"
#include "protocol/line.h"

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
    const char *inherited = environment_link();
    struct session_link link;
    const bool has_link =
        inherited ? session_link_parse(&link, inherited) : start_private_session(&link, keeper);
    struct control *control = has_link ? connect_to(&link, welcome) : NULL;

    environment_set_link(control || (inherited && has_link) ? &link : NULL);
    return control;
}
