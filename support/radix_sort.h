/* A stable sort by a 64-bit key. On many elements it is several times as fast as qsort(). The
 * functions are inline so that the compiler knows the size of an element. */
#ifndef SUPPORT_RADIX_SORT_H
#define SUPPORT_RADIX_SORT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

static inline uint64_t radix_key(const char *element)
{
    uint64_t key;

    memcpy(&key, element, sizeof key);
    return key;
}

/* Copies the elements in the order of one digit of their keys' distance from `least`. */
static inline void radix_sort_digit(char *to, const char *from, uint32_t count, size_t size,
                                    uint64_t least, unsigned shift)
{
    const char *const end = from + count * size;
    uint32_t places[RADIX + 1] = {0};

    for (const char *at = from; at < end; at += size)
        places[((radix_key(at) - least) >> shift) % RADIX + 1]++;
    for (unsigned digit = 1; digit < RADIX; digit++)
        places[digit] += places[digit - 1];
    for (const char *at = from; at < end; at += size)
        memcpy(to + places[((radix_key(at) - least) >> shift) % RADIX]++ * size, at, size);
}

/* Sorts `count` elements of `size` bytes, each of which starts with its uint64_t key. `spare` has
 * room for as many. Returns whichever of the two arrays holds the result. */
static inline void *radix_sort(void *elements, void *spare, uint32_t count, size_t size)
{
    char *from = elements, *to = spare;
    uint64_t least = UINT64_MAX, greatest = 0;
    bool sorted = true;

    for (uint32_t i = 0; i < count; i++) {
        const uint64_t key = radix_key(from + i * size);

        sorted &= key >= greatest;
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    /* Only the digits in which the keys differ need a pass. */
    for (unsigned shift = 0; !sorted && shift < 64 && (greatest - least) >> shift;
         shift += RADIX_BITS) {
        char *const result = to;

        radix_sort_digit(result, from, count, size, least, shift);
        to = from;
        from = result;
    }
    return from;
}

#endif
