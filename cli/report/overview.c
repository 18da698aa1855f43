#include "cli/report/overview.h"

#include "analysis/views/corrected.h"
#include "analysis/views/cpu_usage.h"
#include "analysis/views/time_parts.h"
#include "cli/report/report_header.h"
#include "cli/report/sample_notes.h"
#include "cli/report/stacks.h"
#include "cli/report/wait_notes.h"
#include "cli/term/text.h"
#include "support/format_number.h"

enum {
    ENOUGH_SAMPLES = 50, /* with fewer, the times of calls say more */
    SMALL_DIVISOR = 50,  /* a smaller part of the time gets no rows */
    SCREEN_LINES = 28,   /* for all parts together */
    PART_LINES = 3,      /* besides its rows */
    WAITING_ROWS = 3,
    WELL_SAMPLED_PERCENT = 80,
    FEWEST_RUNNING_ROWS = 5,
    MOST_RUNNING_ROWS = 15,
};

/* A part of the threads' time is one of enum off_cpu_kind, or one of these. */
enum { PART_RUNNING = OFF_CPU_KINDS, PART_STALLED, PARTS };

static const struct {
    const char *heading, *phrase;
} NAMES[PARTS] = {
    [PART_RUNNING] = {"Running", "running"},
    [OFF_CPU_LOCK] = {"Waiting for locks", "waiting for locks"},
    [OFF_CPU_IO] = {"Waiting for I/O", "waiting for I/O"},
    [OFF_CPU_IDLE] = {"Idle, in conditions, sleeps, polls and joins", "idle"},
    [OFF_CPU_OTHER] = {"Blocked elsewhere", "blocked elsewhere"},
    [OFF_CPU_RUNNABLE] = {"Runnable, but preempted", "runnable"},
    [PART_STALLED] = {NULL, "waiting for fxtprof"},
};

struct parts {
    uint64_t ns[PARTS];
};

struct overview {
    const struct report *report;
    const struct profile *profile;
    struct parts threads;
    uint64_t whole_ns;
    bool shows_address, shows_rough;
};

/* A wait for the manager is among the waits that no hook sees. */
static struct parts parts_of(uint64_t whole_ns, const uint64_t *off_cpu_ns, uint64_t stall_ns)
{
    const struct time_parts split = time_parts_of(whole_ns, off_cpu_ns);
    struct parts parts = {.ns[PART_RUNNING] = split.running_ns};

    memcpy(parts.ns, split.off_cpu_ns, sizeof split.off_cpu_ns);
    parts.ns[PART_STALLED] = MIN(stall_ns, parts.ns[OFF_CPU_OTHER]);
    parts.ns[OFF_CPU_OTHER] -= parts.ns[PART_STALLED];
    return parts;
}

static struct parts parts_of_thread(const struct profile *profile, unsigned index)
{
    const struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, index);

    return parts_of(thread->lifetime_ns, thread->off_cpu_ns, profile_manager_ns(thread));
}

static struct overview add_up(const struct profile *profile)
{
    struct overview overview = {.profile = profile};

    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct parts parts = parts_of_thread(profile, i);
        for (int part = 0; part < PARTS; part++) {
            overview.threads.ns[part] += parts.ns[part];
            overview.whole_ns += parts.ns[part];
        }
    }
    return overview;
}

bool overview_is_possible(const struct profile *profile)
{
    return profile->samples->len > 0 || add_up(profile).whole_ns > 0;
}

static void print_division(const struct overview *overview)
{
    static const int ORDER[PARTS] = {PART_RUNNING,  OFF_CPU_LOCK,     OFF_CPU_IO,  OFF_CPU_IDLE,
                                     OFF_CPU_OTHER, OFF_CPU_RUNNABLE, PART_STALLED};
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < PARTS; i++) {
        const double percent = percent_of(overview->threads.ns[ORDER[i]], overview->whole_ns);
        if (ORDER[i] == PART_RUNNING || percent >= 0.5)
            g_string_append_printf(text, "%s %.0f%% %s", i ? "," : "", percent,
                                   NAMES[ORDER[i]].phrase);
    }
    text_paragraph(overview->report->stream, CLI_BOLD, "Threads", "%s in all:%s",
                   duration_text(overview->whole_ns).text, text->str);
}

enum { NAME, SHARE, TIME, TOTAL_SHARE, COUNT, DETAIL, COLUMNS };

