#include "fxt/slice_run.h"

enum { BARE_WORDS = 3, WORDS_WITH_ARGUMENT = 4 };

static uint64_t without(uint64_t word, enum fxt_field field)
{
    return word & ~fxt_put(field, UINT64_MAX);
}

static bool is_defined(const struct fxt_provider_tables *tables, unsigned reference)
{
    return reference <= tables->unbroken_strings;
}

/* Checks in full what the other events of a run need only share with the first. */
static bool can_lead(const uint64_t *words, size_t count, const struct fxt_provider_tables *tables)
{
    uint64_t header = words[0];
    unsigned thread = fxt_get(header, FXT_EVENT_THREAD);
    size_t size = fxt_get(header, FXT_RECORD_WORDS);
    if (fxt_get(header, FXT_RECORD_TYPE) != FXT_TYPE_EVENT ||
        fxt_get(header, FXT_EVENT_TYPE) != FXT_EVENT_COMPLETE ||
        size != BARE_WORDS + fxt_get(header, FXT_EVENT_ARGUMENTS) || size > count ||
        tables->ticks_per_second != FXT_NANOSECONDS_PER_SECOND || thread == FXT_INLINE_THREAD ||
        thread >= tables->thread_count || !tables->threads[thread].defined ||
        !is_defined(tables, fxt_get(header, FXT_EVENT_CATEGORY)))
        return false;
    return size == BARE_WORDS ||
           (size == WORDS_WITH_ARGUMENT &&
            without(without(words[2], FXT_ARGUMENT_NAME), FXT_ARGUMENT_TEXT) ==
                (FXT_ARGUMENT_STRING | fxt_put(FXT_ARGUMENT_WORDS, 1)) &&
            is_defined(tables, fxt_get(words[2], FXT_ARGUMENT_NAME)));
}

/* Inlined for each stride. Only the name and the argument's text may differ from the first's. */
static inline void measure(struct fxt_slice_run *run, size_t words, size_t stride)
{
    const uint64_t *event = run->words, *last = event + words - stride;
    uint64_t header = without(event[0], FXT_EVENT_NAME);
    uint64_t argument = without(event[2], FXT_ARGUMENT_TEXT);
    uint64_t earliest = UINT64_MAX, latest = 0;
    const struct fxt_provider_tables *tables = run->tables;
    for (; event <= last; event += stride) {
        uint64_t start = event[1], end = event[stride - 1];
        if (without(event[0], FXT_EVENT_NAME) != header || end < start ||
            !is_defined(tables, fxt_get(event[0], FXT_EVENT_NAME)))
            break;
        /* A template has no way to hold an argument whose text is empty. */
        if (stride == WORDS_WITH_ARGUMENT &&
            (without(event[2], FXT_ARGUMENT_TEXT) != argument ||
             !is_defined(tables, fxt_get(event[2], FXT_ARGUMENT_TEXT) - 1) ||
             !is_defined(tables, fxt_get(event[2], FXT_ARGUMENT_TEXT))))
            break;
        if (end > INT64_MAX)
            break;
        earliest = MIN(earliest, start);
        latest = MAX(latest, end);
    }
    run->stride = stride;
    run->count = (size_t)(event - run->words) / stride;
    run->earliest = earliest;
    run->latest = latest;
}

bool fxt_find_slice_run(const uint64_t *words, size_t count,
                        const struct fxt_provider_tables *tables, struct fxt_slice_run *run)
{
    if (count < BARE_WORDS || !can_lead(words, count, tables))
        return false;
    run->words = words;
    run->tables = tables;
    run->thread = tables->threads[fxt_get(words[0], FXT_EVENT_THREAD)].thread;
    if (fxt_record_words(words[0]) == BARE_WORDS)
        measure(run, count, BARE_WORDS);
    else
        measure(run, count, WORDS_WITH_ARGUMENT);
    return run->count > 0;
}

static struct fxt_string look_up(const struct fxt_slice_run *run, uint64_t word,
                                 enum fxt_field field)
{
    unsigned index = fxt_get(word, field);
    return index ? run->tables->strings[index] : fxt_string(NULL);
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
