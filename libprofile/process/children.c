#include "libprofile/process/children.h"

#include "libprofile/ipc/link.h"
#include "libprofile/process/modules.h"
#include "libprofile/process/process.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"

/* A child finds its grant here: the program's fork handlers may meet a hook before the fork
 * returns. */
static _Thread_local struct provider_grant childs_grant;

static bool request_grant(uint32_t parent, uint32_t buffer_id, const struct image_request *image,
                          struct provider_grant *grant)
{
    struct fork_request request = {buffer_id, (uint32_t)KERNEL(gettid), image != NULL};

    if (image)
        request.image = *image;
    if (link_request(parent, REQUEST_FORK, &request, sizeof request, grant, sizeof *grant) ==
        sizeof *grant)
        return true;
    grant->id = 0;
    return false;
}

void birth_begin(struct birth *birth, enum birth_kind kind, const struct image_request *image)
{
    *birth = (struct birth){kind};
    if (!process_is_traced())
        return;
    const struct recorder *recorder = recorder_prepare();
    birth->began = ticks_after_now();
    request_grant(process_provider(), recorder ? recorder->buffer_id : MAX_BUFFERS, image,
                  &birth->grant);
}

void birth_end(const struct birth *birth, long pid)
{
    const struct forked_request request = {birth->grant.id, pid < 0 ? CHILD_FAILED : (int32_t)pid};

    if (!birth->grant.id)
        return;
    process_request(REQUEST_FORKED, &request, sizeof request, NULL, 0);
    struct recorder *recorder = pid < 0 ? NULL : recorder_for(CATEGORY_THREAD);
    if (recorder)
        recorder_write(recorder, EVENT_PROCESS_CREATE, birth->grant.id,
                       &(struct birth_payload){birth->began, birth->kind},
                       sizeof(struct birth_payload));
}

void birth_begin_fork(struct birth *birth, enum birth_kind kind)
{
    modules_before_fork();
    birth_begin(birth, kind, NULL);
    birth->outer_grant = childs_grant;
    childs_grant = birth->grant;
}

void birth_end_fork(const struct birth *birth, long pid)
{
    modules_after_fork(pid == 0);
    if (pid != 0) {
        childs_grant = birth->outer_grant;
        birth_end(birth, pid);
    } else if (childs_grant.id) {
        process_restart_in_child();
    }
}

void birth_complete(void)
{
    struct recorder *recorder = recorder_for(CATEGORY_THREAD);

    if (recorder)
        recorder_write(recorder, EVENT_PROCESS_START, 0, NULL, 0);
}

bool birth_claim_grant(uint32_t parent, struct provider_grant *grant)
{
    *grant = childs_grant;
    childs_grant.id = 0;
    return grant->id || request_grant(parent, recorder_buffer_id(), NULL, grant);
}
