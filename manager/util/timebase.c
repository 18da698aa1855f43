#include "manager/util/timebase.h"

#include "manager/util/locked.h"

enum {
    SAMPLE_TRIES = 5,
    MAX_PIECES = 4096,
    SHORTEST_BASELINE_NS = 100000,
    LONGEST_PIECE_NS = 1000000000,
};

struct sample {
    uint64_t ticks, ns;
};

struct timebase {
    enum tick_source source;
    GMutex lock;
    struct sample origin;
    struct sample baseline, next_baseline; /* the rate is measured from the first to the present */
    GArray *pieces;
};

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return timespec_ns(now);
}

/* True also if the kernel does not say. */
static bool kernel_offers_clocksource(const char *name)
{
    g_autofree char *sources = NULL;

    if (!g_file_get_contents("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                             &sources, NULL, NULL))
        return true;
    g_auto(GStrv) names = g_strsplit_set(sources, " \n", -1);
    return g_strv_contains((const char *const *)names, name);
}

/* The kernel stops offering the counter once it has seen it drift between cores. */
static bool cycles_are_trusted(void)
{
    const char *clocksource = cycles_clocksource();

    return cycles_are_steady() && (!clocksource || kernel_offers_clocksource(clocksource));
}

uint64_t timebase_ticks_now(const struct timebase *timebase)
{
    ticks_fence();
    uint64_t ticks = timebase->source == TICKS_CYCLES ? cycles_now() : clock_ns(CLOCK_MONOTONIC);
    ticks_fence();
    return ticks;
}

/* Reads both clocks a few times and keeps the quickest reading, which no preemption has skewed. */
static struct sample take_sample(const struct timebase *timebase)
{
    struct sample best = {0};
    uint64_t narrowest = UINT64_MAX;

    for (int i = 0; i < SAMPLE_TRIES; i++) {
        uint64_t before = timebase_ticks_now(timebase);
        uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t width = timebase_ticks_now(timebase) - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct sample){before + width / 2, ns};
        }
    }
    return best;
}

struct timebase *timebase_new(enum clock_choice choice)
{
    struct timebase *timebase = g_new0(struct timebase, 1);
    bool cycles =
        choice == CLOCK_CHOICE_AUTO ? cycles_are_trusted() : choice == CLOCK_CHOICE_CYCLES;

    timebase->source = cycles ? TICKS_CYCLES : TICKS_MONOTONIC;
    timebase->origin = timebase->baseline = timebase->next_baseline = take_sample(timebase);
    timebase->pieces = g_array_new(false, false, sizeof(struct time_piece));
    if (!cycles) {
        struct time_piece same = {timebase->origin.ns, INT64_MAX, timebase->origin.ns,
                                  UINT64_C(1) << TIME_SLOPE_BITS};
        g_array_append_val(timebase->pieces, same);
    }
    return timebase;
}

void timebase_free(struct timebase *timebase)
{
    g_array_unref(timebase->pieces);
    g_free(timebase);
}

enum tick_source timebase_source(const struct timebase *timebase)
{
    return timebase->source;
}

static struct time_piece *piece_at(const struct timebase *timebase, guint index)
{
    return &g_array_index(timebase->pieces, struct time_piece, index);
}

static struct sample end_of(const struct time_piece *piece)
{
    return (struct sample){piece->first + piece->span,
                           piece->first_ns + time_piece_scale(piece, piece->span)};
}

static struct time_piece piece_between(struct sample from, struct sample to)
{
    uint64_t span = to.ticks > from.ticks ? to.ticks - from.ticks : 1;
    unsigned __int128 ns = to.ns > from.ns ? to.ns - from.ns : 0;

    return (struct time_piece){from.ticks, span, from.ns,
                               (uint64_t)((ns << TIME_SLOPE_BITS) / span)};
}

/* Joins the older pieces in pairs, so that a run of any length needs no more memory. */
static void thin_out(struct timebase *timebase)
{
    const guint pairs = MAX_PIECES / 4;

    for (guint i = 0; i < pairs; i++) {
        const struct time_piece *older = piece_at(timebase, 2 * i);
        *piece_at(timebase, i) =
            piece_between((struct sample){older->first, older->first_ns}, end_of(older + 1));
    }
    g_array_remove_range(timebase->pieces, pairs, pairs);
}

/* Adds a piece from the end of the last one to a point ahead of the present. It reaches a quarter
 * as far ahead as the rate has been measured for, so that its error stays below that of a
 * sample. */
static void extend(struct timebase *timebase)
{
    const guint count = timebase->pieces->len;
    struct sample now;

    do
        now = take_sample(timebase);
    while (now.ns - timebase->baseline.ns < SHORTEST_BASELINE_NS);
    struct sample ahead = {now.ticks + (now.ticks - timebase->baseline.ticks) / 4,
                           now.ns + (now.ns - timebase->baseline.ns) / 4};
    if (now.ns - timebase->next_baseline.ns > 2 * (uint64_t)LONGEST_PIECE_NS) {
        timebase->baseline = timebase->next_baseline;
        timebase->next_baseline = now;
    }
    struct time_piece piece =
        piece_between(count ? end_of(piece_at(timebase, count - 1)) : timebase->origin, ahead);
    g_array_append_val(timebase->pieces, piece);
    if (timebase->pieces->len == MAX_PIECES)
        thin_out(timebase);
}

static bool reaches(const struct timebase *timebase, uint64_t ticks)
{
    guint count = timebase->pieces->len;

    return count > 0 && ticks < end_of(piece_at(timebase, count - 1)).ticks;
}

bool timebase_find(struct timebase *timebase, uint64_t ticks, struct time_piece *piece)
{
    LOCKED(&timebase->lock);

    if (ticks < timebase->origin.ticks || ticks > timebase_ticks_now(timebase))
        return false;
    if (!reaches(timebase, ticks))
        extend(timebase);
    guint index = timebase->pieces->len - 1;
    while (index > 0 && piece_at(timebase, index)->first > ticks)
        index--;
    *piece = *piece_at(timebase, index);
    return ticks - piece->first < piece->span;
}

uint64_t timebase_now(struct timebase *timebase)
{
    uint64_t ticks = timebase_ticks_now(timebase);
    struct time_piece piece;

    if (!timebase_find(timebase, ticks, &piece))
        return clock_ns(CLOCK_MONOTONIC);
    return piece.first_ns + time_piece_scale(&piece, ticks - piece.first);
}

uint64_t timebase_scale(struct timebase *timebase, uint64_t ticks)
{
    struct time_piece piece;

    if (!timebase_find(timebase, timebase_ticks_now(timebase), &piece))
        return 0;
    return time_piece_scale(&piece, ticks);
}
