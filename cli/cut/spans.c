#include "cli/cut/spans.h"

#include "analysis/slices/event_stub.h"

static const struct span NOTHING = {.start = 1, .end = 0};

struct spans spans_new(unsigned item_size)
{
    return (struct spans){g_array_new(FALSE, FALSE, item_size), NOTHING, NULL};
}

void spans_clear(struct spans *spans)
{
    g_clear_pointer(&spans->items, g_array_unref);
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    int order = compare_threads(a->thread, b->thread);
    if (order == 0)
        order = COMPARE(a->start, b->start);
    return order ? order : COMPARE(b->end, a->end);
}

void spans_sort(struct spans *spans)
{
    g_array_sort(spans->items, compare_spans);
    spans->asked = NOTHING;
}

static struct span *if_on_thread(const struct spans *spans, unsigned index,
                                 struct fxt_thread thread)
{
    struct span *span = index < spans->items->len ? spans_at(spans, index) : NULL;
    return span && fxt_same_thread(span->thread, thread) ? span : NULL;
}

struct span *spans_search(struct spans *spans, struct fxt_thread thread, uint64_t time)
{
    unsigned low = 0, high = spans->items->len;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        const struct span *span = spans_at(spans, middle);
        int order = compare_threads(span->thread, thread);
        if (order < 0 || (order == 0 && span->end < time))
            low = middle + 1;
        else
            high = middle;
    }
    const struct span *before = low > 0 ? if_on_thread(spans, low - 1, thread) : NULL;
    spans->answer = if_on_thread(spans, low, thread);
    spans->asked = (struct span){thread, before ? before->end + 1 : 0,
                                 spans->answer ? spans->answer->end : UINT64_MAX};
    return spans->answer;
}
