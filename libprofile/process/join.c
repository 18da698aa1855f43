#include "libprofile/process/join.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "libprofile/process/environment.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/messages.h"
#include "protocol/launch.h"
#include "protocol/line.h"
#include "protocol/seccomp/probe.h"
#include "protocol/settings.h"

static struct session_link session;

/* It is looked up at the start, since a late join may not take the loader's lock for it. */
static const char *library_path(void)
{
    static Dl_info library = {.dli_fname = ""};

    if (!library.dli_fbase)
        dladdr((void *)join_session, &library);
    return library.dli_fname;
}

static bool find_manager(char path[PATH_MAX])
{
    long fd = KERNEL(openat, AT_FDCWD, library_path(), O_PATH | O_CLOEXEC);
    bool found = launch_find_manager((int)fd, library_path(), path);
    if (fd >= 0)
        KERNEL(close, fd);
    return found;
}

static bool start_private_session(struct session_link *link, int *supervisor)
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
    *supervisor = result;
    return true;
}

static void report_connection_error(int error)
{
    if (error == EPROTO)
        message_untraced(MANAGER_NAME " and " LIBRARY_NAME " are of different releases", NULL);
    else if (!join_is_by_name() || error != ECONNREFUSED)
        message_untraced(MANAGER_NAME " does not answer", strerrordesc_np(error));
    else if (!environment_link() && !environment_value(SETTING_PREFIX "QUIET="))
        message_print("fxtprof: the session does not exist yet; the program joins it when "
                      "`fxtprof session init` makes it\n");
}

static struct control *connect_to(const struct session_link *link, struct join_reply *reply,
                                  void (*complain)(int error))
{
    struct control *control = NULL;
    int memory_fd = -1;
    int socket_fd = (session_link_is_named(link) ? rendezvous_connect_to_own
                                                 : rendezvous_connect)(link->socket_name);
    int error = socket_fd < 0 ? socket_fd
                              : rendezvous_handshake(socket_fd, "join", link, reply, &memory_fd);

    if (error) {
        if (complain)
            complain(-error);
    } else {
        message_print(reply->message);
        /* A private session's processes have the seccomp filters that its manager has. */
        if (!session_link_is_named(link))
            fatal_calls = reply->fatal_calls;
        if (reply->accepted && !(control = shared_memory_attach(reply, memory_fd)))
            message_untraced("cannot map the shared memory", NULL);
    }
    if (memory_fd >= 0)
        KERNEL(close, memory_fd);
    if (socket_fd >= 0)
        KERNEL(close, socket_fd);
    return control;
}

bool join_is_permitted(void)
{
    static char names[256];
    struct line line = line_in(names, sizeof names);
    const char *inherited = environment_link();
    const char *name = environment_value(SETTING_PREFIX "SESSION=");
    struct session_link link;
    const bool is_by_name =
        (name && session_name_is_valid(name)) ||
        (inherited && session_link_parse(&link, inherited) && session_link_is_named(&link));

    if (inherited && !is_by_name)
        return true;
    seccomp_probe();
    if (!seccomp_list_fatal(is_by_name ? ROLE_PROVIDER : ROLE_MANAGER, &line))
        return true;
    message_untraced(SECCOMP_REFUSAL, names);
    environment_set_link(NULL);
    return false;
}

struct control *join_session(struct join_reply *reply, int *supervisor)
{
    const char *inherited = environment_link();
    const char *name = environment_value(SETTING_PREFIX "SESSION=");
    const bool has_link = name && session_name_is_valid(name) ? session_link_named(&session, name)
                          : inherited ? session_link_parse(&session, inherited)
                                      : start_private_session(&session, supervisor);
    struct control *control =
        has_link ? connect_to(&session, reply, report_connection_error) : NULL;

    environment_set_link(control || join_is_by_name() || (inherited && has_link) ? &session : NULL);
    environment_set_children(control ? (enum children_choice)reply->children : CHILDREN_INHERIT,
                             library_path());
    if (!environment_traces_children())
        environment_hide_link();
    return control;
}

bool join_is_by_name(void)
{
    return session_link_is_named(&session);
}

struct control *join_again(struct join_reply *reply)
{
    struct control *control = connect_to(&session, reply, NULL);

    if (control)
        environment_set_children((enum children_choice)reply->children, library_path());
    return control;
}
