/* A function whose arguments and result are to be recorded. */
#ifndef PLANNER_INPUT_WANTED_CAPTURE_H
#define PLANNER_INPUT_WANTED_CAPTURE_H

#include <glib.h>
#include <stdbool.h>

#include "protocol/values/capture.h"

struct capture_steps {
    GArray *steps;     /* of struct capture_step */
    GArray *registers; /* of struct value_register: those that the steps read */
    uint16_t fixed_bytes;
};

struct value_register {
    bool is_vector;
    uint8_t number; /* as in struct captured_registers */
};

struct wanted_capture {
    uint32_t layout;
    uint8_t kept_register;
    struct capture_steps arguments, result;
    /* The compiler may have dropped the result. It is then captured only if a caller reads its
     * registers, or only if the function also writes them. */
    bool needs_read, needs_write;
    bool needs_stack_use; /* an argument on the stack is captured only if the code refers to it */
    bool is_part; /* the compiler has split it off a function, so no hook reports its calls */
};

#endif
