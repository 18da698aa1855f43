/* Pairs one thread's entries and exits into complete events. */
#ifndef FORMATS_IMPORT_SLICE_STACK_H
#define FORMATS_IMPORT_SLICE_STACK_H

#include "formats/events/function_table.h"
#include "fxt/write/writer.h"

/* Deeper slices are written as begin and end events, so that a recording that has entries but no
 * exits does not fill the memory. */
enum { SLICE_STACK_MAX_DEPTH = 1 << 16 };

/* A key that matches the innermost call or slice, whatever key that was started with. */
enum { SLICE_INNERMOST = 0 };

struct slice_stack {
    struct fxt_writer *writer;
    struct fxt_thread thread;
    GArray *frames;
    uint64_t too_deep;
};

void slice_stack_init(struct slice_stack *stack, struct fxt_writer *writer,
                      struct fxt_thread thread);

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

/* Adds arguments to the innermost call. */
void slice_stack_annotate(struct slice_stack *stack, const struct fxt_argument *arguments,
                          unsigned count);

#endif
