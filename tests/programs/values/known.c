/* Passes and returns each kind of value that C has. */
#include <complex.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "use.h"

enum color { RED, GREEN = 5, DARK = -1 };
typedef struct {
    int x, y;
} point;
struct mixed {
    double weight;
    long id;
};
struct floats {
    float a, b, c;
};
struct doubles {
    double at[4];
};
struct request {
    const char *path;
    enum color color;
    char method[4];
};
struct large {
    long a, b, c;
};
struct huge {
    long words[20];
};
struct bits {
    unsigned low : 3;
    int middle : 7;
    bool flag : 1;
};
struct __attribute__((packed)) packed {
    char tag;
    int value;
};
struct nested {
    point from, to;
};
union either {
    float real;
    int whole;
};
typedef float four_floats __attribute__((vector_size(16)));

CALLED int v_parse(const char *text, int depth)
{
    return text[0] - 'a' + depth - 2;
}

CALLED long v_integers(signed char a, unsigned char b, short c, unsigned short d, int e, unsigned f,
                       long g, unsigned long h, long long i, char j)
{
    USE(j); // NOLINT(bugprone-signed-char-misuse): it is a number
    return a + b + c + d + e + (long)f + (g < 0) + (h > 0) + i;
}

CALLED double v_reals(float a, double b, int n, double c, double d, double e, double f, double g,
                      double h, float i, double j)
{
    USE(a);
    return b + n + c + d + e + f + g + h + i + j;
}

CALLED float v_extended(long double value, int after)
{
    return (float)value + (float)after;
}

CALLED long double v_returns_extended(int n)
{
    return n;
}

CALLED enum color v_color(enum color color, enum color other)
{
    USE(other);
    return color == RED ? DARK : RED;
}

CALLED bool v_flag(bool flag)
{
    return !flag;
}

CALLED void *v_pointer(void *pointer, const int *null, unsigned char *bytes)
{
    USE_POINTER(null);
    USE_POINTER(bytes);
    return pointer;
}

CALLED const char *v_text(const char *text)
{
    USE_POINTER(text);
    return text;
}

CALLED point v_point(point from, int step)
{
    return (point){from.x + step, from.y - step};
}

CALLED struct mixed v_mixed(int before, struct mixed mixed, double after)
{
    return (struct mixed){mixed.weight + after, mixed.id + before};
}

CALLED struct floats v_floats(struct floats floats, float by)
{
    return (struct floats){floats.a * by, floats.b * by, floats.c * by};
}

CALLED double v_doubles(struct doubles doubles, double after)
{
    return doubles.at[0] + doubles.at[1] + doubles.at[2] + doubles.at[3] + after;
}

CALLED int v_request(struct request request)
{
    USE_POINTER(&request);
    return request.color;
}

CALLED struct large v_large(int before, struct large large, int after)
{
    return (struct large){large.c + before, large.b, large.a + after};
}

CALLED long v_huge(struct huge huge, long after)
{
    return huge.words[19] + after;
}

CALLED int v_bits(struct bits bits, struct packed packed, int after)
{
    USE_POINTER(&bits);
    return packed.tag + packed.value + after;
}

/* The struct does not fit the registers that are left, but the number after it may. */
CALLED long v_spills(long a, long b, long c, long d, long e, struct nested nested, long f, long g,
                     struct nested again, long h)
{
    USE_POINTER(&nested);
    USE_POINTER(&again);
    return a + b + c + d + e + f + g + h;
}

CALLED int v_opaque(union either either, four_floats vector, double after, int last)
{
    USE(vector[0] + after);
    return either.whole + last;
}

CALLED double complex v_complex(float complex small, double complex large)
{
    return small + large;
}

CALLED __int128 v_wide(int before, __int128 wide)
{
    return wide >> before;
}

CALLED int v_variadic(const char *format, ...)
{
    return format[0];
}

CALLED void v_nothing(void)
{
    USE(1);
}

CALLED int v_only_result(void)
{
    return HIDDEN(7);
}

CALLED void v_reserved(const char *source, int more)
{
    USE_POINTER(source);
    USE(more);
}

CALLED int v_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k,
                  int l, int m, enum color n, const char *o, int p)
{
    return a + b + c + d + e + f + g + h + i + j + k + l + m + n + o[0] + p;
}

CALLED static int v_local(int count, const char *name)
{
    USE_POINTER(name);
    return count + name[0];
}

CALLED int v_recursive(int n) // NOLINT(misc-no-recursion)
{
    const int below = n > 0 ? v_recursive(n - 1) : 0;

    USE(below);
    return 2 * below + 1;
}

