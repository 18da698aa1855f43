/* What every program from tests/tools/random_program starts with.
 * usage: PROGRAM ROUNDS
 *
 * It prints a checksum, and then its counts: "f3 12" for the calls of a function, and
 * "f3>probe_f3 12" for those that it has made of its probe. */
#include <alloca.h>
#include <inttypes.h>
#include <search.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noinline, noclone))
#endif

typedef uint64_t word;
typedef double real;
typedef long double extended;
typedef uint32_t narrow __attribute__((vector_size(16)));
typedef double wide __attribute__((vector_size(32)));
typedef struct {
    double real;
    uint64_t word;
} pair;
typedef struct {
    uint64_t words[5];
} record;

/* Each type can be made from a word, and folded into one. They are macros, so that they leave no
 * calls at -O0. */
#define MAKE_word(x) (x)
#define FOLD_word(value) (value)
#define MAKE_real(x) ((double)(int32_t)(x) / 7)
#define FOLD_real(value) ((word)(int64_t)((value)*1024))
#define MAKE_extended(x) ((long double)(int32_t)(x) / 3)
#define FOLD_extended(value) ((word)(int64_t)((value)*4096))
#define MAKE_narrow(x) ((narrow){1, 3, 5, 7} * (uint32_t)(x))
#define FOLD_narrow(value) FOLD(narrow, value, (v[0] ^ v[3]) + ((word)(v[1] + v[2]) << 9))
#define MAKE_wide(x) ((wide){1, 2, 3, 5} * (double)(int32_t)(x))
#define FOLD_wide(value) FOLD(wide, value, (word)(int64_t)(v[0] + v[1] * 3 + v[2] * 7 - v[3]))
#define MAKE_pair(x) ((pair){MAKE_real(x), (x) >> 3})
#define FOLD_pair(value) FOLD(pair, value, FOLD_real(v.real) ^ v.word)
#define MAKE_record(x) ((record){{(x), 1, (x) >> 1, 2, ~(x)}})
#define FOLD_record(value) FOLD(record, value, v.words[0] + v.words[2] * v.words[4])
#define FOLD(type, value, folded)                                                                  \
    ({                                                                                             \
        const type v = (value);                                                                    \
        (folded);                                                                                  \
    })

struct counter {
    const char *name;
    const word *count;
};

/* Each ends with a zero. */
extern word (*const FUNCTIONS[])(word x, word y);
extern const struct counter COUNTERS[];

word global;
static jmp_buf escape;

WHOLE __attribute__((noreturn)) void leave(word x)
{
    global += x;
    longjmp(escape, 1);
}

WHOLE __attribute__((cold)) word rarely(word x)
{
    return global ^= x * 3;
}

/* A probe shows which call the profiler takes to be the innermost. It is called by way of libc,
 * which is not patched, so its stack pointer is too low to end a call whose exit was missed. */
#define DEFINE_PROBE(owner)                                                                        \
    static word probes_##owner;                                                                    \
    WHOLE int probe_##owner(const void *key, const void *element)                                  \
    {                                                                                              \
        return probes_##owner++, 0;                                                                \
    }
#define PROBE(owner)                                                                               \
    lfind("", "", &(size_t){1}, 1, probe_##owner);                                                 \
    __asm__ volatile("")

WHOLE word sum_of(word count, ...)
{
    va_list arguments;
    word sum = 0;

    va_start(arguments, count);
    while (count-- > 0) {
        sum = sum * 5 + va_arg(arguments, word);
        sum += FOLD_real(va_arg(arguments, double));
    }
    va_end(arguments);
    return sum;
}

int main(int argc, char **argv)
{
    static word checksum = 1, round;
    static word (*const *function)(word, word);

    for (const word rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 1; round < rounds; round++) {
        for (function = FUNCTIONS; *function; function++) {
            checksum = (checksum ^ checksum >> 29) * 0x9e3779b97f4a7c15 + global + round;
            if (setjmp(escape) == 0)
                checksum += (*function)(checksum >> 17, checksum >> 40);
        }
    }
    printf("checksum %" PRIx64 "\n", checksum);
    for (const struct counter *counter = COUNTERS; counter->name; counter++)
        printf("%s %" PRIu64 "\n", counter->name, *counter->count);
    return 0;
}
