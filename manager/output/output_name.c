#include "manager/output/output_name.h"

#include <string.h>

#include "base/fatal_calls.h"
#include "fxt/file/output.h"
#include "protocol/settings.h"

#define DEFAULT_NAME "fxtprof-%n-%p.fxt"

const char *host_name(void)
{
    return MAY_CALL(uname) ? g_get_host_name() : "localhost";
}

const char *launcher_rank(void)
{
    static const char *const VARIABLES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};

    for (size_t i = 0; i < G_N_ELEMENTS(VARIABLES); i++)
        if (g_getenv(VARIABLES[i]))
            return g_getenv(VARIABLES[i]);
    /* A batch script has SLURM_PROCID too, but is no rank of a step. */
    const char *tasks = g_getenv("SLURM_STEP_NUM_TASKS");
    return tasks && strcmp(tasks, "1") != 0 ? g_getenv("SLURM_PROCID") : NULL;
}

static void append_as_one_name(GString *path, const char *text)
{
    for (; *text; text++)
        g_string_append_c(path, *text == '/' || g_ascii_iscntrl(*text) ? '_' : *text);
}

/* The length of the path without .fxt and .gz. */
static size_t stem_length(const char *path)
{
    size_t length = strlen(path) - (fxt_output_name_is_compressed(path) ? strlen(".gz") : 0);
    const size_t suffix = strlen(".fxt");

    return length >= suffix && g_str_has_prefix(path + length - suffix, ".fxt") ? length - suffix
                                                                                : length;
}

static char *complete_pattern(const char *typed)
{
    g_autofree char *pattern = g_strstrip(g_strdup(typed));
    GString *whole = g_string_new(pattern);

    if (g_file_test(pattern, G_FILE_TEST_IS_DIR))
        g_string_append(whole, g_str_has_suffix(pattern, "/") ? DEFAULT_NAME : "/" DEFAULT_NAME);
    if (launcher_rank() && !strstr(pattern, "%r") && !g_str_has_prefix(pattern, "/dev/") &&
        output_descriptor(pattern) < 0)
        g_string_insert(whole, (gssize)stem_length(whole->str),
                        strstr(pattern, "%h") ? "-rank%r" : "-%h-rank%r");
    return g_string_free(whole, false);
}

char *output_name_expand(const char *pattern, const char *program, pid_t pid)
{
    g_autofree char *whole = complete_pattern(pattern);
    GString *path = g_string_new(NULL);

    for (const char *at = whole; *at; at++) {
        if (*at != '%' || !at[1] || !strchr("nphr%", at[1]))
            g_string_append_c(path, *at);
        else if (*++at == 'n')
            append_as_one_name(path, program);
        else if (*at == 'p')
            g_string_append_printf(path, "%d", pid);
        else if (*at == 'h')
            append_as_one_name(path, host_name());
        else if (*at == 'r')
            append_as_one_name(path, launcher_rank() ? launcher_rank() : "0");
        else
            g_string_append_c(path, '%');
    }
    return g_string_free(path, false);
}

char *output_name_numbered(const char *path, unsigned number)
{
    return g_strdup_printf("%.*s.%u.fxt%s", (int)stem_length(path), path, number,
                           fxt_output_name_is_compressed(path) ? ".gz" : "");
}
