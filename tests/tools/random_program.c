/* Prints a C program with functions of many shapes, to be patched. tests/programs/patch/generated.h
 * says what it prints.
 * usage: random_program SEED
 *
 * Each function has a parameter `p` of the type that it returns, and mixes the words `x` and `y`.
 * It calls only earlier functions, so it ends. Only some count their calls, since a counter leaves
 * room for a patch. One that calls itself does not count, since that may become a loop. */
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS = 64, LEAVES = 12, MAX_CALLEE_COST = 40, MAX_DEPTH = 2 };

static const char *const TYPES[] = {"word", "word",     "word",   "word", "word", "word",
                                    "real", "extended", "narrow", "wide", "pair", "record"};

static struct {
    const char *type;
    bool counts;
    unsigned cost; /* about how many calls it leads to */
} functions[FUNCTIONS];

static GRand *generator;
static unsigned current, labels;

#define PICK(array) ((array)[below(G_N_ELEMENTS(array))])

/* C does not order arguments, so no call has two of these among its own. */
static unsigned below(unsigned limit)
{
    return (unsigned)g_rand_int_range(generator, 0, (int)limit);
}

/* Returns an earlier function of that type, or of any if it is NULL; or -1. */
static int choose_callee(const char *type)
{
    for (int tries = 0; tries < 50 && current > 0; tries++) {
        const unsigned callee = below(current);
        if ((!type || g_str_equal(type, functions[callee].type)) &&
            functions[callee].cost <= MAX_CALLEE_COST) {
            functions[current].cost += functions[callee].cost;
            return (int)callee;
        }
    }
    return -1;
}

static void print_condition(void)
{
    static const char *const FORMS[] = {"x & %u",         "!(y & %u)",
                                        "(x & 15) > %u",  "(y & 7) == %u",
                                        "(int8_t)x < %u", "__builtin_expect((x & 31) == %u, 0)"};
    const char *form = PICK(FORMS);

    printf("if (");
    printf(form, 1 + below(7));
    printf(") ");
}

static void print_arithmetic(void)
{
    static const char *const FORMS[] = {
        "x += %u;\n",          "x ^= y + %u;\n",      "x = x * 33 + %u;\n",  "y += x >> %u;\n",
        "global += x | %u;\n", "x -= global & %u;\n", "x /= (y & 7) + %u;\n"};
    const char *form = PICK(FORMS);

    printf(form, 1 + below(60));
}

static void print_call_of(int callee)
{
    if (callee < 0)
        print_arithmetic();
    else
        printf("x += FOLD_%1$s(f%2$d(MAKE_%1$s(x), y));\n", functions[callee].type, callee);
}

static void print_indirect_return(int callee, const char *qualifier)
{
    const int other = choose_callee(functions[current].type);

    printf(
        "{ static __typeof__(f%1$d) *%2$s next[] = {f%1$d, f%3$d}; return next[x & 1](p, y); }\n",
        callee, qualifier, other < 0 ? callee : other);
}

static void print_return(void)
{
    const char *type = functions[current].type;
    const unsigned form = below(8);
    const int callee = form < 4 ? choose_callee(type) : -1;

    if (callee < 0)
        printf(form == 7   ? "return p;\n"
               : form == 6 ? "return MAKE_%s((word)0);\n"
                           : "return MAKE_%s(x);\n",
               type);
    else if (form == 0)
        printf("return f%d(p, y);\n", callee);
    else if (form == 1)
        printf("return f%d(MAKE_%s(x), y);\n", callee, type);
    else
        print_indirect_return(callee, form == 2 ? "volatile" : "const");
}

static void print_statement(unsigned depth);

static void print_block(unsigned depth)
{
    printf("{\n");
    for (unsigned count = 1 + below(2); count > 0; count--)
        print_statement(depth + 1);
    printf("}\n");
}

