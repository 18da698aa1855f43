#include "fxt/read/slice_run.h"

enum { BARE_WORDS = 3, WORDS_WITH_ARGUMENT = 4 };

static uint64_t without(uint64_t word, enum fxt_field field)
{
    return word & ~fxt_put(field, UINT64_MAX);
}

static bool is_defined(const struct fxt_provider_tables *tables, unsigned reference)
{
    return reference <= tables->contiguous_strings;
}

/* Checks the first event of a run in full. The others need only be compared with it. */
static bool can_start_run(const uint64_t *words, size_t count,
                          const struct fxt_provider_tables *tables)
{
    uint64_t header = words[0];
    unsigned thread = fxt_get(header, FXT_EVENT_THREAD);
    size_t size = fxt_get(header, FXT_RECORD_WORDS);
    if (fxt_get(header, FXT_RECORD_TYPE) != FXT_TYPE_EVENT ||
        fxt_get(header, FXT_EVENT_TYPE) != FXT_EVENT_COMPLETE ||
        size != BARE_WORDS + fxt_get(header, FXT_EVENT_ARGUMENTS) || size > count ||
        tables->ticks_per_second != NS_PER_SECOND || thread == FXT_INLINE_THREAD ||
        thread >= tables->thread_count || !tables->threads[thread].defined ||
        !is_defined(tables, fxt_get(header, FXT_EVENT_CATEGORY)))
        return false;
    return size == BARE_WORDS ||
           (size == WORDS_WITH_ARGUMENT &&
            without(without(words[2], FXT_ARGUMENT_NAME), FXT_ARGUMENT_TEXT) ==
                (FXT_ARGUMENT_STRING | fxt_put(FXT_ARGUMENT_WORDS, 1)) &&
            is_defined(tables, fxt_get(words[2], FXT_ARGUMENT_NAME)));
}

/* Brings a field to the bottom of its word. One subtraction and one comparison then show both that
 * the field is in range and that all other bits are as expected. */
static inline uint64_t rotate_down(uint64_t word, enum fxt_field field)
{
    unsigned low = fxt_field_low(field);
    return word >> low | word << (64 - low);
}

/* Counts the events that belong to the run. It is inlined for each stride. Only the name and the
 * argument's text may differ from the first event's. That text may not be empty, since to a
 * template that means no argument. */
static inline void extend_run(struct fxt_slice_run *run, size_t words, size_t stride)
{
    const uint64_t *event = run->words, *last = event + words - stride;
    uint64_t header = rotate_down(without(event[0], FXT_EVENT_NAME), FXT_EVENT_NAME);
    uint64_t argument = rotate_down(without(event[2], FXT_ARGUMENT_TEXT), FXT_ARGUMENT_TEXT) + 1;
    uint64_t strings = run->tables->contiguous_strings;
    int64_t earliest = INT64_MAX, latest = 0;
#pragma GCC unroll 4
    for (; event <= last; event += stride) {
        int64_t start = (int64_t)event[1], end = (int64_t)event[stride - 1];
        if (rotate_down(event[0], FXT_EVENT_NAME) - header > strings || start < 0 || end < start ||
            (stride == WORDS_WITH_ARGUMENT &&
             rotate_down(event[2], FXT_ARGUMENT_TEXT) - argument >= strings))
            break;
        earliest = MIN(earliest, start);
        latest = MAX(latest, end);
    }
    run->count = (size_t)(event - run->words) / stride;
    run->earliest = (uint64_t)earliest;
    run->latest = (uint64_t)latest;
}

bool fxt_find_slice_run(const uint64_t *words, size_t count,
                        const struct fxt_provider_tables *tables, const struct fxt_known_run *known,
                        struct fxt_slice_run *run)
{
    if (count < BARE_WORDS || !can_start_run(words, count, tables))
        return false;
    run->words = words;
    run->tables = tables;
    run->thread = tables->threads[fxt_get(words[0], FXT_EVENT_THREAD)].thread;
    run->stride = fxt_record_words(words[0]);
    if (known) {
        run->count = MIN(count, (known->end_offset - run->offset) / FXT_WORD) / run->stride;
        run->earliest = known->earliest;
        run->latest = known->latest;
    } else if (run->stride == BARE_WORDS) {
        extend_run(run, count, BARE_WORDS);
    } else {
        extend_run(run, count, WORDS_WITH_ARGUMENT);
    }
    return run->count > 0;
}

static struct fxt_string look_up(const struct fxt_slice_run *run, uint64_t word,
                                 enum fxt_field field)
{
    unsigned index = fxt_get(word, field);
    /* A known run is not checked again, and the file may have changed since, so check the index. */
    return index && is_defined(run->tables, index) ? run->tables->strings[index] : fxt_string(NULL);
}

struct fxt_slice_template fxt_run_template(const struct fxt_slice_run *run, size_t i)
{
    const uint64_t *event = run->words + i * run->stride;
    uint64_t argument = run->stride == WORDS_WITH_ARGUMENT ? event[2] : 0;
    return (struct fxt_slice_template){
        .category = look_up(run, event[0], FXT_EVENT_CATEGORY),
        .name = look_up(run, event[0], FXT_EVENT_NAME),
        .argument_name = look_up(run, argument, FXT_ARGUMENT_NAME),
        .argument_value = look_up(run, argument, FXT_ARGUMENT_TEXT),
    };
}

struct fxt_record fxt_run_record(const struct fxt_slice_run *run, size_t i,
                                 struct fxt_argument *argument)
{
    struct fxt_slice_template slice = fxt_run_template(run, i);
    *argument = (struct fxt_argument){FXT_ARGUMENT_STRING, slice.argument_name,
                                      .string = slice.argument_value};
    return (struct fxt_record){
        .kind = FXT_EVENT,
        .time = fxt_run_start(run, i),
        .thread = run->thread,
        .category = slice.category,
        .name = slice.name,
        .arguments = argument,
        .argument_count = run->stride == WORDS_WITH_ARGUMENT,
        .event = {.type = FXT_EVENT_COMPLETE, .end_time = fxt_run_end(run, i)},
    };
}