/* The texts are headings. `count` is NULL where there is nothing to count. */
static struct table *new_table(const char *name, const char *count, const char *detail,
                               enum column_type detail_type)
{
    const struct column columns[COLUMNS] = {
        [NAME] = {name, name, COLUMN_TEXT, 5, 0},
        [SHARE] = {"share", "share", COLUMN_PERCENT, 1, 0},
        [TIME] = {"time", "time", COLUMN_DURATION, 2, 0},
        [TOTAL_SHARE] = {"with callees", "with callees", COLUMN_PERCENT, 0, 3},
        [COUNT] = {"count", count, COLUMN_COUNT, count ? 4 : 0, 2},
        [DETAIL] = {"detail", detail, detail_type, 6, 1},
    };

    return table_new(columns, COLUMNS);
}

static struct table *sampled_functions(const struct profile *profile)
{
    struct table *table = new_table("function", NULL, "source", COLUMN_PATH);
    struct cpu_usage *usage = cpu_usage_new(profile);

    table->columns[TOTAL_SHARE].place = 3;
    for (unsigned i = 0; i < usage->functions->len; i++) {
        const struct cpu_row *row = usage->functions->pdata[i];
        const char *source = symbol_source_text(table, row->symbol);
        const union cell cells[COLUMNS] = {
            [NAME] = {.text = row->function->name},
            [TIME] = {row->self.ns},
            [TOTAL_SHARE] = {.real = percent_of(row->total.ns, usage->all.ns)},
            [DETAIL] = {.text = source ? source : profile_module_path(profile, row->symbol)},
        };
        table_add(table, cells);
    }
    cpu_usage_free(usage);
    return table;
}

static struct table *timed_functions(const struct profile *profile, int part)
{
    struct table *table = new_table("function", "calls", "source", COLUMN_PATH);
    g_autofree struct corrected *times = corrected_functions(profile);

    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        struct parts parts =
            parts_of(function->self_ns, function->off_cpu_ns, function->stall_self_ns);
        const uint64_t correction_ns =
            function->self_ns - MIN(function->self_ns, times[i].self_ns + parts.ns[PART_STALLED]);
        parts.ns[PART_RUNNING] -= MIN(parts.ns[PART_RUNNING], correction_ns);
        const union cell cells[COLUMNS] = {
            [NAME] = {.text = profile_name(function->symbol.name)},
            [TIME] = {parts.ns[part]},
            [COUNT] = {function->calls},
            [DETAIL] = {.text = symbol_source_text(table, &function->symbol)},
        };
        const bool is_rough = part == PART_RUNNING && correction_ns > parts.ns[PART_RUNNING];
        table_add(table, cells)->tag = function->muted ? "muted" : is_rough ? "rough" : NULL;
    }
    return table;
}

/* The threads of a pool have one name, and so one row. */
static struct table *threads_by_name(const struct profile *profile, int part)
{
    struct table *table = new_table("thread", "threads", "process", COLUMN_TEXT);

    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);
        union cell *sum = table_group(table, thread->name, profile_name(thread->name))->cells;
        const bool is_one_process = sum[COUNT].number == 0 || sum[DETAIL].text == thread->process;
        sum[DETAIL].text = is_one_process ? thread->process : NULL;
        sum[TIME].number += parts_of_thread(profile, i).ns[part];
        sum[COUNT].number += profile_threads_in_row(thread);
    }
    return table;
}

static void add_waiter(struct table *table, GHashTable *rows, const struct profile *profile,
                       const struct profile_wait *wait)
{
    const struct profile_symbol *locker = stack_locker(profile, wait->waiter);
    const char *waiter = locker ? locker->name : NULL;
    char *key = g_strdup_printf("%p %s", (const void *)waiter, profile_name(wait->object));
    struct table_row *row = g_hash_table_lookup(rows, key);

    row = row ? row : table_add(table, NULL);
    g_hash_table_insert(rows, key, row);
    row->cells[NAME].text = profile_name(wait->object);
    row->cells[DETAIL].text = waiter;
    row->cells[TIME].number += wait->wait_ns;
    row->cells[COUNT].number += wait->waits;
}

static struct table *locks_by_waiter(const struct profile *profile)
{
    struct table *table = new_table("lock", "waits", "waiter", COLUMN_TEXT);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    table->columns[DETAIL].drop_order = 0;
    for (unsigned i = 0; i < profile->waits->len; i++)
        if (PROFILE_ROW(profile->waits, wait, i)->contention)
            add_waiter(table, rows, profile, PROFILE_ROW(profile->waits, wait, i));
    for (unsigned i = 0; i < profile->stuck->len; i++) {
        const struct profile_wait wait =
            profile_wait_of_stuck(PROFILE_ROW(profile->stuck, stuck, i));
        if (wait.contention)
            add_waiter(table, rows, profile, &wait);
    }
    return table;
}

