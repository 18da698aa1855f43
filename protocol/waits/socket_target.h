#ifndef PROTOCOL_WAITS_SOCKET_TARGET_H
#define PROTOCOL_WAITS_SOCKET_TARGET_H

#include <stddef.h>
#include <sys/socket.h>

#include "protocol/kernel.h"
#include "protocol/waits/blocking.h"

/* Fills in the address of the socket's peer, or else its own, and returns the number of its bytes.
 * Returns 0 if it has neither, or is no socket. */
static inline size_t socket_target_read(int fd, struct target_payload *target)
{
    socklen_t size = sizeof(struct sockaddr_storage);
    const long result = KERNEL(getpeername, fd, target->bytes, &size);

    target->kind = TARGET_PEER;
    if (result == 0 && size > sizeof(sa_family_t))
        return size;
    if (result != 0 && result != -ENOTCONN)
        return 0;
    target->kind = TARGET_LOCAL;
    size = sizeof(struct sockaddr_storage);
    return KERNEL(getsockname, fd, target->bytes, &size) == 0 && size > sizeof(sa_family_t) ? size
                                                                                            : 0;
}

#endif
