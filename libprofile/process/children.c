#include "libprofile/process/children.h"

#include "libprofile/ipc/link.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/environment.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/module_list.h"
#include "libprofile/sys/side_stack.h"

/* A forked child finds its grant here, since the program's fork handlers may run a hook before fork
 * returns. */
static _Thread_local struct provider_grant pending_grant;

static bool request_grant(uint32_t parent, uint32_t buffer_id, const struct image_request *image,
                          struct provider_grant *grant)
{
    struct fork_request request = {buffer_id, (uint32_t)KERNEL(gettid), image != NULL};

    if (image)
        request.image = *image;
    if (provider_request(parent, REQUEST_FORK, &request, sizeof request, grant, sizeof *grant) ==
        sizeof *grant)
        return true;
    grant->id = 0;
    return false;
}

struct grant_call {
    uint32_t buffer_id;
    const struct image_request *image;
    struct provider_grant *grant;
};

static void request_own_grant(void *argument)
{
    const struct grant_call *call = argument;

    request_grant(process_provider(), call->buffer_id, call->image, call->grant);
}

void child_creation_begin(struct child_creation *creation, enum child_kind kind,
                          const struct image_request *image)
{
    *creation = (struct child_creation){kind};
    if (!process_is_traced() || !environment_traces_children())
        return;
    const struct buffer_writer *writer = writer_prepare();
    creation->began = ticks_after_now();
    side_stack_run(request_own_grant, &(struct grant_call){writer ? writer->buffer_id : MAX_BUFFERS,
                                                           image, &creation->grant});
}

void child_creation_end(const struct child_creation *creation, long pid)
{
    const struct forked_request request = {creation->grant.id,
                                           pid < 0 ? CHILD_FAILED : (int32_t)pid};

    if (!creation->grant.id)
        return;
    process_request(REQUEST_FORKED, &request, sizeof request, NULL, 0);
    struct buffer_writer *writer = pid < 0 ? NULL : writer_for(CATEGORY_THREAD);
    if (writer)
        writer_write(writer, EVENT_PROCESS_CREATE, creation->grant.id,
                     &(struct child_payload){creation->began, creation->kind},
                     sizeof(struct child_payload));
}

void child_creation_begin_fork(struct child_creation *creation, enum child_kind kind)
{
    module_list_before_fork();
    child_creation_begin(creation, kind, NULL);
    creation->outer_grant = pending_grant;
    pending_grant = creation->grant;
}

void child_creation_end_fork(const struct child_creation *creation, long pid)
{
    module_list_after_fork(pid == 0);
    if (pid != 0) {
        pending_grant = creation->outer_grant;
        child_creation_end(creation, pid);
    } else if (pending_grant.id || (!environment_traces_children() && link_is_up())) {
        process_restart_in_child();
    }
}

void child_record_start(void)
{
    struct buffer_writer *writer = writer_for(CATEGORY_THREAD);

    if (writer)
        writer_write(writer, EVENT_PROCESS_START, 0, NULL, 0);
}

bool child_claim_grant(uint32_t parent, struct provider_grant *grant)
{
    if (!pending_grant.id && !environment_traces_children()) {
        detached_cancel();
        writer_pool_unbind();
        return false;
    }
    *grant = pending_grant;
    pending_grant.id = 0;
    return grant->id || request_grant(parent, writer_buffer_id(), NULL, grant);
}
