/* The runtime's own copies of the functions that a compiler may call from any code, and of those
 * that hooks use. libc's use vector registers, which a stub does not save. They may also be
 * patched, and our calls would then count as the program's. */
#include <stddef.h>
#include <stdint.h>

#include "libprofile/sys/compiler.h"

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

INTERNAL void *memcpy(void *to, const void *from, size_t size);
INTERNAL void *memmove(void *to, const void *from, size_t size);
INTERNAL void *memset(void *to, int byte, size_t size);
INTERNAL int memcmp(const void *left, const void *right, size_t size);
INTERNAL int bcmp(const void *left, const void *right, size_t size)
    __attribute__((alias("memcmp"), nonnull));
INTERNAL size_t strlen(const char *text);
INTERNAL size_t strnlen(const char *text, size_t limit);
INTERNAL int strcmp(const char *left, const char *right);
INTERNAL int strncmp(const char *left, const char *right, size_t limit);

/* Keeps the compiler from turning a loop into a call of the function that it is in. */
#define KEEP_AS_LOOP() __asm__ volatile("" : : : "memory")

void *memcpy(void *to, const void *from, size_t size)
{
    size_t done = 0;

    for (; size - done >= sizeof(word); done += sizeof(word)) {
        *(word *)((char *)to + done) = *(const word *)((const char *)from + done);
        KEEP_AS_LOOP();
    }
    for (; done < size; done++) {
        ((char *)to)[done] = ((const char *)from)[done];
        KEEP_AS_LOOP();
    }
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    for (size_t done = 0; done < size; done++) {
        const size_t next = to < from ? done : size - 1 - done;
        ((char *)to)[next] = ((const char *)from)[next];
        KEEP_AS_LOOP();
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    size_t done = 0;

    for (; size - done >= sizeof(word); done += sizeof(word)) {
        *(word *)((char *)to + done) = UINT64_MAX / UINT8_MAX * (uint8_t)byte;
        KEEP_AS_LOOP();
    }
    for (; done < size; done++) {
        ((char *)to)[done] = (char)byte;
        KEEP_AS_LOOP();
    }
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const uint8_t *a = left, *b = right; size > 0; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

size_t strnlen(const char *text, size_t limit)
{
    size_t length = 0;

    for (; length < limit && text[length]; length++)
        KEEP_AS_LOOP();
    return length;
}

size_t strlen(const char *text)
{
    size_t length = 0;

    for (; text[length]; length++)
        KEEP_AS_LOOP();
    return length;
}

int strncmp(const char *left, const char *right, size_t limit)
{
    for (size_t i = 0; i < limit; i++)
        if (left[i] != right[i] || !left[i])
            return (uint8_t)left[i] - (uint8_t)right[i];
    return 0;
}

int strcmp(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    return (uint8_t)*left - (uint8_t)*right;
}
