#include "cli/browse/headline.h"

#include "base/units.h"
#include "cli/browse/subjects.h"
#include "support/format_number.h"

char *headline_of_trace(const struct profile *profile)
{
    const struct profile_run *run = &profile->run;
    GString *text = g_string_new(duration_text(run->end_ns - MIN(run->start_ns, run->end_ns)).text);

    if (run->calls_seen > 0)
        g_string_append_printf(text, "  %s", counted(run->calls_seen, "call").text);
    if (profile->samples->len > 0)
        g_string_append_printf(text, "  %s", counted(profile_sample_count(profile), "sample").text);
    return g_string_free(text, FALSE);
}

char *headline_of_interval(const struct profile *profile)
{
    GString *text = g_string_new(NULL);
    uint64_t lock_ns = 0, growth = 0;

    for (unsigned i = 0; i < profile->waits->len; i++)
        if (PROFILE_ROW(profile->waits, wait, i)->contention)
            lock_ns += PROFILE_ROW(profile->waits, wait, i)->wait_ns;
    for (unsigned i = 0; i < profile->allocations->len; i++)
        growth += PROFILE_ROW(profile->allocations, allocation, i)->leaked_bytes;

    if (profile->run.sampler)
        g_string_append_printf(
            text, "  CPU %.0f%%",
            percent_of(per_second(profile, profile_sampled_ns(profile)), NS_PER_SECOND));
    if (profile->run.calls_seen > 0)
        g_string_append_printf(text, "  %s calls/s",
                               count_text(per_second(profile, profile->run.calls_seen)).text);
    if (lock_ns > 0)
        g_string_append_printf(text, "  locks %s", duration_text(lock_ns).text);
    if (profile->run.peak_heap_bytes > 0)
        g_string_append_printf(text, "  heap %s", bytes_text(profile->run.peak_heap_bytes).text);
    if (growth)
        g_string_append_printf(text, " (%s)", growth_text((int64_t)growth).text);
    return g_strchug(g_string_free(text, FALSE));
}