static void add_call(struct table *table, GHashTable *rows, const struct profile *profile,
                     const struct profile_wait *wait)
{
    const char *name =
        table_printf(table, "%s, %s", profile_name(wait->function), profile_name(wait->object));

    add_waiter(table, rows, profile,
               &(struct profile_wait){name, .waiter = wait->waiter, .waits = wait->waits,
                                      .wait_ns = wait->wait_ns});
}

/* The calls of one kind, other than those for locks, by what they waited for and who made them. */
static struct table *calls_by_caller(const struct profile *profile, enum off_cpu_kind kind)
{
    struct table *table = new_table("call", "calls", "function", COLUMN_TEXT);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    table->columns[DETAIL].drop_order = 0;
    for (unsigned i = 0; i < profile->io->len; i++) {
        const struct profile_io *io = PROFILE_ROW(profile->io, io, i);
        if (off_cpu_kind_of(io->awaits) == kind)
            add_call(table, rows, profile,
                     &(struct profile_wait){io->target, io->call, .waiter = io->stack,
                                            .waits = io->calls, .wait_ns = io->blocked_ns});
    }
    for (unsigned i = 0; kind == OFF_CPU_IDLE && i < profile->waits->len; i++)
        if (!PROFILE_ROW(profile->waits, wait, i)->contention)
            add_call(table, rows, profile, PROFILE_ROW(profile->waits, wait, i));
    for (unsigned i = 0; kind == OFF_CPU_IDLE && i < profile->stuck->len; i++) {
        const struct profile_stuck *stuck = PROFILE_ROW(profile->stuck, stuck, i);
        const struct profile_wait wait = profile_wait_of_stuck(stuck);
        if (!awaits_io(stuck->awaits) && off_cpu_kind_of(stuck->awaits) == kind)
            add_call(table, rows, profile, &wait);
    }
    return table;
}

static uint64_t time_in(const struct table *table)
{
    uint64_t ns = 0;

    for (unsigned i = 0; i < table->rows->len; i++)
        ns += table_row(table, i)->cells[TIME].number;
    return ns;
}

static bool uses_samples(const struct profile *profile)
{
    const uint64_t samples = profile_sample_count(profile);

    return samples >= ENOUGH_SAMPLES || (samples > 0 && profile->functions->len == 0);
}

/* Frees the table, and returns NULL, unless it has most of the part. */
static struct table *if_it_explains(const struct overview *overview, int part, struct table *table)
{
    if (part == PART_RUNNING ? table->rows->len > 0
                             : time_in(table) > overview->threads.ns[part] / 2)
        return table;
    table_free(table);
    return NULL;
}

/* The waits themselves explain a part best, then the recorded calls, and then threads. */
static struct table *explain(const struct overview *overview, int part)
{
    const struct profile *profile = overview->profile;
    struct table *table = NULL;

    if (part == PART_RUNNING && uses_samples(profile))
        return sampled_functions(profile);
    if (part == OFF_CPU_LOCK)
        table = if_it_explains(overview, part, locks_by_waiter(profile));
    else if (part < OFF_CPU_RUNNABLE)
        table = if_it_explains(overview, part, calls_by_caller(profile, (enum off_cpu_kind)part));
    if (!table)
        table = if_it_explains(overview, part, timed_functions(profile, part));
    return table ? table : threads_by_name(profile, part);
}

static bool has_time(const struct table_row *row, const void *unused)
{
    (void)unused;
    return row->cells[TIME].number > 0;
}

static void print_heading(const struct overview *overview, int part)
{
    const uint64_t ns = overview->threads.ns[part];
    g_autoptr(GString) text = g_string_new(NAMES[part].heading);

    if (overview->whole_ns > 0)
        g_string_append_printf(text, ": %s", duration_text(ns).text);
    if (part == PART_RUNNING && uses_samples(overview->profile))
        g_string_append_printf(
            text, ", from %s%s", counted(profile_sample_count(overview->profile), "sample").text,
            overview->profile->run.samples_omit_kernel ? " outside the kernel" : "");
    text_heading(overview->report->stream, text->str);
}

static void print_part(struct overview *overview, int part, unsigned rows)
{
    struct table *table = explain(overview, part);
    const uint64_t whole_ns = time_in(table);

    table_keep_if(table, has_time, NULL);
    table_sort(table, TIME);
    table_keep_first(table, rows);
    table->rows_left_out = 0;
    for (unsigned i = 0; i < table->rows->len; i++) {
        struct table_row *row = table_row(table, i);
        row->cells[SHARE].real = percent_of(row->cells[TIME].number, whole_ns);
        overview->shows_address |=
            name_is_address(row->cells[NAME].text) || name_is_address(row->cells[DETAIL].text);
        overview->shows_rough |= g_strcmp0(row->tag, "rough") == 0;
    }
    print_heading(overview, part);
    table_print_text(table, overview->report->stream);
    table_free(table);
}