/* Cases fall through, return or share their code, so that their labels lie close together. */
static void print_switch(unsigned depth)
{
    enum { DENSE, WITH_HOLES, SPARSE, COMPLETE, FORMS };
    const unsigned form = below(FORMS), count = 5 + below(depth ? 3 : 8);

    printf(form == SPARSE ? "switch (x %% %u * 1009) {\n" : "switch (x %% %u) {\n",
           count + (form != COMPLETE));
    for (unsigned i = 0; i < count; i++) {
        if (form == WITH_HOLES && below(4) == 0)
            continue;
        printf("case %u: ", form == SPARSE ? i * 1009 : i);
        const unsigned ending = below(6);
        if (ending > 0 && below(4) == 0)
            print_statement(depth + 1);
        else if (ending > 0)
            print_arithmetic();
        if (ending == 1 || (ending == 0 && below(2)))
            print_return();
        else
            printf(ending > 3 ? "break;\n" : ";\n");
    }
    printf(form == COMPLETE ? "break;\ndefault: __builtin_unreachable();\n}\n"
                            : "default: y++;\n}\n");
}

static void print_computed_goto(void)
{
    static const char *const FORMS[] = {
        "{ static void *const to[] = {&&a%1$u, &&b%1$u, &&c%1$u}; goto *to[x %% 3]; }\n",
        "{ static void *to[] = {&&a%1$u, &&b%1$u, &&c%1$u, &&b%1$u}; goto *to[y & 3]; }\n",
        "{ static const int to[] = {0, &&b%1$u - &&a%1$u, &&c%1$u - &&a%1$u}; goto *(&&a%1$u + "
        "to[x %% 3]); }\n",
        "{ static void *volatile to = &&a%1$u; if (x & 1) to = &&b%1$u; else if (x & 2) to = "
        "&&c%1$u; goto *to; }\n",
    };
    const unsigned label = labels++;

    printf(PICK(FORMS), label);
    for (const char *name = "abc"; *name; name++) {
        printf("%c%u: ", *name, label);
        if (below(4) == 0)
            print_return();
        else
            print_arithmetic();
    }
}

/* With -fipa-ra, gcc keeps these in registers that a leaf is known not to change. */
static void print_live_values(void)
{
    enum { WORDS = 10, REALS = 8 };

    printf("{\nwide w = MAKE_wide(x); narrow n = MAKE_narrow(y);\n");
    for (unsigned i = 0; i < WORDS; i++)
        printf("word k%u = x * %u ^ global;\n", i, 3 + 2 * i);
    for (unsigned i = 0; i < REALS; i++)
        printf("real r%1$u = MAKE_real(k%1$u);\n", i);
    printf("for (word i = (y & 1) + 1; i > 0; i--) {\n");
    print_call_of((int)below(LEAVES));
    functions[current].cost += 2;
    printf("w += MAKE_wide(x); n += (uint32_t)x;\n");
    for (unsigned i = 0; i < WORDS; i++)
        printf("k%u += k%u ^ x;\n", i, (i + 1) % WORDS);
    for (unsigned i = 0; i < REALS; i++)
        printf("r%u += r%u;\n", i, (i + 1) % REALS);
    printf("}\nx += FOLD_wide(w) + FOLD_narrow(n)");
    for (unsigned i = 0; i < WORDS; i++)
        printf(i < REALS ? " + (k%1$u ^ FOLD_real(r%1$u))" : " + k%u", i);
    printf(";\n}\n");
}

static void print_rare_path(void)
{
    static const char *const FORMS[] = {
        "if (x % 61 == 5) leave(y);\n", "if (x == 0x123456789abcdef) abort();\n",
        "if (x % 7 == 1) x += rarely(y);\n", "if (y == 0x123456789abcdef) __builtin_trap();\n"};

    if (below(3) > 0) {
        fputs(PICK(FORMS), stdout);
        return;
    }
    printf("if (y %% 5 == 1) { x ^= rarely(x); ");
    print_return();
    printf("}\n");
}

