/* Reports of waiting: by lock, and by the stacks that waited and released. */
#include "analysis/views/unfinished.h"
#include "base/units.h"
#include "cli/report/report.h"
#include "cli/report/stacks.h"
#include "cli/report/wait_notes.h"
#include "cli/report/wrapper_hint.h"
#include "cli/term/text.h"
#include "support/format_number.h"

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
                  DEADLOCK[] = "deadlock", IDLE[] = "idle";

static struct table *new_table(const struct profile *profile, bool with_stacks)
{
    return stacks_table_new(COLUMNS, G_N_ELEMENTS(COLUMNS), profile, with_stacks);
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
    row->tag = wait->estimated ? "estimated" : NULL;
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
    first->tag = first->tag ? first->tag : row->tag;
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
    struct profile_wait wait = profile_wait_of_stuck(stuck);

    wait.holder = owner ? owner->waiter : PROFILE_NONE;
    if (!awaits_io(stuck->awaits))
        add_wait(table, profile, &wait, kind);
}

static struct table *with_unfinished(struct table *table, const struct profile *profile)
{
    g_ptr_array_sort(table->rows, contention_first);
    g_autoptr(unfinished_waits) unfinished = unfinished_new(profile);
    for (unsigned c = 0; c < unfinished->deadlocks->len; c++) {
        const GPtrArray *cycle = unfinished->deadlocks->pdata[c];
        for (unsigned i = 0; i < cycle->len; i++)
            add_stuck(table, profile, cycle->pdata[i], cycle->pdata[(i + 1) % cycle->len],
                      DEADLOCK);
    }
    for (unsigned i = 0; i < profile->stuck->len; i++)
        if (unfinished->verdicts[i] != VERDICT_DEADLOCK)
            add_stuck(table, profile, PROFILE_ROW(profile->stuck, stuck, i), NULL,
                      unfinished->verdicts[i] == VERDICT_STUCK ? STUCK : IDLE);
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

static void print_stacks(const struct report *report, const struct table_row *row)
{
    const union cell *wait = row->cells;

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
                print_stacks(report, table_row(waits, i));
                shown++;
            }
        }
    }
    table_free(waits);
}

/* Returns whether it has shown an estimate. */
static bool print_finished(const struct report *report, const struct table *all, const char *kind,
                           bool by_stack)
{
    struct table *table = table_select(all, KIND, kind);
    bool has_estimate = false;

    table_keep_first(table, report->top);
    for (unsigned i = 0; i < table->rows->len; i++)
        has_estimate |= table_row(table, i)->tag != NULL;
    if (table->rows->len > 0)
        text_heading(report->stream,
                     kind == CONTENTION
                         ? "Contention"
                         : "Conditions, barriers and joins, where waiting is the purpose");

    if (by_stack) {
        for (unsigned i = 0; i < table->rows->len; i++)
            print_stacks(report, table_row(table, i));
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
    return has_estimate;
}

static bool has_contention(const struct profile *profile)
{
    for (unsigned i = 0; i < profile->waits->len; i++)
        if (PROFILE_ROW(profile->waits, wait, i)->contention)
            return true;
    for (unsigned i = 0; i < profile->stuck->len; i++)
        if (PROFILE_ROW(profile->stuck, stuck, i)->awaits <= AWAITS_LOCK)
            return true;
    return false;
}

/* A report without locks must not pass for one without waits. */
static void print_other_waits(const struct report *report)
{
    uint64_t blocked_ns = 0;

    for (unsigned i = 0; i < report->profile->io->len; i++)
        blocked_ns += PROFILE_ROW(report->profile->io, io, i)->blocked_ns;
    if (blocked_ns >= NS_PER_MS)
        text_paragraph(report->stream, CLI_PLAIN, NULL,
                       "Threads waited %s in I/O, sleeps and polls; see --by io.",
                       duration_text(blocked_ns).text);
}

static void print_waits(const struct report *report, const struct table *all, bool by_stack)
{
    print_unfinished_waits(report);
    if (!has_contention(report->profile)) {
        print_absence(report, OFF_CPU_LOCK, "No contention.", "No wait for a lock was recorded.");
        print_other_waits(report);
    }
    bool has_estimate = print_finished(report, all, CONTENTION, by_stack);
    has_estimate |= print_finished(report, all, CONDITION, by_stack);
    if (has_estimate) {
        fputc('\n', report->stream);
        text_paragraph(report->stream, CLI_DIM, NULL, ESTIMATED_WAITS);
    }
    print_unexplained_time(report);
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

const struct report_view lock_view = {"lock", NULL, tabulate_locks, print_by_lock, true, true};
const struct report_view lock_stack_view = {
    "lock-stack", NULL, tabulate_stacks, print_by_stack, true, true, .print_row = print_stacks};
