/* Reports of waiting: by lock, and by the stacks that waited and released. */
#include <inttypes.h>

#include "analysis/views/deadlock.h"
#include "cli/report/report.h"
#include "cli/report/stacks.h"
#include "cli/report/wrapper_hint.h"
#include "cli/term/text.h"
#include "support/format_number.h"

#define NO_WAITS "No thread had to wait for a lock or a condition."

enum { DETAILED_LOCKS = 5, STACKS_PER_LOCK = 3 };

enum { LOCK, WAITS, WAIT_NS, WAITER, HOLDER, MAX_NS, KIND, CALL, WAITER_STACK, HOLDER_STACK };

static const struct column COLUMNS[] = {
    [LOCK] = {"lock", "lock", COLUMN_TEXT, 4, 0},
    [WAITS] = {"waits", "waits", COLUMN_COUNT, 2, 0},
    [WAIT_NS] = {"wait_ns", "total", COLUMN_DURATION, 1, 0},
    [WAITER] = {"waiter", "waiter", COLUMN_TEXT, 5, 0},
    [HOLDER] = {"holder", "holder", COLUMN_TEXT, 6, 0},
    [MAX_NS] = {"max_ns", "longest", COLUMN_DURATION, 3, 1},
    [KIND] = {"kind", NULL, COLUMN_TEXT, 0, 0},
    [CALL] = {"call", "call", COLUMN_TEXT, 7, 2},
    [WAITER_STACK] = {"waiter_stack", NULL, COLUMN_LAZY, 0, 0},
    [HOLDER_STACK] = {"holder_stack", NULL, COLUMN_LAZY, 0, 0},
};

/* Rows point at these, so kinds are compared by address. */
static const char CONTENTION[] = "contention", CONDITION[] = "condition", STUCK[] = "stuck",
                  DEADLOCK[] = "deadlock";

static struct table *new_table(const struct profile *profile, bool with_stacks)
{
    struct table *table = table_new(COLUMNS, G_N_ELEMENTS(COLUMNS));
    table->expand = stack_expand;
    table->context = profile;
    if (!with_stacks)
        table->columns[WAITER_STACK].key = table->columns[HOLDER_STACK].key = NULL;
    return table;
}

static struct table_row *add_wait(struct table *table, const struct profile *profile,
                                  const struct profile_wait *wait, const char *kind)
{
    const struct profile_symbol *waiter = stack_locker(profile, wait->waiter);
    const struct profile_symbol *holder = stack_locker(profile, wait->holder);
    const union cell cells[] = {
        [LOCK] = {.text = profile_name(wait->object)},
        [WAITS] = {wait->waits},
        [WAIT_NS] = {wait->wait_ns},
        [WAITER] = {.text = waiter ? waiter->name : NULL},
        [HOLDER] = {.text = holder ? holder->name : NULL},
        [MAX_NS] = {wait->max_ns},
        [KIND] = {.text = kind},
        [CALL] = {.text = wait->function},
        [WAITER_STACK] = {wait->waiter},
        [HOLDER_STACK] = {wait->holder},
    };
    struct table_row *row = table_add(table, cells);
    table_row_add_member(row, waiter);
    return row;
}

static struct table *tabulate_finished(const struct profile *profile, bool with_stacks)
{
    struct table *table = new_table(profile, with_stacks);
    for (unsigned i = 0; i < profile->waits->len; i++) {
        const struct profile_wait *wait = PROFILE_ROW(profile->waits, wait, i);
        add_wait(table, profile, wait, wait->contention ? CONTENTION : CONDITION);
    }
    table_sort(table, WAIT_NS);
    return table;
}

/* Sums each lock's rows into its first, which has the stacks that waited longest. */
static bool starts_lock(const struct table_row *row, const void *firsts_by_kind)
{
    GHashTable *firsts = ((GHashTable *const *)firsts_by_kind)[row->cells[KIND].text == CONTENTION];
    struct table_row *first = g_hash_table_lookup(firsts, row->cells[LOCK].text);
    if (!first)
        return g_hash_table_insert(firsts, (gpointer)row->cells[LOCK].text, (gpointer)row);
    union cell *sum = first->cells;
    table_row_add_member(first, g_slist_nth_data(row->members, 0));
    sum[WAITS].number += row->cells[WAITS].number;
    sum[WAIT_NS].number += row->cells[WAIT_NS].number;
    sum[MAX_NS].number = MAX(sum[MAX_NS].number, row->cells[MAX_NS].number);
    if (!sum[HOLDER].text)
        sum[HOLDER] = row->cells[HOLDER];
    return false;
}