static void print_use_of_stack(void)
{
    static const char *const FORMS[] = {
        "{ volatile word room[(y & 7) + 1]; room[y & 7] = x; x += room[y & 7] >> 2; }\n",
        "{ volatile word *room = alloca((x & 56) + 8); *room = y; x ^= *room; }\n",
        "{ volatile word room[12] __attribute__((aligned(64))); room[x % 12] = y; x += room[x % "
        "12]; }\n",
        "{ volatile word room[14]; room[0] = x; room[13] = y; x = room[0] * 3 + room[13]; }\n",
        "x += sum_of(2, x, MAKE_real(y), y, 0.5);\n",
        "x += sum_of(8, x, 1.0, y, 2.0, x, 3.0, y, 4.0, x, 5.0, y, 6.0, x, 7.0, y, "
        "MAKE_real(x));\n",
    };

    fputs(PICK(FORMS), stdout);
}

static void print_statement(unsigned depth)
{
    const unsigned form = below(depth >= MAX_DEPTH ? 7 : depth ? 11 : 15);

    if (form == 0) {
        print_arithmetic();
    } else if (form == 1) {
        printf("{ PROBE(f%u); }\n", current);
    } else if (form < 4) {
        print_call_of(choose_callee(NULL));
    } else if (form < 6) {
        print_condition();
        print_return();
    } else if (form == 6) {
        print_rare_path();
    } else if (form < 9) {
        print_switch(depth);
    } else if (form == 9) {
        print_condition();
        print_block(depth);
    } else if (form == 10) {
        printf("for (word i = y & 3; i > 0; i--) ");
        print_block(depth);
    } else if (form == 11) {
        print_computed_goto();
    } else if (form < 14) {
        print_use_of_stack();
    } else {
        print_live_values();
    }
}

/* These loop back to the first instruction, or start with a call. */
static void print_opening(void)
{
    const char *type = functions[current].type;

    switch (below(8)) {
    case 0:
        printf("do y >>= 1; while (y & 1);\n");
        break;
    case 1:
        printf("while (--global & 3) __asm__ volatile(\"\" ::: \"memory\");\n");
        break;
    case 2:
        if (!functions[current].counts)
            printf("if (y & 1) return f%u(MAKE_%s(x + 1), y >> 1);\n", current, type);
        break;
    case 3:
        print_call_of(choose_callee(type));
        break;
    default:
        break;
    }
}

static void print_function(void)
{
    const bool is_leaf = current < LEAVES;
    const char *type = functions[current].type = PICK(TYPES);

    functions[current].cost = 1;
    functions[current].counts = below(2);
    printf("static word calls%1$u;\nDEFINE_PROBE(f%1$u)\nDEFINE_PROBE(call%1$u)\n", current);
    printf("%1$sWHOLE %2$s f%3$u(%2$s p, word y)\n{\n", is_leaf || below(2) ? "static " : "", type,
           current);
    printf("word x = FOLD_%s(p);\n", type);
    if (functions[current].counts)
        printf("calls%u++;\n", current);
    if (is_leaf) {
        for (unsigned count = below(3); count > 0; count--)
            print_arithmetic();
        printf("return MAKE_%s(x);\n", type);
    } else {
        print_opening();
        for (unsigned count = below(4); count > 0; count--)
            print_statement(0);
        print_return();
    }
    printf("}\n\nstatic word call%1$u(word x, word y)\n{\nx = FOLD_%2$s(f%1$u(MAKE_%2$s(x), y));\n"
           "PROBE(call%1$u);\nreturn x;\n}\n\n",
           current, type);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: random_program SEED\n");
        return 2;
    }
    generator = g_rand_new_with_seed((guint32)strtoul(argv[1], NULL, 10));
    printf("#include \"generated.h\"\n\n");
    for (current = 0; current < FUNCTIONS; current++)
        print_function();
    printf("word (*const FUNCTIONS[])(word, word) = {\n");
    for (unsigned i = 0; i < FUNCTIONS; i++)
        printf("call%u,\n", i);
    printf("0};\n\nconst struct counter COUNTERS[] = {\n");
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        printf("{\"f%1$u>probe_f%1$u\", &probes_f%1$u},\n"
               "{\"call%1$u>probe_call%1$u\", &probes_call%1$u},\n",
               i);
        if (functions[i].counts)
            printf("{\"f%1$u\", &calls%1$u},\n", i);
    }
    printf("{0}};\n");
    g_rand_free(generator);
    return 0;
}
