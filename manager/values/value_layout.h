/* Where a function's values lie in the payloads that its stubs capture, and the steps that put them
 * there. A layout never changes, and lives as long as the session. */
#ifndef MANAGER_VALUES_VALUE_LAYOUT_H
#define MANAGER_VALUES_VALUE_LAYOUT_H

#include <stdatomic.h>

#include "planner/input/wanted_capture.h"
#include "symbolizer/values/signature.h"

/* A number, a string, or an array of characters. */
struct value_field {
    char *before; /* the text between it and the field before, such as ", y=" */
    const struct value_type *type;
    uint16_t offset;
    uint8_t first_bit, bits;
    uint16_t string; /* the offset of its struct captured_string, if it has one */
};

enum { MAX_VALUE_READS = MAX_VALUE_PIECES + 1 };

struct captured_value {
    char *name;
    GArray *fields; /* of struct value_field; NULL if the value is unknown */
    char *after;    /* the text after the last field; it is empty unless the value is a struct */
    /* The offsets of the bytes that say whether it was passed and could be read. */
    uint16_t reads[MAX_VALUE_READS];
    unsigned read_count;
};

struct value_layout {
    const char *function; /* the name, which the symbolizer has interned */
    struct wanted_capture capture;
    uint16_t max_result_bytes;
    GArray *parameters;           /* of struct captured_value */
    struct captured_value result; /* its name is NULL for void */
};

enum { MAX_LAYOUTS = 1 << CAPTURE_LAYOUT_BITS, BLOCK_LAYOUTS = 1 << 10 };

/* The layouts of a session. Only the main thread may add one, and any thread may find one. */
struct value_layouts {
    _Atomic uint32_t count;
    struct value_layout **blocks[MAX_LAYOUTS / BLOCK_LAYOUTS];
};

struct value_layouts *value_layouts_new(void);
void value_layouts_free(struct value_layouts *layouts);

/* Returns NULL if there are too many. */
const struct value_layout *value_layouts_add(struct value_layouts *layouts, const char *function,
                                             const struct signature *signature);

/* Returns NULL if there is none of that number. */
static inline const struct value_layout *value_layouts_find(const struct value_layouts *layouts,
                                                            uint64_t number)
{
    /* Pairs with the release in value_layouts_add. */
    return number < atomic_load_explicit(&layouts->count, memory_order_acquire)
               ? layouts->blocks[number / BLOCK_LAYOUTS][number % BLOCK_LAYOUTS]
               : NULL;
}

#endif