/* Lists the parts that are worth rows, and returns their number. The largest comes first, but
 * runnable and idle time come last. However large an idle pool is, it makes no other part small. */
static unsigned choose_parts(const struct overview *overview, int chosen[PARTS])
{
    const uint64_t *ns = overview->threads.ns;
    const uint64_t small_ns = (overview->whole_ns - ns[OFF_CPU_IDLE]) / SMALL_DIVISOR;
    unsigned count = 0;

    for (int part = PART_RUNNING; part >= 0; part--) {
        if (part == OFF_CPU_IDLE || part == OFF_CPU_RUNNABLE ||
            (part != PART_RUNNING && ns[part] <= small_ns))
            continue;
        unsigned place = count++;
        for (; place > 0 && ns[chosen[place - 1]] < ns[part]; place--)
            chosen[place] = chosen[place - 1];
        chosen[place] = part;
    }
    /* Some preemption is normal. */
    if (ns[OFF_CPU_RUNNABLE] > MAX(small_ns, ns[PART_RUNNING] / 10))
        chosen[count++] = OFF_CPU_RUNNABLE;
    if (ns[OFF_CPU_IDLE] > small_ns)
        chosen[count++] = OFF_CPU_IDLE;
    return count;
}

/* The rows of the running part add up to the sampled time, which can be well short of the whole. */
static void print_unsampled_time(const struct overview *overview)
{
    const struct profile *profile = overview->profile;
    const uint64_t running_ns = overview->threads.ns[PART_RUNNING];
    const uint64_t sampled_ns = profile_sampled_ns(profile);

    if (!uses_samples(profile) || !profile->run.has_scheduling || profile->run.samples_omit_kernel)
        return;
    if (percent_of(sampled_ns, running_ns) < (double)WELL_SAMPLED_PERCENT)
        text_paragraph(overview->report->stream, CLI_DIM, NULL,
                       "Samples cover %s of the running time: they miss a run's start, and short "
                       "threads.",
                       duration_text(sampled_ns).text);
}

static void print_slowest_calls(const struct report *report, unsigned rows)
{
    struct table *table = call_view.tabulate(report->profile);

    table_keep_first(table, rows);
    if (table->rows->len > 0) {
        text_heading(report->stream, "Slowest calls with values (--by call)");
        table->rows_left_out = 0;
        table_print_text(table, report->stream);
    }
    table_free(table);
}

static void print_advice(const struct overview *overview)
{
    const struct profile *profile = overview->profile;
    FILE *stream = overview->report->stream;

    fputc('\n', stream);
    if (overview->whole_ns > 0 && !profile->run.has_scheduling)
        text_paragraph(stream, CLI_DIM, NULL, NO_SCHEDULING);
    print_unsampled_time(overview);
    if (overview->shows_rough)
        text_paragraph(stream, CLI_DIM, NULL, "A rough time is mostly correction.");
    if (overview->shows_address)
        print_address_hint(stream);
    if (profile->functions->len == 0 && !profile->run.observed)
        text_paragraph(stream, CLI_DIM, NULL, "%s",
                       profile->samples->len > 0 && !profile->run.patch
                           ? "To count and time every call as well, record with `-P auto`."
                           : no_calls_advice(profile));
    if (profile->functions->len > 0 || profile->samples->len > 0)
        text_paragraph(stream, CLI_DIM, NULL, "For more, add --by %s%sthread, lock, io or heap.",
                       profile->functions->len > 0 ? "function, " : "",
                       profile->samples->len > 0 ? "cpu, line, " : "");
}

void overview_print(const struct report *report, bool has_top)
{
    struct overview overview = add_up(report->profile);
    int parts[PARTS];
    const unsigned count = choose_parts(&overview, parts);
    const int lines_left =
        SCREEN_LINES - PART_LINES - (int)(count - 1) * (PART_LINES + WAITING_ROWS);
    const unsigned running_rows =
        (unsigned)CLAMP(lines_left, FEWEST_RUNNING_ROWS, MOST_RUNNING_ROWS);
    /* With so many parts, one row fewer for each keeps them on the screen. */
    const unsigned waiting_rows = WAITING_ROWS - (lines_left < FEWEST_RUNNING_ROWS);

    overview.report = report;
    if (overview.whole_ns > 0)
        print_division(&overview);
    print_unfinished_waits_briefly(report);
    for (unsigned i = 0; i < count; i++) {
        const unsigned rows = parts[i] == PART_RUNNING ? running_rows : waiting_rows;
        print_part(&overview, parts[i], has_top ? report->top : rows);
    }
    print_slowest_calls(report, has_top ? report->top : WAITING_ROWS);
    print_advice(&overview);
}
