/* The creation of a child process.
 *
 * The manager is told of a child before it exists. So the session outlives a parent that exits at
 * once, and a child that dies or runs untraced is still accounted for. Any thread may call these
 * functions, and none touches errno. */
#ifndef LIBPROFILE_PROCESS_CHILDREN_H
#define LIBPROFILE_PROCESS_CHILDREN_H

#include "protocol/requests.h"

struct child_creation {
    enum child_kind kind;
    uint64_t began;
    struct provider_grant grant;       /* its id is 0 if the child will not be traced */
    struct provider_grant outer_grant; /* of a fork that this one is nested in */
};

/* Call these around a call whose child shares our memory or starts as a new image. `image`
 * describes that image, or is NULL. `pid` is the child's, negative for a failure, or a CHILD_
 * value. */
void child_creation_begin(struct child_creation *creation, enum child_kind kind,
                          const struct image_request *image);
void child_creation_end(const struct child_creation *creation, long pid);

/* Call these around a call whose child gets a copy of our memory. `pid` is 0 in the child. */
void child_creation_begin_fork(struct child_creation *creation, enum child_kind kind);
void child_creation_end_fork(const struct child_creation *creation, long pid);

/* Records the end of the flow from the parent. A new process or image calls it once it has a
 * writer. */
void child_record_start(void);

/* Gives a newly forked child the grant that its parent got for it. If no hook saw the fork, it asks
 * for one in the name of the provider `parent`. Returns false if the manager refuses, or if
 * children are not traced. */
bool child_claim_grant(uint32_t parent, struct provider_grant *grant);

#endif
