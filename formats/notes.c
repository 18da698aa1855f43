#include "formats/notes.h"

#include <inttypes.h>

#include "analysis/profile/profile_store.h"
#include "formats/origin.h"

static const char *const kind_names[FXT_UNKNOWN + 1] = {
    [FXT_PROVIDER_EVENT] = "buffer-full marks",
    [FXT_BLOB] = "blobs",
    [FXT_USERSPACE_OBJECT] = "object labels",
    [FXT_KERNEL_OBJECT] = "kernel objects",
    [FXT_MODULE] = "module records",
    [FXT_MAPPING] = "mapping records",
    [FXT_BACKTRACE] = "backtraces",
    [FXT_LARGE_BLOB] = "large blobs",
    [FXT_UNKNOWN] = "records of unknown type",
};

bool formats_fail(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(FORMATS_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

bool formats_fail_to_write(GError **error, int errno_value)
{
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(errno_value),
                "cannot write the output: %s", g_strerror(errno_value));
    return false;
}

GPtrArray *notes_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void notes_add(GPtrArray *notes, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (g_ptr_array_find_with_equal_func(notes, text, g_str_equal, NULL))
        g_free(text);
    else
        g_ptr_array_add(notes, text);
}

void omissions_count(struct omissions *omissions, const struct fxt_record *record)
{
    if (profile_is_blob(record))
        omissions->profile = true;
    else if (record->kind == FXT_BLOB && record->blob.type == FXT_BLOB_PERFETTO)
        omissions->perfetto_data = true;
    else if (!origin_is_blob(record))
        omissions->records[record->kind]++;
}

void omissions_tell(const struct omissions *omissions, const char *format_name, GPtrArray *notes)
{
    g_autoptr(GString) list = g_string_new(NULL);

    if (omissions->profile)
        g_string_append(list, ", the profile (the exact figures of the run)");
    if (omissions->perfetto_data)
        g_string_append(list, ", Perfetto's heap flame graph");
    for (size_t kind = 0; kind < G_N_ELEMENTS(kind_names); kind++)
        if (kind_names[kind] && omissions->records[kind] > 0)
            g_string_append_printf(list, ", %s (%" PRIu64 ")", kind_names[kind],
                                   omissions->records[kind]);
    if (list->len > 0)
        notes_add(notes, "left out, as %s cannot hold them:%s", format_name, list->str + 1);
}
