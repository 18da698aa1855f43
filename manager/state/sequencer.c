#include "manager/state/sequencer.h"

void sequencer_init(struct sequencer *sequencer)
{
    sequencer->pending = g_array_new(false, false, sizeof(struct ordered_event));
}

void sequencer_clear(struct sequencer *sequencer)
{
    g_array_unref(sequencer->pending);
}

static struct ordered_event *events_of(const GArray *array)
{
    return (struct ordered_event *)(void *)array->data;
}

/* Merges from the back, so that pending events older than all the new ones are not touched. */
void sequencer_add(struct sequencer *sequencer, const GArray *ordered_events)
{
    guint old = sequencer->pending->len, added = ordered_events->len;

    g_array_set_size(sequencer->pending, old + added);
    for (struct ordered_event *all = events_of(sequencer->pending); added > 0;) {
        const struct ordered_event *newest = &events_of(ordered_events)[added - 1];
        if (old > 0 && all[old - 1].ticks > newest->ticks) {
            all[old + added - 1] = all[old - 1];
            old--;
        } else {
            all[old + added - 1] = *newest;
            added--;
        }
    }
}

void sequencer_apply_until(struct sequencer *sequencer, struct process_state *process,
                           uint64_t ticks)
{
    guint done = 0;

    for (; done < sequencer->pending->len; done++) {
        const struct ordered_event *ordered = &events_of(sequencer->pending)[done];
        if (ordered->ticks > ticks)
            break;
        ordered->apply(process, ordered);
    }
    if (done > 0)
        g_array_remove_range(sequencer->pending, 0, done);
}
