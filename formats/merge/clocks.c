/* Finds the shift of each part's times. Parts that share a clock need none. Others are aligned
 * through the wall clock, and so only as well as their machines' wall clocks agree. */
#include "base/units.h"
#include "formats/merge/part.h"
#include "support/format_number.h"

enum { NOTABLE_STEP_NS = NS_PER_MS };

static bool share_clock(const struct merge_part *a, const struct merge_part *b)
{
    return a == b || origins_share_clock(&a->origin, &b->origin);
}

/* Returns the first part that shares this part's clock and knows its offset from the wall clock, or
 * NULL. Using one offset for all such parts keeps their relative times exact. */
static const struct merge_part *wall_clock_source(const struct merge *merge,
                                                  const struct merge_part *part)
{
    for (const struct merge_part *other = merge->parts; other < merge->parts + merge->count;
         other++)
        if (other->origin.has_wall_clock && other->machine == part->machine &&
            share_clock(part, other))
            return other;
    return NULL;
}

static int fitness_as_reference(const struct merge *merge, const struct merge_part *part)
{
    bool is_monotonic = g_str_equal(part->origin.clock, ORIGIN_MONOTONIC);

    return 2 * (wall_clock_source(merge, part) != NULL) + is_monotonic;
}

static const struct merge_part *choose_reference(const struct merge *merge)
{
    const struct merge_part *best = merge->parts;
    int best_fitness = fitness_as_reference(merge, best);

    for (const struct merge_part *part = best + 1; part < merge->parts + merge->count; part++) {
        int fitness = fitness_as_reference(merge, part);

        if (fitness > best_fitness) {
            best = part;
            best_fitness = fitness;
        }
    }
    return best;
}

static char *clock_text(const struct origin *origin)
{
    if (!*origin->clock)
        return g_strdup("unknown");
    return g_strdup_printf("%s, on %s", origin->clock,
                           *origin->host ? origin->host : "an unknown host");
}

static void warn_unrelated(struct merge *merge, const struct merge_part *part,
                           const struct merge_part *reference)
{
    g_autofree char *its = clock_text(&part->origin), *ours = clock_text(&reference->origin);

    note_list_add(
        merge->notes,
        "the clock of %s (%s) cannot be related to that of %s (%s), so its times are left as "
        "they are; correct them with --offset%s",
        part->input->path, its, reference->input->path, ours,
        part->origin.threads_only ? ", or record with `trace-cmd record -C mono`" : "");
}

static __int128 automatic_shift(struct merge *merge, const struct merge_part *part,
                                const struct merge_part *reference)
{
    if (part->machine == reference->machine && share_clock(part, reference)) {
        if (!part->origin.has_wall_clock && !part->input->has_offset && part->events > 0 &&
            (part->last_time < reference->first_time || part->first_time > reference->last_time))
            note_list_add(merge->notes,
                          "%s and %s do not overlap in time; they may be from different boots",
                          part->input->path, reference->input->path);
        return 0;
    }
    const struct merge_part *its = wall_clock_source(merge, part);
    const struct merge_part *ours = wall_clock_source(merge, reference);
    if (!its || !ours) {
        if (!part->input->has_offset && !reference->input->has_offset)
            warn_unrelated(merge, part, reference);
        return 0;
    }
    uint64_t step = MAX(its->origin.wall_step, ours->origin.wall_step);
    if (step > NOTABLE_STEP_NS)
        note_list_add(merge->notes, "a wall clock was set during the run, so %s may be off by %s",
                      part->input->path, duration_text(step).text);
    return (__int128)its->origin.wall_offset - ours->origin.wall_offset;
}

static void extend_kernel_span(const struct merge_part *part)
{
    struct merge_machine *machine = part->machine;

    if (part->has_switches && !part->has_profile) {
        machine->kernel_start =
            MIN(machine->kernel_start, part->first_time + (uint64_t)part->shift);
        machine->kernel_end = MAX(machine->kernel_end, part->last_time + (uint64_t)part->shift);
    }
}

bool merge_align_clocks(struct merge *merge, GError **error)
{
    const struct merge_part *reference = choose_reference(merge);
    const struct merge_part *source = wall_clock_source(merge, reference);
    __int128 correction = 0; /* no time may be negative */

    merge->origin = (source ? source : reference)->origin;
    for (unsigned i = 0; i < merge->count; i++) {
        struct merge_part *part = &merge->parts[i];
        __int128 shift = automatic_shift(merge, part, reference) + part->input->offset;

        part->shift = (int64_t)CLAMP(shift, INT64_MIN, INT64_MAX);
        correction = MAX(correction, -(part->first_time + (__int128)part->shift));
        merge->origin.threads_only &= part->origin.threads_only;
    }
    for (unsigned i = 0; i < merge->count; i++) {
        struct merge_part *part = &merge->parts[i];

        if (part->last_time + correction + part->shift > INT64_MAX)
            return formats_fail(error, "the times of %s are out of range", part->input->path);
        part->shift = (int64_t)(part->shift + correction);
        extend_kernel_span(part);
    }
    if (correction > 0) {
        /* The shift is not rounded, so that the reader can undo it. */
        note_list_add(merge->notes, "all times are %.9f s later, as some would have been negative",
                      (double)correction / NS_PER_SECOND);
        merge->origin.wall_offset = (int64_t)(merge->origin.wall_offset - correction);
        g_strlcpy(merge->origin.clock, "shifted", sizeof merge->origin.clock);
    }
    return true;
}
