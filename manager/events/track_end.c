#include "manager/events/track_end.h"

#include "manager/annotations/durations.h"
#include "manager/state/coverage.h"
#include "manager/waits/blocking_events.h"
#include "manager/waits/time_split.h"
#include "manager/waits/wait_profile.h"

/* `interval` is as for end_blocking_calls. */
static void cut_off_waits(struct decoder *decoder, uint64_t end, uint32_t interval)
{
    struct track *track = decoder->stack.track;
    const bool is_in_polled_wait = time_split_cut_off(decoder, end, interval);

    if (!is_in_polled_wait && track->blocking_calls == 0 && !track->has_last_name)
        wait_profile_add_running(track->process, interval);
    track->time = end;
    end_blocking_calls(decoder, interval);
}

void end_open_slices(struct decoder *decoder, uint64_t time)
{
    struct track *track = decoder->stack.track;
    const struct intervals *intervals = recording_intervals(decoder->recording);
    const uint32_t number = decoder->interval.number ? decoder->interval.number : intervals->latest;
    const uint64_t stop = intervals_find(intervals, number)->stop;
    const uint64_t end = next_time(track->time, MIN(time, stop));

    if (time == 0 || track->process->overflowed) {
        time_split_stop(decoder, end);
        track->time = end;
        forget_blocking_calls(decoder);
    } else {
        cut_off_waits(decoder, end, time < stop ? 0 : number);
    }
    durations_and_calls_end(decoder, CALL_UNFINISHED);
}

void end_attached_track(struct decoder *decoder, uint64_t time)
{
    struct track *track = decoder->stack.track;

    if (!track)
        return;
    end_open_slices(decoder, time);
    if (recording_settings(decoder->recording)->mode == MODE_CIRCULAR &&
        decoder->interval.track_began)
        coverage_add(decoder->recording, track, decoder->interval.track_began,
                     decoder->interval.track_is_cut);
    decoder->interval.track_is_cut = false;
    call_stack_detach(&decoder->stack);
    process_end_track(decoder->process, track);
}
