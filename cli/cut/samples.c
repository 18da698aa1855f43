#include "cli/cut/samples.h"

#include <inttypes.h>

#include "analysis/profile/profile_builder.h"
#include "base/hash.h"

static struct profile_sample_point *point_at(const struct profile *profile, uint64_t index)
{
    return PROFILE_ROW(profile->sample_points, sample_point, index);
}

uint64_t samples_first_time(const struct profile *profile)
{
    uint64_t first = UINT64_MAX;
    for (unsigned i = 0; profile && i < profile->sample_points->len; i++)
        first = MIN(first, point_at(profile, i)->time_ns);
    return first;
}

/* What is known of each stack. The last element is for the samples that have none. */
struct stack_use {
    bool is_in_function; /* one that the selection names */
    bool is_needed;
    uint32_t new_index;
    uint64_t samples, cpu_ns; /* in the whole run */
};

static struct stack_use *use_of(const struct profile *profile, struct stack_use *uses,
                                uint32_t stack)
{
    return &uses[MIN(stack, profile->frames->len)];
}

static struct stack_use *find_uses(const struct profile *profile, struct pattern_option *functions)
{
    struct stack_use *uses = g_new0(struct stack_use, profile->frames->len + 1);
    uses[profile->frames->len].new_index = PROFILE_NONE;
    for (unsigned i = 0; functions && i < profile->frames->len; i++) {
        const struct profile_frame *frame = PROFILE_ROW(profile->frames, frame, i);
        uses[i].is_in_function = use_of(profile, uses, frame->caller)->is_in_function ||
                                 pattern_option_match_symbol(functions, profile, &frame->symbol);
    }
    for (unsigned i = 0; i < profile->samples->len; i++) {
        const struct profile_sample *row = PROFILE_ROW(profile->samples, sample, i);
        use_of(profile, uses, row->stack)->samples += row->samples;
        use_of(profile, uses, row->stack)->cpu_ns += row->cpu_ns;
    }
    return uses;
}

static void copy_needed_frames(const struct profile *profile, struct stack_use *uses,
                               struct profile_builder *builder)
{
    for (unsigned i = profile->frames->len; i-- > 0;)
        use_of(profile, uses, PROFILE_ROW(profile->frames, frame, i)->caller)->is_needed |=
            uses[i].is_needed;
    for (unsigned i = 0; i < profile->frames->len; i++) {
        struct profile_frame frame = *PROFILE_ROW(profile->frames, frame, i);
        if (!uses[i].is_needed)
            continue;
        frame.caller = use_of(profile, uses, frame.caller)->new_index;
        if (frame.symbol.module != PROFILE_NONE)
            frame.symbol.module =
                profile_builder_add(builder, SCHEMA_MODULES,
                                    PROFILE_ROW(profile->modules, module, frame.symbol.module));
        uses[i].new_index = profile_builder_frame(builder, &frame);
    }
}

static void describe_run(struct profile_builder *builder, const struct profile_run *whole,
                         const struct profile *part)
{
    struct profile_run run = {.host = whole->host,
                              .rank = whole->rank,
                              .start_ns = samples_first_time(part),
                              .wall_clock = {whole->wall_clock[0], whole->wall_clock[1]},
                              .sampler = whole->sampler,
                              .sample_period_ns = whole->sample_period_ns,
                              .samples_omit_kernel = whole->samples_omit_kernel,
                              .has_only_samples = true};
    for (unsigned i = 0; i < part->sample_points->len; i++)
        run.end_ns = MAX(run.end_ns, point_at(part, i)->time_ns);
    profile_builder_add(builder, SCHEMA_RUN, &run);
}

#define ESTIMATED "; the counts of samples are estimates"

/* Replaces any notes about an earlier thinning. */
static void note_thinning(struct profile *profile, uint64_t samples, const char *consequence)
{
    const uint64_t points = profile->sample_points->len;
    for (const struct profile_note *note; (note = profile_thinning_note(profile));) {
        if (g_str_has_suffix(note->text, ESTIMATED))
            consequence = ESTIMATED;
        g_array_remove_index(profile->notes, (guint)(note - PROFILE_ROW(profile->notes, note, 0)));
    }
    profile_add_note(profile, 0, PROFILE_SAMPLES_THINNED "%" PRIu64 "%s",
                     MAX((samples + points / 2) / MAX(points, 1), 2), consequence);
}

/* Merged runs may have been sampled at different rates, so each stack keeps its own. */
static uint64_t cpu_time_of(const struct stack_use *use, uint64_t samples)
{
    return (uint64_t)((unsigned __int128)use->cpu_ns * samples / MAX(use->samples, 1));
}

struct profile *samples_select(const struct profile *profile, struct selection *selection)
{
    g_autofree struct stack_use *uses = find_uses(profile, selection->functions);
    struct profile *part = profile_new();
    for (unsigned i = 0; i < profile->sample_points->len; i++) {
        const struct profile_sample_point *point = point_at(profile, i);
        struct stack_use *use = use_of(profile, uses, point->stack);
        struct span moment = {{point->pid, point->tid}, point->time_ns, point->time_ns};
        if (selection_has_thread(selection, moment.thread) &&
            selection_clip(selection, &moment, use->is_in_function)) {
            g_array_append_vals(part->sample_points, point, 1);
            use->is_needed = true;
        }
    }
    if (part->sample_points->len == 0) {
        profile_free(part);
        return NULL;
    }

    struct profile_builder *builder = profile_builder_new(part);
    uint64_t samples = 0;
    copy_needed_frames(profile, uses, builder);
    for (unsigned i = 0; i < part->sample_points->len; i++) {
        struct profile_sample_point *point = point_at(part, i);
        const struct stack_use *use = use_of(profile, uses, point->stack);
        point->stack = use->new_index;
        samples += point->samples;
        profile_builder_add(builder, SCHEMA_SAMPLES,
                            &(struct profile_sample){point->stack, point->samples,
                                                     cpu_time_of(use, point->samples)});
    }
    describe_run(builder, &profile->run, part);
    profile_builder_free(builder);
    if (profile_thinning_note(profile))
        note_thinning(part, samples, ESTIMATED);
    return part;
}

static int by_time(const void *left, const void *right)
{
    const struct profile_sample_point *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct profile_sample_point *a = left, *b = right;
    return a->tid != b->tid ? (a->tid > b->tid) - (a->tid < b->tid) : by_time(a, b);
}

/* One point of each group stays. A hash picks it, so that no period of the program is favoured. */
void samples_thin(struct profile *profile, uint64_t room)
{
    const uint64_t count = profile->sample_points->len;
    uint64_t all = 0;

    if (count <= room)
        return;
    g_array_sort(profile->sample_points, by_thread_and_time);
    for (uint64_t group = 0; group < room; group++) {
        const uint64_t first = group * count / room, end = (group + 1) * count / room;
        struct profile_sample_point kept =
            *point_at(profile, first + hash_mix(group + 1) / 2 % (end - first));
        kept.samples = 0;
        for (uint64_t i = first; i < end; i++)
            kept.samples += point_at(profile, i)->samples;
        all += kept.samples;
        *point_at(profile, group) = kept;
    }
    g_array_set_size(profile->sample_points, (guint)room);
    g_array_sort(profile->sample_points, by_time);
    if (room > 0)
        note_thinning(profile, all, "; the profile counts them all");
}
