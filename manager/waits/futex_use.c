#include "manager/waits/futex_use.h"

#include "manager/util/locked.h"

enum { MAX_FRAMES = 16 };

/* The first row that has a word of the name decides. A condition's wait often has "lock" in its
 * name too. */
static const struct {
    enum futex_use use;
    const char *words[16];
} MEANINGS[] = {
    {FUTEX_USE_CONDITION,
     {"cond", "condvar", "condition", "await", "barrier", "latch", "semaphore", "future", "channel",
      "mpsc", "mpmc", "notify", "join"}},
    {FUTEX_USE_LOCK, {"lock", "mutex", "rwlock", "spinlock", "once", "critical", "guard"}},
    {FUTEX_USE_LIKELY_CONDITION, {"atomic", "park", "parker", "parking", "sem", "notesleep"}},
    {FUTEX_USE_PASSED_ON, {"futex", "futexsleep", "syscall", "wait", "waiter", "block", "closure"}},
};

static bool starts_word(const char *text, const char *at)
{
    return at > text && g_ascii_isupper(*at) && g_ascii_islower(at[-1]);
}

/* Parameters and template arguments say nothing of what the function does. Rust's "<T as Trait>"
 * at the start of a name does. */
static GStrv words_of(const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned depth = 0;

    for (const char *next = name + (*name == '<'); *next; next++) {
        depth += *next == '<' || *next == '(';
        if (depth == 0 && starts_word(name, next))
            g_string_append_c(text, ' ');
        if (depth == 0)
            g_string_append_c(text, g_ascii_isalpha(*next) ? g_ascii_tolower(*next) : ' ');
        depth -= depth > 0 && (*next == '>' || *next == ')');
    }
    return g_strsplit(text->str, " ", -1);
}

enum futex_use futex_use_of_name(const char *function)
{
    g_auto(GStrv) words = words_of(function);

    for (size_t i = 0; i < G_N_ELEMENTS(MEANINGS); i++)
        for (char **word = words; *word; word++)
            if (g_strv_contains(MEANINGS[i].words, *word))
                return MEANINGS[i].use;
    return FUTEX_USE_UNKNOWN;
}

/* Appends the names of the frame's functions, innermost first. */
static void add_names(GPtrArray *names, struct symbol_registry *symbols, const struct stack *frame)
{
    LOCKED(&symbols->lock);
    unsigned count;

    if (frame->function) {
        g_ptr_array_add(names, (char *)profile_name(frame->function->symbol.name));
        return;
    }
    const struct symbol *inlined = symbol_file_frames(frame->module->file, frame->address, &count);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(names, (char *)(inlined[i].named ? inlined[i].name : ""));
}

enum futex_use futex_use_of(struct symbol_registry *symbols, const struct stack *stack)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    enum futex_use guess = FUTEX_USE_UNKNOWN;

    for (guint next = 0; stack && next < MAX_FRAMES; stack = stack->caller) {
        for (add_names(names, symbols, stack); next < names->len; next++) {
            const enum futex_use use = futex_use_of_name(names->pdata[next]);
            if (use == FUTEX_USE_LIKELY_CONDITION)
                guess = FUTEX_USE_CONDITION;
            else if (use != FUTEX_USE_PASSED_ON)
                return use == FUTEX_USE_UNKNOWN ? guess : use;
        }
    }
    return guess;
}
