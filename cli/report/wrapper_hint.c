#include "cli/report/wrapper_hint.h"

#include "cli/report/stacks.h"
#include "cli/term/text.h"
#include "support/patterns.h"

enum { CALLERS_OF_A_WRAPPER = 2 };

/* How often a function was the one that waited or allocated, and for whom. */
struct candidate {
    uint64_t count;
    GHashTable *callers, *lines;
};

static void candidate_free(void *pointer)
{
    struct candidate *candidate = pointer;

    g_hash_table_unref(candidate->callers);
    g_hash_table_unref(candidate->lines);
    g_free(candidate);
}

static void count_candidate(GHashTable *candidates, const struct profile *profile, uint32_t stack,
                            uint64_t count)
{
    const struct profile_frame *frame = stack_program_frame(profile, stack);
    const struct profile_frame *caller = frame ? stack_program_frame(profile, frame->caller) : NULL;

    if (!caller || !frame->symbol.name)
        return;
    struct candidate *candidate = g_hash_table_lookup(candidates, frame->symbol.name);
    if (!candidate) {
        candidate = g_new(struct candidate, 1);
        *candidate =
            (struct candidate){0, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(candidates, (void *)frame->symbol.name, candidate);
    }
    candidate->count += count;
    g_hash_table_add(candidate->callers, (void *)caller->symbol.name);
    g_hash_table_add(
        candidate->lines,
        GSIZE_TO_POINTER(frame->symbol.file ? frame->symbol.line : frame->symbol.address));
}

/* A wrapper has most of the total, from one place in it, and several functions call it. */
static void print_wrapper_hint(GHashTable *candidates, uint64_t total, const char *subject,
                               FILE *stream)
{
    GHashTableIter all;
    void *name, *value;

    for (g_hash_table_iter_init(&all, candidates); g_hash_table_iter_next(&all, &name, &value);) {
        const struct candidate *candidate = value;
        if (candidate->count <= total / 2 || g_hash_table_size(candidate->lines) > 1 ||
            g_hash_table_size(candidate->callers) < CALLERS_OF_A_WRAPPER)
            continue;
        g_autofree char *pattern = g_strdup(name);
        name_cut_parameters(pattern);
        g_autofree char *quoted = g_shell_quote(pattern);
        fputc('\n', stream);
        text_paragraph(stream, CLI_DIM, NULL,
                       "Most %s are in one function. If it is a wrapper, --through %s shows its %u "
                       "callers instead.",
                       subject, quoted, g_hash_table_size(candidate->callers));
    }
}

void print_lock_wrapper_hint(const struct profile *profile, FILE *stream)
{
    g_autoptr(GHashTable) candidates = g_hash_table_new_full(NULL, NULL, NULL, candidate_free);
    uint64_t total = 0;

    for (unsigned i = 0; i < profile->waits->len; i++) {
        const struct profile_wait *wait = PROFILE_ROW(profile->waits, wait, i);
        if (wait->contention) {
            count_candidate(candidates, profile, wait->waiter, wait->waits);
            total += wait->waits;
        }
    }
    print_wrapper_hint(candidates, total, "waits for locks", stream);
}

void print_allocator_wrapper_hint(const struct profile *profile, FILE *stream)
{
    g_autoptr(GHashTable) candidates = g_hash_table_new_full(NULL, NULL, NULL, candidate_free);
    uint64_t total = 0;

    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        count_candidate(candidates, profile, site->stack, site->allocations);
        total += site->allocations;
    }
    print_wrapper_hint(candidates, total, "allocations", stream);
}
