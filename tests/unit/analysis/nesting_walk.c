/* The nesting walk, against a transcript of what its visitor is told. */
#include <criterion/criterion.h>

#include "analysis/slices/nesting_walk.h"

/* A stub's offset is the letter that names it. The visitor ignores a slice named 'x'. */
#define STUB(kind, tid, name, start, last)                                                         \
    ((struct event_stub){.thread = {1, tid},                                                       \
                         .time = (start),                                                          \
                         .end = (last),                                                            \
                         .offset = (name),                                                         \
                         .type = FXT_EVENT_##kind})
#define COMPLETE(name, start, end) STUB(COMPLETE, 1, name, start, end)
#define BEGIN(name, time) STUB(BEGIN, 1, name, time, 0)
#define END(name, time) STUB(END, 1, name, time, 0)
#define FLOW(name, time) STUB(FLOW_STEP, 1, name, time, 7)

static char name_of(const struct event_stub *stub)
{
    return (char)(stub ? stub->offset : '-');
}

static char name_of_slice(const struct nested_slice *slice)
{
    return name_of(slice ? &slice->stub : NULL);
}

/* Checks what holds for every slice, on entering and on leaving. */
static void check_place(const struct nested_slice *slice, const struct nested_slice *parent)
{
    cr_expect_eq(slice->depth, parent ? parent->depth + 1 : 0);
    if (parent)
        cr_expect_eq(parent->value, parent->stub.offset + 1);
}

/* "a(" enters a. */
static bool enter(void *transcript, struct nested_slice *slice, const struct nested_slice *parent)
{
    check_place(slice, parent);
    cr_expect_eq(slice->value, 0);
    slice->value = slice->stub.offset + 1;
    if (name_of_slice(slice) == 'x')
        return false;
    g_string_append_printf(transcript, "%c( ", name_of_slice(slice));
    return true;
}

/* ")a@b" leaves a at the event b, and ")a@-" leaves it at the end of the thread. */
static void leave(void *transcript, const struct nested_slice *slice,
                  const struct nested_slice *parent, const struct event_stub *cause)
{
    check_place(slice, parent);
    cr_expect_eq(slice->value, slice->stub.offset + 1);
    g_string_append_printf(transcript, ")%c@%c ", name_of_slice(slice), name_of(cause));
}

/* "f:a" is the flow event f in the slice a. */
static void flow(void *transcript, const struct event_stub *event,
                 const struct nested_slice *parent)
{
    g_string_append_printf(transcript, "%c:%c ", name_of(event), name_of_slice(parent));
}

/* "!e" is the stray end event e. */
static void stray_end(void *transcript, const struct event_stub *event)
{
    g_string_append_printf(transcript, "!%c ", name_of(event));
}

static bool walk(const struct event_stub *stubs, size_t count,
                 const struct nesting_visitor *visitor, unsigned max_depth, GError **error)
{
    struct disk_sort *sorter = event_stub_sorter_by_time();
    for (size_t i = 0; i < count; i++)
        disk_sort_add(sorter, &stubs[i]);
    bool walked = nesting_walk(sorter, visitor, max_depth, error);
    disk_sort_free(sorter);
    return walked;
}

/* The transcript of a walk that fails ends in the error's message. */
static void expect_walk(const char *expected, const struct event_stub *stubs, size_t count)
{
    enum { MAX_DEPTH = 3 };
    g_autoptr(GString) transcript = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    struct nesting_visitor visitor = {enter, leave, flow, stray_end, NULL, transcript};
    bool walked = walk(stubs, count, &visitor, MAX_DEPTH, &error);
    cr_expect_eq(walked, error == NULL);
    if (error)
        g_string_append(transcript, error->message);
    cr_expect_str_eq(g_strchomp(transcript->str), expected);

    cr_expect_eq(walk(stubs, count, &(struct nesting_visitor){0}, MAX_DEPTH, NULL), walked);
}

#define EXPECT_WALK(expected, ...)                                                                 \
    do {                                                                                           \
        const struct event_stub stubs[] = {__VA_ARGS__};                                           \
        expect_walk(expected, stubs, G_N_ELEMENTS(stubs));                                         \
    } while (0)

Test(nesting_walk, no_stubs)
{
    expect_walk("", NULL, 0);
}

Test(nesting_walk, complete_events_nest_by_time)
{
    EXPECT_WALK("a( b( )b@c c( )c@d )a@d d( )d@-", COMPLETE('b', 2, 3), COMPLETE('c', 4, 5),
                COMPLETE('a', 1, 9), COMPLETE('d', 10, 11));
}

Test(nesting_walk, a_slice_does_not_hold_one_that_starts_at_its_end)
{
    EXPECT_WALK("a( )a@b b( )b@c c( )c@-", COMPLETE('a', 1, 5), COMPLETE('b', 5, 5), BEGIN('c', 5));
}

Test(nesting_walk, a_slice_holds_a_flow_event_at_its_end)
{
    EXPECT_WALK("e:- a( f:a g:a )a@h h:-", FLOW('e', 0), COMPLETE('a', 1, 5), FLOW('f', 1),
                FLOW('g', 5), FLOW('h', 6));
}

Test(nesting_walk, an_end_event_ends_the_innermost_begun_slice)
{
    EXPECT_WALK("a( b( c( )c@e )b@e )a@f", BEGIN('a', 1), BEGIN('b', 2), COMPLETE('c', 3, 4),
                END('e', 4), END('f', 4));
}

Test(nesting_walk, an_end_event_also_ends_what_outlasts_its_slice)
{
    EXPECT_WALK("a( b( c( )c@e )b@e )a@e f:-", BEGIN('a', 1), COMPLETE('b', 2, 20),
                COMPLETE('c', 3, 10), END('e', 5), FLOW('f', 6));
}

Test(nesting_walk, a_stray_end_event_ends_nothing)
{
    EXPECT_WALK("a( )a@d b( !e f:b )b@-", BEGIN('a', 1), END('d', 2), COMPLETE('b', 3, 9),
                END('e', 4), FLOW('f', 5));
}

Test(nesting_walk, a_slice_that_outlasts_its_parent_keeps_it_open)
{
    EXPECT_WALK("a( b( f:b )b@g )a@g g:-", COMPLETE('a', 1, 5), COMPLETE('b', 2, 8), FLOW('f', 7),
                FLOW('g', 9));
    EXPECT_WALK("a( b( )b@e )a@f f:-", COMPLETE('a', 1, 5), BEGIN('b', 2), END('e', 8),
                FLOW('f', 9));
}

Test(nesting_walk, an_ignored_slice_holds_nothing)
{
    EXPECT_WALK("a( f:a !e )a@-", COMPLETE('a', 1, 9), COMPLETE('x', 2, 8), BEGIN('x', 3),
                STUB(ASYNC_BEGIN, 1, 'x', 4, 8), FLOW('f', 5), END('e', 6));
}

Test(nesting_walk, asynchronous_spans_do_not_nest)
{
    EXPECT_WALK("a( )a@a b( )b@b", STUB(ASYNC_BEGIN, 0, 'a', 1, 9),
                STUB(ASYNC_BEGIN, 0, 'b', 2, 3));
}

Test(nesting_walk, threads_are_apart)
{
    EXPECT_WALK("a( b( )b@- )a@- !e", BEGIN('a', 1), STUB(END, 2, 'e', 3, 0), COMPLETE('b', 2, 9));

    struct event_stub in_another_process = END('e', 3);
    in_another_process.thread.pid = 2;
    EXPECT_WALK("a( )a@- !e", BEGIN('a', 1), in_another_process);
}

Test(nesting_walk, stops_past_the_limit)
{
    EXPECT_WALK("a( b( c( )c@- )b@- )a@-", BEGIN('a', 1), BEGIN('b', 2), BEGIN('c', 3));
    EXPECT_WALK("a( b( c( d( slices nest deeper than the limit of 3: are their end events missing?",
                BEGIN('a', 1), BEGIN('b', 2), BEGIN('c', 3), BEGIN('d', 4), END('e', 5));
}

static double last_share;

static void see_progress(double share)
{
    cr_expect(share > last_share && share <= 1);
    last_share = share;
}

Test(nesting_walk, a_deep_stack_keeps_its_slices_and_reports_progress)
{
    enum { DEPTH = 20000 };
    g_autofree struct event_stub *stubs = g_new(struct event_stub, DEPTH);
    for (unsigned i = 0; i < DEPTH; i++)
        stubs[i] = BEGIN('a' + i % 20, i);
    g_autoptr(GString) transcript = g_string_new(NULL);
    struct nesting_visitor visitor = {enter, leave, NULL, NULL, see_progress, transcript};
    cr_expect(walk(stubs, DEPTH, &visitor, DEPTH, NULL));
    cr_expect_eq(transcript->len, DEPTH * strlen("a( )a@- "));
    cr_expect_gt(last_share, 0.5);
}