static int contention_first(gconstpointer a, gconstpointer b)
{
    return ((*(struct table_row *const *)b)->cells[KIND].text == CONTENTION) -
           ((*(struct table_row *const *)a)->cells[KIND].text == CONTENTION);
}

static void add_stuck(struct table *table, const struct profile *profile,
                      const struct profile_stuck *stuck, const struct profile_stuck *owner,
                      const char *kind)
{
    struct profile_wait wait = {
        .object = stuck->object,
        .function = stuck->function,
        .waiter = stuck->waiter,
        .holder = owner ? owner->waiter : PROFILE_NONE,
        .waits = 1,
        .wait_ns = stuck->wait_ns,
        .max_ns = stuck->wait_ns,
    };
    add_wait(table, profile, &wait, kind)->subject = stuck;
}

static struct table *with_unfinished(struct table *table, const struct profile *profile)
{
    g_ptr_array_sort(table->rows, contention_first);
    g_autoptr(GPtrArray) cycles = find_deadlocks(profile);
    g_autoptr(GHashTable) deadlocked = g_hash_table_new(NULL, NULL);
    for (unsigned c = 0; c < cycles->len; c++) {
        const GPtrArray *cycle = cycles->pdata[c];
        for (unsigned i = 0; i < cycle->len; i++) {
            add_stuck(table, profile, cycle->pdata[i], cycle->pdata[(i + 1) % cycle->len],
                      DEADLOCK);
            g_hash_table_add(deadlocked, cycle->pdata[i]);
        }
    }
    for (unsigned i = 0; i < profile->stuck->len; i++)
        if (!g_hash_table_contains(deadlocked, PROFILE_ROW(profile->stuck, stuck, i)))
            add_stuck(table, profile, PROFILE_ROW(profile->stuck, stuck, i), NULL, STUCK);
    return table;
}

static struct table *tabulate_stacks(const struct profile *profile)
{
    return with_unfinished(tabulate_finished(profile, true), profile);
}

static struct table *tabulate_locks(const struct profile *profile)
{
    struct table *table = tabulate_finished(profile, false);
    g_autoptr(GHashTable) conditions = g_hash_table_new(NULL, NULL),
                          locks = g_hash_table_new(NULL, NULL);
    table_keep_if(table, starts_lock, (GHashTable *[]){conditions, locks});
    table_sort(table, WAIT_NS);
    return with_unfinished(table, profile);
}

static struct table *rows_of_kind(const struct table *all, const char *kind, unsigned limit)
{
    struct table *table = new_table(all->context, false);
    for (unsigned i = 0; i < all->rows->len; i++)
        if (table_row(all, i)->cells[KIND].text == kind)
            table_add(table, table_row(all, i)->cells)->subject = table_row(all, i)->subject;
    table_keep_first(table, limit);
    return table;
}

static void print_stacks(const struct report *report, const union cell *wait)
{
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_CYAN, NULL, "%s: %s in %s, the longest %s", wait[LOCK].text,
                   duration_text(wait[WAIT_NS].number).text,
                   counted(wait[WAITS].number, "wait").text,
                   duration_text(wait[MAX_NS].number).text);
    stack_print(report->profile, (uint32_t)wait[WAITER_STACK].number, "waiting in", report->stream);
    if (wait[HOLDER_STACK].number != PROFILE_NONE)
        stack_print(report->profile, (uint32_t)wait[HOLDER_STACK].number,
                    wait[KIND].text == CONTENTION ? "released by" : "woken by", report->stream);
}

static void print_worst_stacks(const struct report *report, const struct table *locks)
{
    struct table *waits = tabulate_finished(report->profile, true);
    for (unsigned l = 0; l < MIN(locks->rows->len, DETAILED_LOCKS); l++) {
        const union cell *lock = table_row(locks, l)->cells;
        for (unsigned i = 0, shown = 0; i < waits->rows->len && shown < STACKS_PER_LOCK; i++) {
            const union cell *wait = table_row(waits, i)->cells;
            if (wait[LOCK].text == lock[LOCK].text && wait[KIND].text == lock[KIND].text) {
                print_stacks(report, wait);
                shown++;
            }
        }
    }
    table_free(waits);
}

