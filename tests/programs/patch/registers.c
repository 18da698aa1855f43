/* Calls a patched function with every register set to a random value, and checks that its stubs
 * have changed none. The function also jumps indirectly within itself, with the red zone in use.
 *
 *     registers CALLS */
#include <dlfcn.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../expect.h"

struct registers {
    uint64_t general[32], flags;
    alignas(64) uint8_t vector[32][64];
};

struct registers wanted, seen;
extern const uint64_t inner_label;

void call_with_registers(void);
void spoil_vectors(void);

/* clang-format off */
#define FUNCTION(name, code)                                                                       \
    __asm__(".text\n .p2align 4\n .globl " #name "\n .type " #name ", %function\n"                 \
            #name ": .cfi_startproc\n" code ".cfi_endproc\n .size " #name ", . - " #name "\n"      \
            ".p2align 4\n");
#define EACH(list, code) ".set i, 0\n .irp r, " list "\n" code "\n .set i, i + 1\n .endr\n"
#define TO_15 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define TO_31 TO_15 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"

#if defined(__x86_64__)
enum { JUMP_REGISTER = 14, FLAG_BITS = 0x8d5 };
int vector_bytes;

#define GENERAL "ax,cx,dx,bx,bp,si,di,8,9,10,12,13,14,15,11"
#define VECTORS(operands)                                                                          \
    "cmpl $32, vector_bytes(%rip)\n jb 1f\n je 2f\n"                                               \
    EACH(TO_31, "vmovdqu64 " operands("z")) "jmp 3f\n"                                             \
    "2:" EACH(TO_15, "vmovdqu " operands("y")) "jmp 3f\n"                                          \
    "1:" EACH(TO_15, "movdqu " operands("x")) "3:\n"
#define LOAD(size) "wanted + 320 + 64 * i(%rip), %" size "mm\\r"
#define STORE(size) "%" size "mm\\r, seen + 320 + 64 * i(%rip)"

FUNCTION(subject,
    "mov %rax, -8(%rsp)\n mov %rcx, -128(%rsp)\n"
    "jmp *%r11\n"
    ".Linner: mov -8(%rsp), %rax\n mov -128(%rsp), %rcx\n"
    "ret\n")
FUNCTION(call_with_registers,
    EACH("bx,bp,12,13,14,15", "push %r\\r") "push %rax\n"
    VECTORS(LOAD)
    "push wanted + 256(%rip)\n popf\n"
    EACH(GENERAL, "mov wanted + 8 * i(%rip), %r\\r")
    "call subject\n"
    EACH(GENERAL, "mov %r\\r, seen + 8 * i(%rip)")
    "pushf\n pop seen + 256(%rip)\n"
    VECTORS(STORE)
    "pop %rax\n" EACH("15,14,13,12,bp,bx", "pop %r\\r")
    "ret\n")
#undef LOAD
#define LOAD(size) "seen(%rip), %" size "mm\\r"
FUNCTION(spoil_vectors, VECTORS(LOAD) "ret\n")
#else
enum { JUMP_REGISTER = 9, FLAG_BITS = 0xf0000000 };
static const int vector_bytes = 16;

#define GENERAL TO_15 ",16,17,18"
#define ADDRESS_OF(name) "adrp x19, " name "\n add x19, x19, :lo12:" name "\n"

FUNCTION(subject, "nop\n br x9\n .Linner: nop\n ret\n")
FUNCTION(call_with_registers,
    "stp x19, x30, [sp, #-80]!\n" EACH("8,9,10,11,12,13,14,15", "str d\\r, [sp, #16 + 8 * i]")
    ADDRESS_OF("wanted")
    EACH(TO_31, "ldr q\\r, [x19, #320 + 64 * i]")
    "ldr x0, [x19, #256]\n msr nzcv, x0\n"
    EACH(GENERAL, "ldr x\\r, [x19, #8 * i]")
    "bl subject\n"
    ADDRESS_OF("seen")
    EACH(GENERAL, "str x\\r, [x19, #8 * i]")
    "mrs x0, nzcv\n str x0, [x19, #256]\n"
    EACH(TO_31, "str q\\r, [x19, #320 + 64 * i]")
    EACH("8,9,10,11,12,13,14,15", "ldr d\\r, [sp, #16 + 8 * i]") "ldp x19, x30, [sp], #80\n"
    "ret\n")
FUNCTION(spoil_vectors, EACH("0,1,2,3,4,5,6,7,16,17,30,31", "movi v\\r\\().16b, #1") "ret\n")
#endif
__asm__(".data\n .p2align 3\n inner_label: .quad .Linner\n .text");
/* clang-format on */

static int spoiled;

/* The runtime calls this as a thread gets its writer. Any function of libc's might do the same. */
int pthread_setspecific(pthread_key_t key, const void *value)
{
    const int result =
        ((__typeof__(&pthread_setspecific))dlsym(RTLD_NEXT, "pthread_setspecific"))(key, value);

    spoiled++;
    spoil_vectors();
    return result;
}

static void *check_calls(void *count)
{
    uint64_t random_bits = (uint64_t)count;

    for (long call = 0; call < (long)count; call++) {
        for (uint64_t *word = wanted.general; word < (uint64_t *)(&wanted + 1); word++)
            *word = random_bits = random_bits * 6364136223846793005 + 1442695040888963407;
        wanted.general[JUMP_REGISTER] = inner_label;
        wanted.flags = wanted.flags >> 20 & FLAG_BITS;
        seen = wanted;
        KEEPING_ERRNO(call_with_registers());
        seen.flags &= FLAG_BITS;
        EXPECT(memcmp(seen.general, wanted.general, sizeof seen.general) == 0);
        EXPECT(seen.flags == wanted.flags);
        EXPECT(memcmp(seen.vector, wanted.vector, sizeof seen.vector) == 0);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    EXPECT(argc == 2);
#if defined(__x86_64__)
    vector_bytes = __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
#endif
    spoiled = 0;
    EXPECT(pthread_create(&thread, NULL, check_calls, (void *)atol(argv[1])) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
    printf("vectors of %d bytes, spoiled %d times\n", vector_bytes, spoiled);
    return 0;
}
