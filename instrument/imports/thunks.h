/* A thunk is an address that stands for one function of one library, and leads to a handler of
 * ours. So one handler can serve several libraries that define the same name. Any thread may call
 * these functions. */
#ifndef INSTRUMENT_IMPORTS_THUNKS_H
#define INSTRUMENT_IMPORTS_THUNKS_H

#include <stdint.h>

struct thunk;

/* The function may take up to five integers or pointers, and return one. */
typedef uintptr_t thunk_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* The thunk jumps here, so THIS_CALLER is the function's caller. */
typedef uintptr_t thunk_handler(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                const struct thunk *thunk);

struct thunk {
    thunk_handler *handler;
    thunk_function *real;
    const void *details[2]; /* for the handler */
};

/* Returns the address to call in place of the real function: the same each time, or NULL if there
 * are too many. */
void *thunk_for(const struct thunk *wanted);

/* Frees the thunks of the functions that have been unloaded. */
void thunks_forget_unloaded(void);

#endif