static void print_finished(const struct report *report, const struct table *all, const char *kind,
                           bool by_stack)
{
    struct table *table = rows_of_kind(all, kind, report->top);
    if (table->rows->len > 0)
        text_heading(report->stream,
                     kind == CONTENTION
                         ? "Contention"
                         : "Conditions, barriers and joins, where waiting is the purpose");
    else if (kind == CONTENTION && report->profile->stuck->len == 0)
        text_heading(report->stream, "No contention");

    if (by_stack) {
        for (unsigned i = 0; i < table->rows->len; i++)
            print_stacks(report, table_row(table, i)->cells);
        table_print_left_out(table, report->stream);
    } else {
        if (kind == CONDITION) {
            table->columns[LOCK].heading = "object";
            table->columns[HOLDER].heading = "woken by";
        }
        table_print_text(table, report->stream);
        if (kind == CONTENTION)
            print_worst_stacks(report, table);
    }
    table_free(table);
}

/* Returns a text such as "12 (worker)". The caller frees it. */
static char *thread_text(const struct profile *profile, uint64_t tid)
{
    for (unsigned i = profile->threads->len; i-- > 0;) {
        const struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);
        if (thread->tid == tid && thread->name && !thread->folded_threads)
            return id_and_name(tid, thread->name);
    }
    return id_and_name(tid, NULL);
}

static void print_stuck(const struct report *report, const struct profile_stuck *stuck)
{
    g_autofree char *waiter = thread_text(report->profile, stuck->tid);
    g_autofree char *owner = thread_text(report->profile, stuck->owner_tid);
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_CYAN, NULL, "Thread %s waits for %s%s%s: %s in %s", waiter,
                   profile_name(stuck->object), stuck->owner_tid ? ", held by thread " : "",
                   stuck->owner_tid ? owner : "", duration_text(stuck->wait_ns).text,
                   profile_name(stuck->function));
    stack_print(report->profile, stuck->waiter, "waiting in", report->stream);
}

static void print_deadlock(const struct report *report, const GPtrArray *cycle)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < cycle->len; i++) {
        const struct profile_stuck *stuck = cycle->pdata[i];
        g_string_append_printf(text, "thread %" PRIu64 " → %s → ", stuck->tid,
                               profile_name(stuck->object));
    }
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_RED, NULL, "Deadlock: %sthread %" PRIu64, text->str,
                   ((const struct profile_stuck *)cycle->pdata[0])->tid);
    for (unsigned i = 0; i < cycle->len; i++)
        print_stuck(report, cycle->pdata[i]);
}

/* A deadlock comes first, and whole, whatever the filter and the limit. */
static void print_waits(const struct report *report, const struct table *all, bool by_stack)
{
    g_autoptr(GPtrArray) cycles = find_deadlocks(report->profile);
    for (unsigned i = 0; i < cycles->len; i++)
        print_deadlock(report, cycles->pdata[i]);

    struct table *stuck = rows_of_kind(all, STUCK, report->top);
    if (stuck->rows->len > 0)
        text_heading(report->stream, "Still waiting at the end");
    for (unsigned i = 0; i < stuck->rows->len; i++)
        print_stuck(report, table_row(stuck, i)->subject);
    table_print_left_out(stuck, report->stream);
    table_free(stuck);

    print_finished(report, all, CONTENTION, by_stack);
    print_finished(report, all, CONDITION, by_stack);
}

static void print_by_lock(const struct report *report, struct table *table)
{
    print_waits(report, table, false);
    print_lock_wrapper_hint(report->profile, report->stream);
}

static void print_by_stack(const struct report *report, struct table *table)
{
    print_waits(report, table, true);
}

const struct report_view lock_view = {"lock", NO_WAITS, tabulate_locks, print_by_lock, true};
const struct report_view lock_stack_view = {"lock-stack", NO_WAITS, tabulate_stacks, print_by_stack,
                                            true};
