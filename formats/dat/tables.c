#include "formats/dat/tables.h"

#include <inttypes.h>

#include "formats/dat/events.h"

#define NO_BREAK_SPACE "\xc2\xa0"

void dat_append_number(GString *out, uint64_t value, size_t width)
{
    g_string_append_len(out, (const char *)&value, (gssize)width);
}

void dat_append_name(GString *out, const char *name)
{
    g_string_append_len(out, name, (gssize)strlen(name) + 1);
}

/* Frees the text. */
static void append_sized(GString *out, size_t width, char *text)
{
    dat_append_number(out, strlen(text), width);
    g_string_append(out, text);
    g_free(text);
}

void dat_header_info(GString *out, const struct dat_contents *contents)
{
    (void)contents;
    dat_append_name(out, "header_page");
    append_sized(out, 8,
                 g_strdup_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                                 "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
                                 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                                 "\tfield: char data;\toffset:%d;\tsize:%d;\tsigned:1;\n",
                                 DAT_PAGE_HEADER_BYTES, DAT_PAGE_BYTES - DAT_PAGE_HEADER_BYTES));
    dat_append_name(out, "header_event");
    append_sized(out, 8,
                 g_strdup("# compressed entry header\n"
                          "\ttype_len    :    5 bits\n"
                          "\ttime_delta  :   27 bits\n"
                          "\tarray       :   32 bits\n\n"
                          "\tpadding     : type == 29\n"
                          "\ttime_extend : type == 30\n"
                          "\ttime_stamp : type == 31\n"
                          "\tdata max type_len  == 28\n"));
}

void dat_ftrace_formats(GString *out, const struct dat_contents *contents)
{
    (void)contents;
    dat_append_number(out, 2, 4);
    append_sized(out, 8, dat_call_format(SORTED_ENTER));
    append_sized(out, 8, dat_call_format(SORTED_EXIT));
}

void dat_event_formats(GString *out, const struct dat_contents *contents)
{
    static const char *const systems[] = {FLAT_SYSTEM, SCHED_SYSTEM};
    const GPtrArray *types = contents->types->all;

    dat_append_number(out, G_N_ELEMENTS(systems), 4);
    for (size_t system = 0; system < G_N_ELEMENTS(systems); system++) {
        uint32_t count = 0;

        dat_append_name(out, systems[system]);
        size_t count_at = out->len;
        dat_append_number(out, count, 4);
        for (guint i = 0; i < types->len; i++) {
            const struct event_type *type = types->pdata[i];

            if (g_str_equal(type->system, systems[system])) {
                append_sized(out, 8, dat_event_format(type));
                count++;
            }
        }
        put_u32(out->str + count_at, count);
    }
}

/* Appends a name and a newline. The tables are split at spaces and newlines, so a space becomes
 * `space` and a control character a question mark. */
static void append_line_end(GString *out, const char *name, const char *space)
{
    if (*name == '\0')
        g_string_append_c(out, '?');
    for (; *name; name++) {
        if (*name == ' ')
            g_string_append(out, space);
        else
            g_string_append_c(out, g_ascii_iscntrl(*name) ? '?' : *name);
    }
    g_string_append_c(out, '\n');
}

void dat_symbols(GString *out, const struct dat_contents *contents)
{
    const GPtrArray *functions = contents->sorter->functions->all;
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < functions->len; i++) {
        const struct named_function *function = functions->pdata[i];

        g_string_append_printf(text, "%016" PRIx64 " T ", function_export_address(function));
        append_line_end(text, function->name.text, NO_BREAK_SPACE);
    }
    append_sized(out, 4, g_string_free(text, false));
}

static void append_printk_string(GString *out, uint64_t address, const char *string)
{
    g_autofree char *escaped = g_strescape(string, NULL);

    g_string_append_printf(out, "0x%" PRIx64 " : \"(%s)\"\n", address, escaped);
}

void dat_printk_strings(GString *out, const struct dat_contents *contents)
{
    const GPtrArray *functions = contents->sorter->functions->all;
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < functions->len; i++) {
        const struct named_function *function = functions->pdata[i];

        append_printk_string(text, function_export_address(function), function->name.text);
        append_printk_string(text, function_export_address(function) + 1, function->source.text);
    }
    append_sized(out, 4, g_string_free(text, false));
}

void dat_command_lines(GString *out, const struct dat_contents *contents)
{
    GString *text = g_string_new(NULL);
    GHashTableIter threads;
    void *key;

    g_hash_table_iter_init(&threads, contents->sorter->names.threads);
    while (g_hash_table_iter_next(&threads, &key, NULL)) {
        const struct task_name *thread = key;

        g_string_append_printf(text, "%" PRId32 " ", (int32_t)thread->id);
        append_line_end(text, thread->name + strspn(thread->name, " "), " ");
    }
    append_sized(out, 8, g_string_free(text, false));
}
