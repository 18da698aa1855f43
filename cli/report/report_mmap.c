/* Reports of mappings: by the function that called mmap, and by its full stack. Each kind of
 * mapping has rows of its own, and in text a table of its own. */
#include "analysis/views/function_names.h"
#include "cli/report/report.h"
#include "cli/report/stacks.h"
#include "cli/term/text.h"
#include "support/format_number.h"

#define NO_MAPPINGS                                                                                \
    "No calls of mmap were recorded. What malloc maps is in --by heap; what libc and the loader "  \
    "map for themselves, such as code and threads' stacks, is not seen."

enum { STACKS_IN_BRIEF = 3 };

enum { FUNCTION, MAPPINGS, BYTES, PEAK_BYTES, LIVE_BYTES, KIND, SOURCE, STACK };

static const struct column COLUMNS[] = {
    [FUNCTION] = {"function", "function", COLUMN_TEXT, 5, 0},
    [MAPPINGS] = {"mappings", "mappings", COLUMN_COUNT, 2, 1},
    [BYTES] = {"bytes", "bytes", COLUMN_BYTES, 1, 0},
    [PEAK_BYTES] = {"peak_bytes", "peak", COLUMN_BYTES, 3, 0},
    [LIVE_BYTES] = {"live_bytes", "live", COLUMN_BYTES, 4, 0},
    [KIND] = {"kind", NULL, COLUMN_TEXT, 0, 0},
    [SOURCE] = {"source", "source", COLUMN_PATH, 6, 2},
    [STACK] = {"stack", NULL, COLUMN_LAZY, 0, 0},
};

static const struct kind {
    const char *name, *heading;
} KINDS[MMAP_KINDS] = {
    [MMAP_ANONYMOUS] = {"anonymous", "Anonymous memory, which is resident once it is touched"},
    [MMAP_FILE] = {"file", "Mapped files, whose pages the kernel shares and can take back"},
    [MMAP_RESERVED] = {"reserved", "Reserved addresses (PROT_NONE), which take no memory"},
};

static void add_site(struct table_row *row, const struct profile_mapping *site)
{
    union cell *sum = row->cells;
    sum[MAPPINGS].number += site->mappings;
    sum[BYTES].number += site->bytes;
    sum[PEAK_BYTES].number += site->peak_bytes;
    sum[LIVE_BYTES].number += site->live_bytes;

    /* A function's source line is that of its largest site. */
    const struct profile_mapping *largest = row->subject;
    if (!largest || site->bytes > largest->bytes)
        row->subject = site;
}

/* Each kind has groups of its own. Their keys are the first bytes of the function or the symbol. */
static const void *group_of(const void *subject, uint32_t kind)
{
    return subject ? (const char *)subject + kind : KINDS[kind].name;
}

static struct table *tabulate(const struct profile *profile, bool by_stack)
{
    struct table *table = stacks_table_new(COLUMNS, G_N_ELEMENTS(COLUMNS), profile, by_stack);

    struct function_names *names = function_names_new(profile);
    for (unsigned i = 0; i < profile->mappings->len; i++) {
        const struct profile_mapping *site = PROFILE_ROW(profile->mappings, mapping, i);
        if (site->kind >= MMAP_KINDS)
            continue;
        const struct profile_symbol *symbol = stack_top(profile, site->stack);
        const void *subject =
            symbol && !by_stack ? (const void *)names->of_frame[site->stack] : symbol;
        struct table_row *row = table_group(table, group_of(subject, site->kind),
                                            profile_name(symbol ? symbol->name : NULL));
        table_row_add_member(row, symbol);
        add_site(row, site);
    }
    for (unsigned i = 0; i < table->rows->len; i++) {
        const struct profile_mapping *largest = table_row(table, i)->subject;
        union cell *sum = table_row(table, i)->cells;
        sum[KIND].text = KINDS[largest->kind].name;
        sum[SOURCE].text = stack_source_text(table, profile, largest->stack);
        sum[STACK].number = largest->stack;
    }
    function_names_free(names);
    table_sort(table, BYTES);
    table_sort(table, KIND);
    return table;
}

static struct table *tabulate_functions(const struct profile *profile)
{
    return tabulate(profile, false);
}

static struct table *tabulate_stacks(const struct profile *profile)
{
    return tabulate(profile, true);
}

static void print_stack(const struct report *report, const union cell *site)
{
    fputc('\n', report->stream);
    text_paragraph(
        report->stream, CLI_CYAN, NULL, "%s in %s; %s at the peak; %s live at the end",
        bytes_text(site[BYTES].number).text, counted(site[MAPPINGS].number, "mapping").text,
        bytes_text(site[PEAK_BYTES].number).text, bytes_text(site[LIVE_BYTES].number).text);
    stack_print(report->profile, (uint32_t)site[STACK].number, "mapped in", report->stream);
}

static void print_stacks(const struct report *report, const struct table *stacks)
{
    for (unsigned i = 0; i < stacks->rows->len && !ferror(report->stream); i++)
        print_stack(report, table_row(stacks, i)->cells);
    table_print_left_out(stacks, report->stream);
}

static void print_legend(const struct report *report)
{
    const struct profile *profile = report->profile;

    fputc('\n', report->stream);
    if (profile_find_note(profile, PROFILE_EVENTS_LOST) ||
        profile_find_note(profile, PROFILE_THREADS_LOST) ||
        profile_find_note(profile, PROFILE_RINGS_WRAPPED))
        text_paragraph(
            report->stream, CLI_YELLOW, NULL,
            "The trace lacks some events, so mappings may be missing, and one whose munmap "
            "is missing looks live.");
    text_paragraph(report->stream, CLI_DIM, NULL,
                   "The peak is when the process had the most of that kind. Live bytes were still "
                   "mapped at the end. What malloc maps is not here, but in --by heap.");
}

static void print_kinds(const struct report *report, const struct table *table, bool by_stack)
{
    for (enum mmap_kind kind = 0; kind < MMAP_KINDS; kind++) {
        struct table *part = table_select(table, KIND, KINDS[kind].name);
        if (part->rows->len > 0)
            text_heading(report->stream, KINDS[kind].heading);
        table_keep_first(part, report->top);
        if (by_stack)
            print_stacks(report, part);
        else
            table_print_text(part, report->stream);
        table_free(part);
    }
    print_legend(report);
}

static void print_by_function(const struct report *report, struct table *table)
{
    print_kinds(report, table, false);
    struct table *all = tabulate_stacks(report->profile);
    report_filter(report, all);
    struct table *stacks = table_select(all, KIND, KINDS[MMAP_ANONYMOUS].name);
    table_sort(stacks, PEAK_BYTES);
    for (unsigned i = 0; i < MIN(stacks->rows->len, STACKS_IN_BRIEF); i++) {
        if (table_row(stacks, i)->cells[PEAK_BYTES].number == 0)
            break;
        if (i == 0)
            text_heading(report->stream, "The most anonymous memory at the peak (--by mmap-stack "
                                         "--sort peak has all)");
        print_stack(report, table_row(stacks, i)->cells);
    }
    table_free(stacks);
    table_free(all);
}

static void print_by_stack(const struct report *report, struct table *table)
{
    print_kinds(report, table, true);
}

const struct report_view mmap_view = {
    "mmap", NO_MAPPINGS, tabulate_functions, print_by_function, true, .needs_profile = true};
const struct report_view mmap_stack_view = {"mmap-stack",   NO_MAPPINGS, tabulate_stacks,
                                            print_by_stack, true,        .needs_profile = true};
