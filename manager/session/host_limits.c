#include "manager/session/host_limits.h"

#include "protocol/seccomp/probe.h"
#include "support/descriptors.h"

enum { LEAST_DESCRIPTORS = 24 };

bool host_limits_check(GError **error)
{
    char names[256];
    struct line line = line_in(names, sizeof names);

    if (seccomp_list_fatal(ROLE_MANAGER, &line))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_PERM, SECCOMP_REFUSAL " (%s)", names);
    else if (descriptor_limit() < LEAST_DESCRIPTORS)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_MFILE,
                    "the manager needs %d descriptors, and the hard limit (ulimit -Hn) is lower",
                    LEAST_DESCRIPTORS);
    else
        return true;
    return false;
}

void host_limits_note(struct recording *recording)
{
    char text[512];
    struct line line = line_in(text, sizeof text);

    line_add(&line, "a seccomp filter forbids these system calls, so they were not used: ");
    if (seccomp_list_fatal(ROLE_OPTIONAL, &line))
        recording_note(recording, text, 0);
}
