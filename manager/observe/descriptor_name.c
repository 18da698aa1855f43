#include "manager/observe/descriptor_name.h"

#include <unistd.h>

#include "manager/util/procfs.h"
#include "manager/waits/io_profile.h"
#include "protocol/waits/socket_target.h"

/* /proc gives only a socket's inode, so it is asked through a copy of its descriptor. */
static size_t read_socket(pid_t pid, int fd, struct target_payload *target)
{
    const long process = KERNEL(pidfd_open, pid);
    const long copy = process < 0 ? -1 : KERNEL(pidfd_getfd, process, fd);
    const size_t size = copy < 0 ? 0 : socket_target_read((int)copy, target);

    if (copy >= 0)
        close((int)copy);
    if (process >= 0)
        close((int)process);
    return size;
}

const char *descriptor_name(struct recording *recording, pid_t pid, pid_t tid, int fd)
{
    g_autofree char *link = procfs_descriptor(pid, tid, fd);
    struct target_payload target = {TARGET_UNKNOWN};
    size_t size = link && g_str_has_prefix(link, "socket:") ? read_socket(pid, fd, &target) : 0;

    if (link && size == 0) {
        target.kind = TARGET_PATH;
        size = MIN(strlen(link), sizeof target.bytes);
        memcpy(target.bytes, link, size);
    }
    return io_target_name(recording, fd, &target, size);
}