static void pass_numbers(void)
{
    USE(v_parse("a=1", 2));
    //= v_parse(text="a=1", depth=2) = 0
    USE(v_integers(-1, 255, -300, 65535, INT_MIN, UINT_MAX, LONG_MIN, ULONG_MAX, -9, 1));
    //= v_integers(a=-1, b=255, c=-300, d=65535, e=-2147483648, f=4294967295, g=-9223372036854775808, h=18446744073709551615, i=-9, j=1) = 2147549129
    USE(v_reals(0.1F, 1.5, 2, 3, 4, 5, 6, 7, 8, 9.25F, -1e3));
    //= v_reals(a=0.1, b=1.5, n=2, c=3, d=4, e=5, f=6, g=7, h=8, i=9.25, j=-1000) = -954.25
    USE(v_extended(2.5L, 3));
    //= v_extended(value=2.5, after=3) = 5.5
    USE(v_returns_extended(4));
    //? v_returns_extended(n=4) = 4
    USE(v_color(RED, (enum color)3));
    //= v_color(color=RED, other=3) = DARK
    USE(v_flag(false));
    //= v_flag(flag=false) = true
    USE_POINTER(v_pointer((void *)0x1234, NULL, (unsigned char *)0xabc));
    //= v_pointer(pointer=0x1234, null=NULL, bytes=0xabc) = 0x1234
    USE(creal(v_complex(1 + 2 * I, 3 - 4 * I)));
    //? v_complex(small={real=1, imag=2}, large={real=3, imag=-4}) = {real=4, imag=-2}
    USE((long)v_wide(64, (__int128)-5 * ((__int128)1 << 64)));
    //= v_wide(before=64, wide=0xfffffffffffffffb0000000000000000) = -5
}

static void pass_structs(void)
{
    USE(v_point((point){1, -2}, 10).x);
    //= v_point(from={x=1, y=-2}, step=10) = {x=11, y=-12}
    USE(v_mixed(1, (struct mixed){0.5, 7}, 2).id);
    //= v_mixed(before=1, mixed={weight=0.5, id=7}, after=2) = {weight=2.5, id=8}
    USE(v_floats((struct floats){1, 2, 3}, 2).c);
    //? v_floats(floats={a=1, b=2, c=3}, by=2) = {a=2, b=4, c=6}
    USE(v_doubles((struct doubles){{1, 2, 3, 4}}, 5));
    //= v_doubles(doubles={at={1, 2, 3, 4}}, after=5) = 15
    USE(v_request((struct request){"/index", GREEN, "GET"}));
    //= v_request(request={path="/index", color=GREEN, method="GET"}) = 5
    USE(v_large(1, (struct large){10, 20, 30}, 2).a);
    //= v_large(before=1, large={a=10, b=20, c=30}, after=2) = {a=31, b=20, c=12}
    USE(v_huge((struct huge){.words[19] = 1}, 2));
    //= v_huge(huge={...}, after=2) = 3
    USE(v_bits((struct bits){5, -3, true}, (struct packed){1, 2}, 3));
    //= v_bits(bits={low=5, middle=-3, flag=true}, packed={tag=1, value=2}, after=3) = 6
    USE(v_spills(1, 2, 3, 4, 5, (struct nested){{1, 2}, {3, 4}}, 6, 7,
                 (struct nested){{5, 6}, {7, 8}}, 8));
    //= v_spills(a=1, b=2, c=3, d=4, e=5, nested={from={x=1, y=2}, to={x=3, y=4}}, f=6, g=7, again={from={x=5, y=6}, to={x=7, y=8}}, h=8) = 36
    USE(v_opaque((union either){.whole = 1}, (four_floats){1}, 2.5, 3));
    //= v_opaque(either={...}, vector=<unknown>, after=2.5, last=3) = 4
}

/* The last page is not readable. */
static void pass_text(void)
{
    char *const pages = mmap((void *)0x70000000, 2 << 16, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    char *const end = pages + (1 << 16);

    mprotect(end, 1 << 16, PROT_NONE);
    v_text("");
    //= v_text(text="") = ""
    v_text("\"é\"\n\x1b[2J\xff");
    //= v_text(text="\"é\"\n\x1b[2J\xff") = "\"é\"\n\x1b[2J\xff"
    v_text(NULL);
    //= v_text(text=NULL) = NULL
    v_text((const char *)-8);
    //= v_text(text=0xfffffffffffffff8) = 0xfffffffffffffff8
    v_text(end);
    //= v_text(text=0x70010000) = 0x70010000
    v_text(memcpy(end - 5, "last", 5));
    //= v_text(text="last") = "last"
    // NOLINTNEXTLINE(bugprone-not-null-terminated-result): it must have no end
    v_text(memcpy(end - 6, "no end", 6));
    //= v_text(text="no end…") = "no end…"
    v_text(memcpy(pages + 4090, "on two pages", 13));
    //= v_text(text="on two pages") = "on two pages"
}

int main(void)
{
    pass_numbers();
    pass_structs();
    pass_text();
    USE(v_variadic("%d", 1, 2.0));
    //= v_variadic(format="%d") = 37
    v_nothing();
    //= v_nothing
    USE(v_only_result());
    //= v_only_result() = 7
    v_reserved("a.c", 1);
    //= v_reserved(source="a.c", more=1)
    USE(v_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, GREEN, "A", 16));
    //= v_many(a=1, b=2, c=3, d=4, e=5, f=6, g=7, h=8, i=9, j=10, k=11, l=12, m=13, n=GREEN, o="A", p=16) = 177
    const char *volatile name = "A";
    USE(v_local(HIDDEN(1), name));
    //= v_local(count=1, name="A") = 66
    USE(v_recursive(HIDDEN(1)));
    //= v_recursive(n=1) = 3
    //= v_recursive(n=0) = 1
    return 0;
}
