/* REQUEST_HOOK_SITES: where a module's code calls the function hooks, and for which functions. The
 * manager lists a site only if the hook's argument is the same on every path to it. */
#ifndef PROTOCOL_HOOK_SITES_H
#define PROTOCOL_HOOK_SITES_H

#include <stdint.h>

struct hook_sites_request {
    uint64_t address; /* the sites of the function that lies here are wanted */
    uint32_t first;   /* how many sites earlier answers have listed */
    uint32_t tid;     /* of the thread that is going to change them */
};

enum { HOOK_SITE_BYTES = 5, HOOK_SITES_IN_ANSWER = 256 };

/* Addresses are as in the file, without the load bias. */
struct hook_site {
    uint32_t address; /* of the instruction's opcode */
    uint32_t function;
    uint8_t is_indirect; /* `function` is the address of a pointer to it */
    uint8_t opcode;
    uint8_t idle_opcode; /* with this opcode, the instruction skips the hook */
    uint8_t operand_size;
    uint8_t operand[HOOK_SITE_BYTES - 1]; /* the bytes that follow, as far as they are known */
};

struct hook_sites_answer {
    uint64_t bias;
    uint64_t checksum; /* so that a damaged answer never changes code */
    uint32_t count;    /* if the array is full, more may follow */
    struct hook_site sites[HOOK_SITES_IN_ANSWER];
};

/* `count` must be within the array. */
static inline uint64_t hook_sites_checksum(const struct hook_sites_answer *answer)
{
    const uint8_t *bytes = (const uint8_t *)answer->sites;
    uint64_t sum = ~answer->bias;

    for (uint64_t i = 0; i < answer->count * sizeof *answer->sites; i++)
        sum = (sum ^ bytes[i]) * UINT64_C(0x100000001b3);
    return sum;
}

#endif
