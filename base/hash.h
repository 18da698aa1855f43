/* Multiplicative (Fibonacci) hashing. It needs no library, so the hooks may use it too. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stdint.h>

/* 2^64 divided by the golden ratio. It is odd, so multiplying by it maps no two keys together. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* The high bits of the result depend on all of the key. The low bits are poorly mixed. */
static inline uint64_t hash_mix(uint64_t key)
{
    return key * HASH_MULTIPLIER;
}

/* Returns an index into a table of 2^bits entries. `bits` must be from 1 to 32. */
static inline uint32_t hash_index(uint64_t key, unsigned bits)
{
    return (uint32_t)(hash_mix(key) >> (64 - bits));
}

/* Does the same for a 32-bit key. Its multiplier fits in an immediate operand, which saves an
 * instruction. */
static inline uint32_t hash_index_32(uint32_t key, unsigned bits)
{
    return key * 0x9e3779b1U >> (32 - bits);
}

/* Returns 32 well-mixed bits, as a GHashFunc should. */
static inline uint32_t hash_32(uint64_t key)
{
    return hash_index(key, 32);
}

/* Adds a word to a running hash. The high and the low bits of the result are both well mixed. */
static inline uint64_t hash_combine(uint64_t hash, uint64_t word)
{
    hash = hash_mix(hash ^ word);
    return hash ^ hash >> 32;
}

#endif
