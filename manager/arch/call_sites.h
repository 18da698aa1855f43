/* What machine code tells of the words on a stack, without a full decoder. */
#ifndef MANAGER_ARCH_CALL_SITES_H
#define MANAGER_ARCH_CALL_SITES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { CALL_SITE_BYTES = 8, PROLOGUE_BYTES = 48 };

/* Whether `code`, the bytes before `address`, ends with a call. `target` is 0 if it is indirect. */
static inline bool ends_with_call(const uint8_t code[CALL_SITE_BYTES], uint64_t address,
                                  uint64_t *target)
{
    const uint8_t *end = code + CALL_SITE_BYTES;
    int32_t word;

    memcpy(&word, end - sizeof word, sizeof word);
    *target = 0;
#if defined(__x86_64__)
    if (end[-5] == 0xe8) {
        *target = address + (uint64_t)(int64_t)word;
        return true;
    }
    for (int length = 2; length < CALL_SITE_BYTES; length++)
        if (end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10)
            return true;
    return false;
#else
    if ((uint32_t)word >> 26 == 0x25) /* bl */
        *target = address - 4 + (uint64_t)(int64_t)((int32_t)((uint32_t)word << 6) >> 4);
    return *target || ((uint32_t)word & 0xfefff000) == 0xd63f0000; /* blr, also authenticated */
#endif
}

/* How far above the stack pointer a function's frame record lies at least, by the room that its
 * first instructions make. On aarch64 the record is at the bottom of the frame. */
static inline uint64_t room_below_frame_record(const uint8_t code[PROLOGUE_BYTES])
{
#if defined(__x86_64__)
    for (const uint8_t *at = code; at + 7 <= code + PROLOGUE_BYTES; at++) {
        int32_t room;
        memcpy(&room, at + 3, sizeof room);
        if (memcmp(at, "\x48\x83\xec", 3) == 0) /* sub $imm8, %rsp */
            return at[3] < 0x80 ? at[3] & ~7U : 0;
        if (memcmp(at, "\x48\x81\xec", 3) == 0) /* sub $imm32, %rsp */
            return room > 0 ? (uint32_t)room & ~7U : 0;
    }
#endif
    (void)code;
    return 0;
}

#endif
