#include "instrument/io/targets.h"

#include <fcntl.h>
#include <string.h>

#include "libprofile/buffer/scratch.h"
#include "libprofile/process/thread_writer.h"
#include "protocol/line.h"
#include "protocol/waits/socket_target.h"

_Static_assert(sizeof(struct target_payload) <= SCRATCH_BYTES, "it is built in scratch");

_Atomic uint32_t descriptor_closings[DESCRIPTOR_ENTRIES], range_closings;

/* Returns the number of bytes, or 0. /proc/self has no descriptors once the main thread has ended.
 */
static size_t read_link(int fd, struct target_payload *target)
{
    char path[sizeof "/proc/thread-self/fd/" + 10];
    struct line line = line_in(path, sizeof path);

    line_add(&line, "/proc/thread-self/fd/");
    line_add_number(&line, (uint64_t)fd);
    const long size = KERNEL(readlinkat, AT_FDCWD, path, target->bytes, sizeof target->bytes);
    target->kind = size > 0 ? TARGET_PATH : TARGET_UNKNOWN;
    return size > 0 ? (size_t)size : 0;
}

static int socket_option(int fd, int name)
{
    int value = 0;
    socklen_t size = sizeof value;

    KERNEL(getsockopt, fd, SOL_SOCKET, name, &value, &size);
    return value;
}

/* A descriptor may be opened, and a connection completed, without our seeing it. */
static bool may_change_unseen(int fd, const struct target_payload *target)
{
    if (target->kind == TARGET_UNKNOWN)
        return KERNEL(fcntl, fd, F_GETFD) == -EBADF;
    return target->kind == TARGET_LOCAL && *(const sa_family_t *)target->bytes != AF_UNIX &&
           socket_option(fd, SO_TYPE) == SOCK_STREAM && !socket_option(fd, SO_ACCEPTCONN);
}

void target_describe(struct buffer_writer *writer, int fd)
{
    if ((unsigned)fd >= MAX_NAMED_DESCRIPTORS)
        return;
    const uint32_t stamp = target_stamp(writer, (unsigned)fd);
    const struct scratch scratch = scratch_take(writer);
    struct target_payload *target = scratch.bytes;
    size_t size = socket_target_read(fd, target);

    if (size == 0)
        size = read_link(fd, target);
    writer_write(writer, EVENT_TARGET, (uint64_t)fd, target, sizeof target->kind + size);
    if (!may_change_unseen(fd, target))
        writer->named_descriptors[fd % DESCRIPTOR_ENTRIES] = stamp;
    scratch_release(writer, scratch);
}

void target_describe_peer(struct buffer_writer *writer, const void *address, socklen_t size)
{
    if (size <= sizeof(sa_family_t) || size > sizeof(struct sockaddr_storage))
        return;
    const struct scratch scratch = scratch_take(writer);
    struct target_payload *target = scratch.bytes;
    target->kind = TARGET_PEER;
    memcpy(target->bytes, address, size);
    writer_write(writer, EVENT_TARGET, TARGET_OF_CALL, target, sizeof target->kind + size);
    scratch_release(writer, scratch);
}
