/* The arguments of a thread's open calls, for those functions whose values are recorded. A ring may
 * overwrite the start of a long call, so they are written again after each context.
 *
 * Only a hook that holds the first block of scratch.h changes the list. A signal handler may read
 * it at any moment. */
#ifndef LIBPROFILE_BUFFER_OPEN_ARGUMENTS_H
#define LIBPROFILE_BUFFER_OPEN_ARGUMENTS_H

#include <stdbool.h>
#include <stdint.h>

/* The outermost calls are listed. All of them fit the smallest sub-buffer, with room to spare. */
enum { MAX_OPEN_ARGUMENTS = 32, OPEN_ARGUMENT_BYTES = 4096 };

struct call_arguments {
    uint64_t stack_pointer; /* as a stub gives it */
    uint64_t kept_register; /* see struct plan_capture */
    uint32_t frame;         /* on the shadow stack */
    uint32_t layout;
    uint16_t start, end; /* of the payload, in `bytes` */
    bool is_repeated;
};

struct open_arguments {
    uint32_t count;
    struct call_arguments calls[MAX_OPEN_ARGUMENTS];
    char bytes[OPEN_ARGUMENT_BYTES];
};

struct buffer_writer;

/* Adds the innermost call, in place of any that it shows to be over. The payload is copied only if
 * the thread's events may get lost. */
void open_arguments_add(struct buffer_writer *writer, struct call_arguments call,
                        const void *payload, uint16_t size);

/* Removes the call that has this stack pointer, and returns its kept register. Returns 0 if it is
 * not listed. */
uint64_t open_arguments_remove(struct buffer_writer *writer, uint64_t stack_pointer);

/* Writes an event for each call that is still open. Returns false if the sub-buffer is full. */
bool open_arguments_try_write(struct buffer_writer *writer);

#endif
