/* Pairs one thread's entries and exits into complete events.
 *
 * At equal times Perfetto follows the order of the file, both to nest slices and to tie a flow
 * event to one. So what starts with an open slice is written after it. A flow event, and all that
 * starts after it at the same time, goes to a queue, which restores the order between threads. */
#ifndef FORMATS_IMPORT_SLICE_STACK_H
#define FORMATS_IMPORT_SLICE_STACK_H

#include "formats/events/flat_event.h"
#include "formats/events/function_table.h"
#include "formats/util/record_queue.h"
#include "fxt/write/writer.h"

/* Deeper slices are written as begin and end events, so that a recording that has entries but no
 * exits does not fill the memory. */
enum { SLICE_STACK_MAX_DEPTH = 1 << 16 };

/* A key that matches the innermost call or slice, whatever key that was started with. */
enum { SLICE_INNERMOST = 0 };

struct slice_frame {
    uint64_t start, end, key;
    uint64_t after_children;               /* just after the start of its last child, or 0 */
    uint64_t rank;                         /* in the queue, or 0 if it does not go there */
    const struct named_function *function; /* NULL unless it is a call */
    struct fxt_record *record;             /* NULL for a call with no argument but its source */
    GSList *held; /* the records that wait for this slice to be written, the last first */
};

struct slice_stack {
    struct fxt_writer *writer;
    struct record_queue *queue;
    struct fxt_thread thread;
    GArray *frames;
    uint64_t too_deep;
    /* The slice that ended last is kept back, since a flow event may need it to have an end event.
     */
    struct slice_frame ended;
    bool has_ended;
    guint ended_depth;
    uint64_t flow_time, last_rank; /* of the latest flow event, and of what was queued last */
};

/* The caller drains `queue` into `writer`, once all stacks are finished. */
void slice_stack_init(struct slice_stack *stack, struct fxt_writer *writer,
                      struct record_queue *queue, struct fxt_thread thread);

/* Writes the slices that are still open as begin events, and frees the stack's memory. */
void slice_stack_finish(struct slice_stack *stack);

/* Starts a call. Its exit is matched to it by `key`. */
void slice_stack_enter(struct slice_stack *stack, uint64_t time, uint64_t key,
                       const struct named_function *function);

/* Ends the innermost call that has `key`, and any calls inside it, whose exits a jump has skipped.
 * Returns false if no call has the key. */
bool slice_stack_exit(struct slice_stack *stack, uint64_t time, uint64_t key);

/* Start and end a slice that is not a call. An end adds its arguments to the slice, and leaves the
 * slices inside it open. */
void slice_stack_begin(struct slice_stack *stack, uint64_t key, const struct fxt_record *begin);
bool slice_stack_end(struct slice_stack *stack, uint64_t key, const struct fxt_record *end);

/* These write an instant and a flow event, each in its place among the slices. */
void slice_stack_instant(struct slice_stack *stack, const struct fxt_record *instant);
void slice_stack_flow(struct slice_stack *stack, const struct fxt_record *flow,
                      struct flow_place place);

/* Adds arguments to the innermost call. */
void slice_stack_annotate(struct slice_stack *stack, const struct fxt_argument *arguments,
                          unsigned count);

#endif
