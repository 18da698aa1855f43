/* Gives the optimizer every reason to remove, move and replace the values of its functions. */
#include "use.h"

struct pair {
    long first, second;
};

struct large {
    long a, b, c;
};

struct __attribute__((packed)) tight {
    long first;
    long double second;
};

static volatile int sink;

CALLED static int v_constant(int fixed, int varying)
{
    sink = varying;
    return fixed * varying;
}

CALLED static int v_unused(int ignored, int used, double also_ignored, double also_used)
{
    (void)ignored, (void)also_ignored;
    sink = used;
    return used + (int)also_used;
}

CALLED int v_exported(int ignored, int used)
{
    (void)ignored;
    sink = used;
    return used;
}

CALLED static long v_by_pointer(const int *number, long after)
{
    return *number + after;
}

CALLED static long v_half(struct pair pair, long after)
{
    return pair.second + after;
}

CALLED static int v_dropped_result(int n)
{
    sink = sink + n;
    return 3 * n;
}

CALLED static int v_constant_result(int n)
{
    sink = sink + n;
    return 42;
}

CALLED static struct pair v_half_result(long n)
{
    return (struct pair){n + 1, n + 2};
}

CALLED static int v_assigned(int a, int b)
{
    a = b;
    sink = a;
    return a + 1;
}

CALLED static int v_overwritten(int a, int b)
{
    a = sink;
    sink = b;
    return a + b;
}

CALLED long v_assigned_struct(struct pair lost, struct pair kept)
{
    sink = 0;
    lost = kept;
    USE(lost.first);
    return lost.second;
}

CALLED long v_assigned_on_stack(long a, long b, long c, long d, long e, long f, long lost)
{
    sink = (int)(a + b + c + d + e + f);
    lost = sink;
    USE(lost);
    return lost;
}

CALLED static long v_half_constant(struct pair pair)
{
    USE(pair.first);
    return pair.second;
}

CALLED long v_unused_on_stack(struct large ignored, struct large used)
{
    (void)ignored;
    sink = 0;
    return used.b;
}

CALLED long v_packed(struct large before, struct tight tight)
{
    sink = 0;
    return before.a + tight.first;
}

/* On x86-64, clang's prologue loads the flag into a register of the unused pair. */
CALLED int v_loaded_early(long a, long b, long c, long d, struct pair ignored, _Bool flag)
{
    (void)ignored;
    sink = 0;
    USE(a);
    USE(b);
    USE(c);
    USE(d);
#ifdef __x86_64__
    __asm__ volatile("" : : : "rax", "memory");
#endif
    static volatile _Bool kept;
    kept = flag;
    return kept;
}

CALLED int callee(int n)
{
    sink = n;
    return n + 100;
}

CALLED int v_tail_call(int n)
{
    return callee(n + 1);
}

int main(void)
{
    USE(v_constant(3, HIDDEN(4)));
    //? v_constant(fixed=3, varying=4) = 12
    USE(v_unused(HIDDEN(5), HIDDEN(6), HIDDEN(7.0), HIDDEN(8.0)));
    //? v_unused(ignored=5, used=6, also_ignored=7, also_used=8) = 14
    USE(v_exported(9, HIDDEN(10)));
    //? v_exported(ignored=9, used=10) = 10
    int local = HIDDEN(11);
    USE(v_by_pointer(&local, HIDDEN(12L)));
    //? v_by_pointer(number=ADDRESS, after=12) = 23
    USE(v_half((struct pair){HIDDEN(13L), HIDDEN(14L)}, HIDDEN(15L)));
    //? v_half(pair={first=13, second=14}, after=15) = 29
    v_dropped_result(HIDDEN(16));
    //? v_dropped_result(n=16) = 48
    USE(v_constant_result(HIDDEN(17)));
    //? v_constant_result(n=17) = 42
    USE(v_half_result(HIDDEN(18L)).second);
    //? v_half_result(n=18) = {first=19, second=20}
    USE(v_assigned(HIDDEN(21), HIDDEN(22)));
    //? v_assigned(a=21, b=22) = 23
    USE(v_overwritten(HIDDEN(23), HIDDEN(24)));
    //? v_overwritten(a=23, b=24) = 46
    USE(v_assigned_struct((struct pair){HIDDEN(31L), HIDDEN(32L)}, (struct pair){33, 34}));
    //? v_assigned_struct(lost={first=31, second=32}, kept={first=33, second=34}) = 34
    USE(v_assigned_on_stack(1, 2, 3, 4, 5, 6, HIDDEN(35L)));
    //? v_assigned_on_stack(a=1, b=2, c=3, d=4, e=5, f=6, lost=35) = 21
    USE(v_half_constant((struct pair){36, HIDDEN(37L)}));
    //? v_half_constant(pair={first=36, second=37}) = 37
    USE(v_unused_on_stack((struct large){HIDDEN(41L), 42, 43}, (struct large){44, 45, 46}));
    //? v_unused_on_stack(ignored={a=41, b=42, c=43}, used={a=44, b=45, c=46}) = 45
    USE(v_packed((struct large){51, 52, 53}, (struct tight){54, 0.5}));
    //? v_packed(before={a=51, b=52, c=53}, tight={first=54, second=0.5}) = 105
    USE(v_loaded_early(1, 2, 3, 4, (struct pair){0, 0}, 0));
    //? v_loaded_early(a=1, b=2, c=3, d=4, ignored={first=0, second=0}, flag=false) = 0
    USE(v_tail_call(25));
    //? v_tail_call(n=25) = 126
    return 0;
}
