/* Built once for each kind of debug information; see symbols.h. */
#include "symbols.h"

void exported(void);

static volatile struct {
    char bytes[128];
} pool;

__attribute__((noinline)) static void ask_about_caller(int inner_line, int outer_line)
{
    ask("frames", __builtin_return_address(0));
    fprintf(stderr, "inlined %s:%d < main %s:%d\n", __FILE__, inner_line, __FILE__, outer_line);
}

__attribute__((always_inline)) static inline void inlined(int outer_line)
{
    ask_about_caller(__LINE__, outer_line);
    pool.bytes[0]++;
}

#ifdef WITH_UNUSED
/* Long enough that, once --gc-sections has moved its lines to address 0, they overlay main's. */
#define TIMES_8(x) x x x x x x x x
void unused(void)
{
    TIMES_8(TIMES_8(TIMES_8(inlined(0);)))
}
#endif

/* clang-format off */
__attribute__((noinline)) static void file_static(void) { DEFINED_HERE(file_static, "file_static"); }
void __internal_alias(void) { DEFINED_HERE(__internal_alias, "public_name"); }
/* clang-format on */
void public_name(void) __attribute__((used, weak, alias("__internal_alias")));

int main(void)
{
    file_static();
    public_name();
    void (*volatile call)(void) = exported; /* without PIE, this makes its address a PLT entry */
    call();
    inlined(__LINE__);
    ask("variable", (const void *)&pool);
    ask("variable", (const void *)&pool.bytes[64]);
    fputs("pool\npool+0x40\n", stderr);
    return 0;
}
