/* Names a descriptor of another process as the hooks would. */
#ifndef MANAGER_OBSERVE_DESCRIPTOR_NAME_H
#define MANAGER_OBSERVE_DESCRIPTOR_NAME_H

#include "manager/state/recording.h"

/* The name lasts until the recording is reset. */
const char *descriptor_name(struct recording *recording, pid_t pid, pid_t tid, int fd);

#endif
