#include "cli/common/installation.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cli/term/messages.h"
#include "protocol/launch.h"
#include "protocol/seccomp/probe.h"

static char *find(const char *name, bool (*search)(int fd, const char *fallback, char *path))
{
    char path[PATH_MAX];

    seccomp_probe();
    const int fd = open("/proc/self/exe", O_PATH | O_CLOEXEC);
    const bool found = search(fd, (const char *)getauxval(AT_EXECFN), path);

    if (fd >= 0)
        close(fd);
    if (found)
        return g_canonicalize_filename(path, NULL);
    cli_fail("%s is not installed with this command: it is not at %s", name, path);
    return NULL;
}

char *cli_find_manager(void)
{
    char names[256];
    struct line line = line_in(names, sizeof names);

    seccomp_probe();
    if (!seccomp_list_fatal(ROLE_MANAGER, &line))
        return find(MANAGER_NAME, launch_find_manager);
    cli_fail(SECCOMP_REFUSAL " (%s)", names);
    return NULL;
}

char *cli_find_library(void)
{
    return find(LIBRARY_NAME, launch_find_library);
}
