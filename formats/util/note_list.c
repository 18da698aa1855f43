#include "formats/util/note_list.h"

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

GPtrArray *note_list_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void note_list_add(GPtrArray *notes, const char *format, ...)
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
