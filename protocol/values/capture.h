/* How a stub captures a function's arguments or its result. The manager writes the steps into the
 * plan, the runtime follows them to fill a payload with raw bytes, and the manager makes values of
 * those (manager/values/). So the runtime knows neither types nor calling conventions.
 *
 * A payload has a fixed part, and then the bytes of its strings. */
#ifndef PROTOCOL_CAPTURE_H
#define PROTOCOL_CAPTURE_H

#include <stdint.h>

enum {
    MAX_CAPTURED_STRING = 256,
    MAX_FIXED_CAPTURE = 512,
    MAX_CAPTURE_BYTES = 1072,
    CAPTURED_REGISTER_BYTES = 16,
};

/* What the hook saves. Only the registers that carry arguments and results are filled in. */
struct captured_registers {
    uint64_t integer[10]; /* by their numbers in DWARF */
    uint8_t vector[8][CAPTURED_REGISTER_BYTES];
    uint64_t kept[2]; /* at an exit, the first is `kept_register` as it was at the entry, or 0 */
};

/* Each comment says what is read. It is written at `to` in the payload. */
enum capture_action {
    /* CAPTURED_REGISTER_BYTES at `from` in the registers. The next step may overwrite some. */
    CAPTURE_REGISTER,

    /* These four write one byte more, which is 1 if the value is known. */
    CAPTURE_NOTHING, /* `size` zeros, in place of an argument that may not have been passed */
    CAPTURE_PASSED,  /* nothing; the code reads the `from`th register of the steps */
    CAPTURE_STACK,   /* `size` bytes at `from` in the arguments on the stack */
    CAPTURE_POINTED, /* `size` bytes at the address that the payload has at `from` */

    /* These write a struct captured_string. The payload has the address at `from`. */
    CAPTURE_C_STRING,
    CAPTURE_COUNTED_STRING, /* and the length at `size` */
    CAPTURE_LIBCXX_STRING,  /* except that `from` is the whole object, which may hold the text */
};

struct capture_step {
    uint16_t action, to, from, size;
};

enum string_state { STRING_UNREADABLE, STRING_WHOLE, STRING_CUT };

struct captured_string {
    uint16_t offset, length; /* in the payload */
    uint16_t state;
};

enum { NO_KEPT_REGISTER = 0xff };

/* What STUB_HOOK_ARGUMENTS and STUB_HOOK_RESULT get. */
struct plan_capture {
    uint64_t function; /* relocated */
    uint32_t layout;   /* the manager's number for it, which the events carry */
    uint16_t fixed_bytes;
    uint8_t step_count;
    uint8_t kept_register; /* the result's steps need what it held at the entry */
    /* The compiler's hooks report the call. They run after the entry's stub, and before the
     * exit's. */
    uint64_t has_hooks;
    struct capture_step steps[];
};

/* The value of an event is the layout, and these. */
enum {
    CAPTURE_LAYOUT_BITS = 20,
    CAPTURE_OUTSIDE_CALL = 1 << CAPTURE_LAYOUT_BITS, /* before the entry, or after the exit */
    /* After a context, the arguments of the open calls are repeated, each with its call's depth. */
    CAPTURE_DEPTH_SHIFT = CAPTURE_LAYOUT_BITS + 1,
};

#endif
