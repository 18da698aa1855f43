#include "manager/waits/polled_wait.h"

#include "analysis/slices/wait_mark.h"
#include "manager/waits/io_profile.h"
#include "manager/waits/slice_arguments.h"
#include "manager/waits/wakeups.h"

void polled_wait_count(struct recording *recording, const struct polled_wait *wait, uint64_t ns)
{
    if (awaits_io(wait->awaits))
        io_profile_add(recording, wait->site.waiter,
                       &(struct profile_io){wait->site.function, wait->site.object,
                                            .awaits = wait->awaits, .calls = 1, .wait_ns = ns,
                                            .max_ns = ns, .blocked_ns = ns, .estimated = true});
    else
        wait_profile_add(wait_profile_of(recording), &wait->site, wait->awaits, ns, true);
}

void polled_wait_count_stuck(struct recording *recording, const struct polled_wait *wait,
                             struct process_info *process, uint32_t interval,
                             struct profile_stuck stuck)
{
    stuck.awaits = wait->awaits;
    wait_profile_add_stuck(wait_profile_of(recording), &wait->site, process, interval, &stuck);
    if (awaits_io(wait->awaits))
        polled_wait_count(recording, wait, stuck.wait_ns);
}

void polled_wait_show(struct recording *recording, const struct polled_wait *wait,
                      struct track *track, uint64_t start, uint64_t end, bool is_stuck)
{
    const enum quota_kind quota = quota_of_wait(wait->awaits);
    const uint64_t weight = is_stuck ? INT64_MAX : end - start;
    struct slice_arguments arguments = {0};

    if (!quotas_admit(recording_quotas(recording), quota, weight))
        return;
    if (awaits_io(wait->awaits)) {
        add_text_argument(&arguments, "target", wait->site.object);
    } else {
        add_object_arguments(&arguments, wait->address, wait->site.object);
        add_text_argument(&arguments, WAIT_MARK_ARGUMENT,
                          wait_mark_text(wait->awaits == AWAITS_LOCK ? WAIT_MARK_CONTENTION
                                                                     : WAIT_MARK_CONDITION));
    }
    add_text_argument(&arguments, "system_call", wait->call);
    add_flag_argument(&arguments, "estimated");
    if (is_stuck)
        add_flag_argument(&arguments, "unfinished");
    recording_keep_event(recording, quota,
                         timeline_event_new_slice(track, CATEGORY_NAMES[polled_wait_category(wait)],
                                                  wait->site.function, start, end, arguments.all,
                                                  arguments.count),
                         weight);
}
