/* A growing piece of a plan, with its relocations. Their offsets count from the piece's start. */
#ifndef PLANNER_OUTPUT_PLAN_BUFFER_H
#define PLANNER_OUTPUT_PLAN_BUFFER_H

#include <glib.h>
#include <string.h>

#include "protocol/patch_plan.h"

struct plan_buffer {
    GString *bytes;
    GArray *relocations; /* of uint32_t */
};

/* Appends the bytes that are listed. */
#define PUT_BYTES(buffer, ...)                                                                     \
    buffer_put(buffer, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline struct plan_buffer buffer_new(void)
{
    return (struct plan_buffer){g_string_new(NULL), g_array_new(false, false, sizeof(uint32_t))};
}

static inline void buffer_free(struct plan_buffer *buffer)
{
    g_string_free(buffer->bytes, true);
    g_array_unref(buffer->relocations);
}

static inline uint32_t buffer_size(const struct plan_buffer *buffer)
{
    return (uint32_t)buffer->bytes->len;
}

/* The result is valid until the buffer grows. */
static inline uint8_t *buffer_at(const struct plan_buffer *buffer, uint32_t offset)
{
    return (uint8_t *)buffer->bytes->str + offset;
}

static inline void buffer_put(struct plan_buffer *buffer, const void *bytes, size_t size)
{
    g_string_append_len(buffer->bytes, bytes, (gssize)size);
}

static inline void buffer_put_32(struct plan_buffer *buffer, uint32_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

static inline void buffer_set_32(struct plan_buffer *buffer, uint32_t offset, uint32_t value)
{
    memcpy(buffer_at(buffer, offset), &value, sizeof value);
}

/* Pads it with zeros. */
static inline void buffer_align(struct plan_buffer *buffer, uint32_t alignment)
{
    while (buffer_size(buffer) % alignment != 0)
        g_string_append_c(buffer->bytes, 0);
}

static inline void buffer_relocate(struct plan_buffer *buffer, uint32_t offset,
                                   enum plan_relocation_kind kind)
{
    g_array_append_vals(buffer->relocations, &(uint32_t){offset << PLAN_KIND_BITS | kind}, 1);
}

/* Appends 64 bits that will hold where the module's `address` is loaded. */
static inline void buffer_put_address(struct plan_buffer *buffer, uint64_t address)
{
    buffer_relocate(buffer, buffer_size(buffer), PLAN_MODULE_ADDRESS);
    buffer_put(buffer, &address, sizeof address);
}

#endif
