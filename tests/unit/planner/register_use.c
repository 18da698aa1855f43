#include <criterion/criterion.h>

#include "config.h"
#include "planner/arch/architecture.h"

static const struct value_register INTEGER = {false, 0}, VECTOR = {true, 0};

/* Returns "r" if it reads the register and "w" if it writes it, or "?" if it only may. */
static const char *letters_of(struct register_use use)
{
    static const char *const LETTERS[2][3] = {{"", "?", "w"}, {"r", "r", "rw"}};

    return LETTERS[use.reads][use.writes ? 2 : use.may_write];
}

#define EXPECT_AARCH64(word, reg, letters)                                                         \
    cr_expect_str_eq(letters_of(register_use_aarch64(                                              \
                         &(struct decoded_instruction){(const uint8_t *)&(uint32_t){word}}, reg)), \
                     letters)

Test(register_use, on_aarch64)
{
    EXPECT_AARCH64(0x2a0003f3, INTEGER, "r");  /* mov w19, w0 */
    EXPECT_AARCH64(0x11000400, INTEGER, "rw"); /* add w0, w0, #1 */
    EXPECT_AARCH64(0x71000c1f, INTEGER, "r");  /* cmp w0, #3 */
    EXPECT_AARCH64(0x7200001f, INTEGER, "r");  /* tst w0, #1 */
    EXPECT_AARCH64(0x34000040, INTEGER, "r");  /* cbz w0, #8 */
    EXPECT_AARCH64(0xb9000260, INTEGER, "r");  /* str w0, [x19] */
    EXPECT_AARCH64(0xf9400001, INTEGER, "r");  /* ldr x1, [x0] */
    EXPECT_AARCH64(0xa90003e1, INTEGER, "r");  /* stp x1, x0, [sp] */
    EXPECT_AARCH64(0xb9400260, INTEGER, "w");  /* ldr w0, [x19] */
    EXPECT_AARCH64(0x52800020, INTEGER, "w");  /* mov w0, #1 */
    EXPECT_AARCH64(0x1a9f17e0, INTEGER, "w");  /* cset w0, eq */
    EXPECT_AARCH64(0xa94003e1, INTEGER, "?");  /* ldp x1, x0, [sp] */
    EXPECT_AARCH64(0xaa1303e1, INTEGER, "");   /* mov x1, x19 */
    EXPECT_AARCH64(0x1e604008, INTEGER, "");   /* fmov d8, d0 */
    EXPECT_AARCH64(0x1e604008, VECTOR, "r");   /* fmov d8, d0 */
    EXPECT_AARCH64(0x1e602820, VECTOR, "rw");  /* fadd d0, d1, d0 */
    EXPECT_AARCH64(0x1e612000, VECTOR, "r");   /* fcmp d0, d1 */
    EXPECT_AARCH64(0x1e780001, VECTOR, "r");   /* fcvtzs w1, d0 */
    EXPECT_AARCH64(0xfd0003e0, VECTOR, "r");   /* str d0, [sp] */
    EXPECT_AARCH64(0x4ea01c08, VECTOR, "r");   /* mov v8.16b, v0.16b */
    EXPECT_AARCH64(0x1e620001, VECTOR, "");    /* scvtf d1, w0 */
    EXPECT_AARCH64(0xfd4003e0, VECTOR, "w");   /* ldr d0, [sp] */
}

#ifdef HAVE_ZYDIS
#define EXPECT_X86_64(code, reg, letters)                                                          \
    cr_expect_str_eq(                                                                              \
        letters_of(register_use_x86_64(                                                            \
            &(struct decoded_instruction){(const uint8_t *)(code), 0, sizeof(code) - 1}, reg)),    \
        letters)

Test(register_use, on_x86_64)
{
    EXPECT_X86_64("\x89\xc3", INTEGER, "r");            /* mov %eax, %ebx */
    EXPECT_X86_64("\x84\xc0", INTEGER, "r");            /* test %al, %al */
    EXPECT_X86_64("\x83\xc0\x01", INTEGER, "rw");       /* add $1, %eax */
    EXPECT_X86_64("\x48\x98", INTEGER, "rw");           /* cltq */
    EXPECT_X86_64("\x8b\x10", INTEGER, "r");            /* mov (%rax), %edx */
    EXPECT_X86_64("\x31\xc0", INTEGER, "w");            /* xor %eax, %eax */
    EXPECT_X86_64("\x0f\x94\xc0", INTEGER, "w");        /* sete %al */
    EXPECT_X86_64("\x88\xd8", INTEGER, "w");            /* mov %bl, %al */
    EXPECT_X86_64("\x50", INTEGER, "");                 /* push %rax */
    EXPECT_X86_64("\x48\x89\xdf", INTEGER, "");         /* mov %rbx, %rdi */
    EXPECT_X86_64("\xf2\x0f\x58\xc1", VECTOR, "rw");    /* addsd %xmm1, %xmm0 */
    EXPECT_X86_64("\xf2\x0f\x11\x04\x24", VECTOR, "r"); /* movsd %xmm0, (%rsp) */
    EXPECT_X86_64("\xc5\xf2\x59\xd0", VECTOR, "r");     /* vmulss %xmm0, %xmm1, %xmm2 */
    EXPECT_X86_64("\xf2\x0f\x10\xc1", VECTOR, "w");     /* movsd %xmm1, %xmm0 */
    EXPECT_X86_64("\x66\x0f\xef\xc0", VECTOR, "w");     /* pxor %xmm0, %xmm0 */
    EXPECT_X86_64("\xf2\x0f\x2a\xc0", VECTOR, "w");     /* cvtsi2sd %eax, %xmm0 */
    EXPECT_X86_64("\xc5\xfb\x2a\xc8", VECTOR, "");      /* vcvtsi2sd %eax, %xmm0, %xmm1 */
}
#endif
