/* Contexts that are resumed more than once, a fiber with arguments on its stack, and jump buffers
 * in which a later glibc keeps more. */
#include <setjmp.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "../expect.h"

enum { RESUMPTIONS = 100 };

/* Where glibc keeps the pointer of the hardware's shadow stack, if it supports one. */
#if defined(__x86_64__)
enum { SHADOW_STACK_OFFSET = 88 };
#else
enum { SHADOW_STACK_OFFSET = 208 };
#endif

static ucontext_t home, fiber, other;
static char stack[64 << 10];
static volatile int arrivals;

/* It overwrites whatever a hook has left below its caller. */
static OUT_OF_LINE void step(void)
{
    volatile char junk[2000];

    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = 0x55;
}

static OUT_OF_LINE void go_home(void)
{
    step();
    swapcontext(&other, &home);
}

static void bouncer(void)
{
    for (;;)
        go_home();
}

static UNTRACED void make_fiber(ucontext_t *link)
{
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = link;
}

static OUT_OF_LINE void again(const ucontext_t *context)
{
    setcontext(context);
}

/* `home` is saved once, and then resumed from this stack and from the fiber's in turn. */
static OUT_OF_LINE void resume_often(void)
{
    make_fiber(NULL);
    makecontext(&fiber, bouncer, 0);
    EXPECT(swapcontext(&home, &fiber) == 0);
    step();
    if (++arrivals <= RESUMPTIONS)
        again(arrivals % 2 ? &home : &other);
}

static void add(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j)
{
    arrivals = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

static OUT_OF_LINE void pass_arguments(void)
{
    make_fiber(&home);
    makecontext(&fiber, (void (*)(void))add, 10, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    EXPECT(swapcontext(&home, &fiber) == 0 && arrivals == 385);
    step();
}

static jmp_buf place;

static void jumper(void)
{
    _longjmp(place, 1);
}

static OUT_OF_LINE void jump_from_fiber(void)
{
    if (!_setjmp(place)) {
        /* As that glibc would. This one leaves it 0, and only reads it with a shadow stack. */
        memset((char *)place + SHADOW_STACK_OFFSET, 0, sizeof(uint64_t));
        make_fiber(NULL);
        makecontext(&fiber, jumper, 0);
        setcontext(&fiber);
    }
    step();
}

int main(void)
{
    resume_often();
    pass_arguments();
    jump_from_fiber();
    return 0;
}
