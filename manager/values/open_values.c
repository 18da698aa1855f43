#include "manager/values/open_values.h"

#include "manager/calls/profile_shard.h"
#include "manager/values/value_layout.h"

/* Its bytes are used again for each call at its depth. */
struct open_call {
    const struct value_layout *layout;
    /* Of the call that they were last given to. A call's end leaves them in place, and so can take
     * the fast path. */
    uint64_t start;
    bool is_forgotten;
    uint16_t argument_bytes, result_bytes, room;
    char *bytes;
};

struct open_values {
    struct open_call *by_depth; /* the first is for early arguments */
    size_t count;
    struct call_values *ended;
    uint64_t calls_at_end; /* the track's */
    bool ended_is_on_timeline;
};

void open_values_free(void *state)
{
    struct open_values *open = state;

    for (size_t i = 0; i < open->count; i++)
        g_free(open->by_depth[i].bytes);
    g_free(open->by_depth);
    call_values_release(open->ended);
    g_free(open);
}

static struct open_values *state_of(const struct track *track)
{
    return track->families[FAMILY_VALUES];
}

static void make_room(struct track *track, size_t depth)
{
    if (!state_of(track))
        track->families[FAMILY_VALUES] = g_new0(struct open_values, 1);
    struct open_values *open = state_of(track);

    open->by_depth = g_renew(struct open_call, open->by_depth, depth + 1);
    memset(open->by_depth + open->count, 0, (depth + 1 - open->count) * sizeof *open->by_depth);
    open->count = depth + 1;
}

static inline struct open_call *call_at(struct track *track, size_t depth)
{
    if (G_UNLIKELY(!state_of(track) || depth >= state_of(track)->count))
        make_room(track, depth);
    return &state_of(track)->by_depth[depth];
}

/* Returns NULL unless the open call at that depth has been given values. */
static inline struct open_call *given_at(const struct track *track, size_t depth)
{
    const struct open_values *open = state_of(track);

    return open && depth > 0 && depth < open->count && open->by_depth[depth].layout &&
                   open->by_depth[depth].start == track->frames[depth].start
               ? &open->by_depth[depth]
               : NULL;
}

bool open_values_of_innermost(const struct track *track)
{
    const struct open_call *call = given_at(track, track_depth(track));

    return call && !call->is_forgotten;
}

static inline void store_arguments(struct open_call *call, const struct value_layout *layout,
                                   struct fxt_bytes payload)
{
    const size_t room = payload.size + layout->max_result_bytes + 1;

    if (G_UNLIKELY(!call->bytes || room > call->room)) {
        call->bytes = g_realloc(call->bytes, room);
        call->room = (uint16_t)room;
    }
    memcpy(call->bytes, payload.data, payload.size);
    call->layout = layout;
    call->argument_bytes = (uint16_t)payload.size;
    call->result_bytes = 0;
}

/* It goes by the name, since the hooks in a clone give the address of the original. */
static bool may_have(const struct track *track, size_t depth, const struct value_layout *layout)
{
    return depth > 0 && depth <= MIN(track_depth(track), MAX_TIMELINE_DEPTH) &&
           track->frames[depth].node->stats->function->symbol.name == layout->function;
}

static inline void give(struct open_call *call, const struct frame *frame)
{
    struct function *function = frame->node->stats->function;

    call->start = frame->start;
    call->is_forgotten = false;
    if (G_UNLIKELY(!atomic_load_explicit(&function->has_values, memory_order_relaxed)))
        atomic_store_explicit(&function->has_values, true, memory_order_relaxed);
}

/* If its entry was dropped, the innermost call may be an earlier one. */
void open_values_set_arguments(struct track *track, const struct value_layout *layout,
                               struct fxt_bytes payload)
{
    const size_t depth = track_depth(track);

    if (!may_have(track, depth, layout) || track->top->calls_before != track->calls ||
        given_at(track, depth))
        return;
    struct open_call *call = call_at(track, depth);
    store_arguments(call, layout, payload);
    give(call, track->top);
}

void open_values_repeat_arguments(struct track *track, size_t depth,
                                  const struct value_layout *layout, struct fxt_bytes payload)
{
    if (!may_have(track, depth, layout))
        return;
    struct open_call *call = given_at(track, depth);

    if (call) {
        call->is_forgotten &= call->argument_bytes != payload.size ||
                              memcmp(call->bytes, payload.data, payload.size) != 0;
    } else if (track->frames[depth].calls_before == track->calls) {
        store_arguments(call = call_at(track, depth), layout, payload);
        give(call, &track->frames[depth]);
    }
}

void open_values_set_early_arguments(struct track *track, const struct value_layout *layout,
                                     struct fxt_bytes payload)
{
    store_arguments(call_at(track, 0), layout, payload);
    track->has_early_arguments = true;
}

void open_values_take_early_arguments(struct track *track)
{
    const size_t depth = track_depth(track);

    track->has_early_arguments = false;
    if (!may_have(track, depth, state_of(track)->by_depth[0].layout))
        return;
    struct open_call *call = call_at(track, depth), *early = call_at(track, 0);
    const struct open_call unused = *call;
    *call = *early;
    *early = unused;
    give(call, track->top);
}

void open_values_set_result(struct track *track, const struct value_layout *layout,
                            struct fxt_bytes payload)
{
    struct open_call *call = given_at(track, track_depth(track));

    if (!call || call->layout != layout)
        return;
    memcpy(call->bytes + call->argument_bytes, payload.data, payload.size);
    call->result_bytes = (uint16_t)payload.size;
}

struct call_values *open_values_copy(struct track *track, const struct call *call,
                                     bool *is_complete)
{
    const struct open_call *open = &state_of(track)->by_depth[call->depth];

    *is_complete = open->result_bytes > 0 || open->layout->max_result_bytes == 0 ||
                   call->flags & CALL_UNFINISHED;
    struct call_values *values =
        g_malloc(sizeof *values + open->argument_bytes +
                 (*is_complete ? open->result_bytes : open->layout->max_result_bytes));
    *values = (struct call_values){
        1, open->argument_bytes, open->result_bytes, open->layout, track->tid, *call};
    memcpy(values->bytes, open->bytes, (size_t)open->argument_bytes + open->result_bytes);
    return values;
}

void open_values_await_result(struct track *track, struct call_values *values, bool is_on_timeline)
{
    struct open_values *open = state_of(track);

    open->ended = values;
    open->calls_at_end = track->calls;
    open->ended_is_on_timeline = is_on_timeline;
}

void open_values_set_late_result(struct track *track, const struct value_layout *layout,
                                 struct fxt_bytes payload)
{
    const struct open_values *open = state_of(track);
    struct call_values *values = open ? open->ended : NULL;

    if (!values || values->layout != layout || open->calls_at_end != track->calls ||
        values->call.depth != track_depth(track) + 1)
        return;
    memcpy(values->bytes + values->argument_bytes, payload.data, payload.size);
    values->result_bytes = (uint16_t)payload.size;
}

struct call_values *open_values_stop_waiting(const struct track *track, bool *is_on_timeline)
{
    struct open_values *open = state_of(track);

    *is_on_timeline = open && open->ended_is_on_timeline;
    return open ? g_steal_pointer(&open->ended) : NULL;
}

void open_values_forget(struct track *track)
{
    track->has_early_arguments = false;
    for (size_t depth = 0; state_of(track) && depth < state_of(track)->count; depth++)
        state_of(track)->by_depth[depth].is_forgotten = true;
}
