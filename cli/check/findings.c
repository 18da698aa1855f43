#include "cli/check/findings.h"

#include <inttypes.h>

#include "cli/term/progress.h"
#include "cli/term/terminal.h"

static const char *const NAMES[FINDING_KINDS] = {
    "framing", "reference", "value",      "nesting", "depth",
    "flow",    "async",     "scheduling", "loss",    "warning",
};

struct findings {
    FILE *stream;
    const char *path;
    uint64_t shown_per_kind;
    uint64_t counts[FINDING_KINDS];
    struct disk_sort *repairs;
    bool proposed[REPAIR_ACTIONS];
};

struct findings *findings_new(FILE *stream, const char *path, uint64_t shown_per_kind)
{
    struct findings *findings = g_new(struct findings, 1);
    *findings = (struct findings){.stream = stream, .path = path, .shown_per_kind = shown_per_kind};
    return findings;
}

struct findings *findings_new_silent(struct disk_sort *repairs)
{
    struct findings *findings = findings_new(NULL, NULL, 0);
    findings->repairs = repairs;
    return findings;
}

void findings_free(struct findings *findings)
{
    g_free(findings);
}

void findings_print(const struct findings *findings, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *path = cli_printable(findings->path), *printable = cli_printable(text);
    cli_progress_clear();
    fprintf(findings->stream, "%s%s:%s %s\n", cli_style(findings->stream, CLI_BOLD), path,
            cli_style(findings->stream, CLI_PLAIN), printable);
}

void findings_add(struct findings *findings, enum finding_kind kind, uint64_t offset,
                  const char *format, ...)
{
    if (findings->counts[kind]++ >= findings->shown_per_kind)
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    findings_print(findings, "offset %" PRIu64 ": %s: %s", offset, NAMES[kind], text);
}

void findings_repair(struct findings *findings, enum repair_action action, uint64_t offset,
                     uint64_t value)
{
    findings->proposed[action] = true;
    if (findings->repairs)
        disk_sort_add(findings->repairs, &(struct repair){offset, value, action});
}

bool findings_collect_repairs(const struct findings *findings)
{
    return findings->repairs != NULL;
}

bool findings_propose(const struct findings *findings, enum repair_action action)
{
    return findings->proposed[action];
}

uint64_t findings_finish(const struct findings *findings)
{
    uint64_t problems = 0;
    for (int kind = 0; kind < FINDING_KINDS; kind++) {
        uint64_t count = findings->counts[kind];
        if (count > findings->shown_per_kind)
            findings_print(findings, "%s: %" PRIu64 " more; --all shows them", NAMES[kind],
                           count - findings->shown_per_kind);
        problems += kind == FINDING_WARNING ? 0 : count;
    }
    return problems;
}
