#include "manager/events/value_events.h"

#include "analysis/profile/profile_builder.h"
#include "analysis/slices/call_text.h"
#include "manager/state/valued_calls.h"
#include "manager/values/open_values.h"
#include "manager/values/value_arguments.h"
#include "manager/values/value_layout.h"
#include "manager/values/value_store.h"
#include "support/format_number.h"

static const struct value_layout *layout_of(const struct decoder *decoder,
                                            const struct event *event)
{
    return value_layouts_find(decoder->layouts, event->value % (1 << CAPTURE_LAYOUT_BITS));
}

static void on_arguments(struct decoder *decoder, const struct event *event)
{
    struct track *track = decoder->stack.track;
    const struct value_layout *layout = layout_of(decoder, event);
    const struct fxt_bytes payload = {event->payload, event->size};
    const uint64_t depth = event->value >> CAPTURE_DEPTH_SHIFT;

    if (!layout || event->size < layout->capture.arguments.fixed_bytes ||
        event->size > MAX_CAPTURE_BYTES)
        decoder->damaged_slots++;
    else if (event->value & CAPTURE_OUTSIDE_CALL)
        open_values_set_early_arguments(track, layout, payload);
    else if (depth == 0)
        open_values_set_arguments(track, layout, payload);
    else
        open_values_repeat_arguments(track, depth, layout, payload);
}

static void on_result(struct decoder *decoder, const struct event *event)
{
    struct track *track = decoder->stack.track;
    const struct value_layout *layout = layout_of(decoder, event);
    const struct fxt_bytes payload = {event->payload, event->size};

    if (!layout || event->size < layout->capture.result.fixed_bytes ||
        event->size > layout->max_result_bytes) {
        decoder->damaged_slots++;
    } else if (event->value & CAPTURE_OUTSIDE_CALL) {
        open_values_set_late_result(track, layout, payload);
        valued_call_flush(decoder->recording, track);
    } else {
        open_values_set_result(track, layout, payload);
    }
}

static bool is_of_values(uint64_t word)
{
    const unsigned kind = slot_kind(word) % EVENT_HAS_PAYLOAD;

    return slot_is_payload(word) || ((kind == EVENT_ARGUMENTS || kind == EVENT_RESULT) &&
                                     (word & SLOT_VALUE_MASK) < MAX_LAYOUTS);
}

const struct slot *value_events_skip(const struct decoder *decoder, const struct time_piece *window,
                                     uint8_t generation, const struct slot *slot,
                                     const struct slot *end)
{
    const struct track *track = decoder->stack.track;
    const struct frame *top = track->top;
    const struct slot *next = slot;
    uint64_t word;

    /* Pairs with the release in slot_commit. */
    while (is_of_values(word = atomic_load_explicit(&next->word, memory_order_acquire)))
        if (slot_generation(word) != generation || ++next == end)
            return slot;
    const uint64_t ticks = atomic_load_explicit(&next->data, memory_order_relaxed) - window->first;
    if (word !=
            (slot_word(EVENT_EXIT, top->address) | (uint64_t)generation << SLOT_GENERATION_SHIFT) ||
        ticks >= window->span || top->unusual)
        return slot;
    const uint64_t duration = next_time(track->time, time_piece_at(window, ticks)) - top->start;
    return duration <= top->node->stats->slowest[SLOWEST_CALLS - 1].duration &&
                   (duration < value_store_threshold(decoder->stack.values) ||
                    duration < timeline_threshold(decoder->stack.timeline))
               ? next
               : slot;
}

static void *create_store(struct recording *recording)
{
    return value_store_new(recording_budget(recording));
}

static void destroy_store(void *store)
{
    value_store_free(store);
}

static void finish_store(struct recording *recording)
{
    value_store_finish(recording_family(recording, FAMILY_VALUES));
}

static void export_call(const struct function *function, const struct call_ref *ref,
                        struct profile_builder *builder)
{
    g_autoptr(GString) text = g_string_new(NULL);
    GStringChunk *texts = g_string_chunk_new(MAX_CAPTURE_BYTES);
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];

    if (call_text_append_values(
            text, arguments,
            value_arguments_make(ref->values, arguments, FXT_MAX_ARGUMENTS, texts)))
        profile_builder_add(builder, SCHEMA_SLOW_CALLS,
                            &(struct profile_slow_call){
                                function->symbol, text->str, ref->track->process->pid,
                                ref->track->tid, ref->call.start, call_duration(&ref->call)});
    g_string_chunk_free(texts);
}

/* Each shard has its own slowest. */
static unsigned count_slower(const struct shard_pool *shards, uint32_t function, guint own_shard,
                             uint64_t duration)
{
    unsigned count = 0;

    for (guint i = 0; i < shards->all->len; i++) {
        const GPtrArray *all =
            ((const struct profile_shard *)shards->all->pdata[i])->stats_by_function;
        const struct function_stats *stats =
            i != own_shard && function < all->len ? all->pdata[function] : NULL;
        for (int rank = 0; stats && rank < SLOWEST_CALLS; rank++)
            count += stats->slowest[rank].duration + (i < own_shard) > duration;
    }
    return count;
}

static void export_slowest(const struct shard_pool *shards, struct profile_builder *builder)
{
    for (guint i = 0; i < shards->all->len; i++) {
        const GPtrArray *all =
            ((const struct profile_shard *)shards->all->pdata[i])->stats_by_function;
        for (guint id = 0; id < all->len; id++) {
            const struct function_stats *stats = all->pdata[id];
            for (unsigned rank = 0; stats && rank < SLOWEST_CALLS; rank++) {
                const struct call_ref *ref = stats->slowest[rank].ref;
                if (ref && ref->values &&
                    rank + count_slower(shards, id, i, stats->slowest[rank].duration) <
                        SLOWEST_CALLS)
                    export_call(stats->function, ref, builder);
            }
        }
    }
}

static void export_values(struct recording *recording, struct profile *profile)
{
    const uint64_t threshold = value_store_threshold(recording_family(recording, FAMILY_VALUES));

    if (!recording_settings(recording)->args)
        return;
    struct profile_builder *builder = profile_builder_new(profile);
    export_slowest(recording_shards(recording), builder);
    profile_builder_free(builder);
    if (threshold <= profile->run.shortest_kept_ns)
        return;
    g_autofree char *note = g_strdup_printf("the timeline has room for the values of the calls "
                                            "that took %s or more, and of the slowest",
                                            duration_text(threshold).text);
    recording_note(recording, note, 0);
}

const struct event_family VALUE_FAMILY = {
    .handlers = {[EVENT_ARGUMENTS] = on_arguments, [EVENT_RESULT] = on_result},
    .create = create_store,
    .destroy = destroy_store,
    .flush = finish_store,
    .export = export_values,
    .track_end = valued_call_flush,
    .track_destroy = open_values_free,
};
