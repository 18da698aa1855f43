/* The packets of Fuchsia's trace provider protocol. They travel through shared memory, with a
 * futex for a doorbell, because the program may close any descriptor. */
#ifndef PROTOCOL_FIFO_H
#define PROTOCOL_FIFO_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { FIFO_PROTOCOL_VERSION = 1 };

enum fifo_request {
    FIFO_STARTED = 1,     /* data32: the protocol version */
    FIFO_SAVE_BUFFER = 2, /* data32: the wrap count; the sub-buffer to save is data32 & 1 */
    FIFO_STOPPED = 3,
    FIFO_ALERT = 4,            /* the name fills the 14 bytes after `request` */
    FIFO_BUFFER_SAVED = 0x100, /* repeats the data of the request */
};

struct fifo_packet {
    uint16_t request;
    uint16_t reserved;
    uint32_t data32;
    uint64_t data64;
};

enum { FIFO_ALERT_NAME_BYTES = sizeof(struct fifo_packet) - sizeof(uint16_t) };

/* The name is terminated only if it is shorter than FIFO_ALERT_NAME_BYTES. */
static inline const char *fifo_alert_name(const struct fifo_packet *packet)
{
    return (const char *)packet + sizeof packet->request;
}

/* Holds the latest packet of one direction. One is enough: only one save may be outstanding. */
struct fifo_cell {
    _Atomic uint64_t head; /* request, reserved and data32, published together */
    _Atomic uint64_t data64;
};

/* Each store is a release that pairs with the load of the same word in fifo_latest. Both need it,
 * since a status is read from data64 alone. The fence keeps the sender's later stores after the
 * packet, and pairs with the fence in fifo_latest. struct thread_buffer (layout.h) names the sender
 * and the receiver of each cell. */
static inline void fifo_send(struct fifo_cell *cell, struct fifo_packet packet)
{
    atomic_store_explicit(&cell->data64, packet.data64, memory_order_release);
    atomic_store_explicit(&cell->head, packet.request | (uint64_t)packet.data32 << 32,
                          memory_order_release);
    atomic_thread_fence(memory_order_release);
}

/* The loads and the fence pair with those of fifo_send. A reader that has seen anything that the
 * sender wrote after a packet gets that packet, or a later one. So calling this before and after
 * other reads tells whether they are still valid. */
static inline struct fifo_packet fifo_latest(struct fifo_cell *cell)
{
    atomic_thread_fence(memory_order_acquire);
    uint64_t head = atomic_load_explicit(&cell->head, memory_order_acquire);
    return (struct fifo_packet){(uint16_t)head, (uint16_t)(head >> 16), (uint32_t)(head >> 32),
                                atomic_load_explicit(&cell->data64, memory_order_acquire)};
}

/* The futex to wait on for the next packet: data32, on these little-endian machines. */
static inline const void *fifo_doorbell(const struct fifo_cell *cell)
{
    return (const char *)&cell->head + sizeof(uint32_t);
}

#endif
