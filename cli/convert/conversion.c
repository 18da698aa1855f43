#include "cli/convert/conversion.h"

#include "cli/common/output.h"
#include "cli/term/messages.h"
#include "cli/term/progress.h"

bool conversion_overwrites_input(const char *output, const char *input)
{
    g_autofree char *whole = g_canonicalize_filename(output, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_autofree char *real_parent = realpath(parent, NULL), *real_input = realpath(input, NULL);
    g_autofree char *real_output = realpath(output, NULL);

    if (!real_input || !g_file_test(real_input, G_FILE_TEST_IS_DIR) || g_str_equal(output, "-"))
        return cli_overwrites_input(output, input);

    /* Any file beside a trace's metadata is taken for one of its streams. */
    g_autofree char *metadata = g_build_filename(parent, "metadata", NULL);
    g_autofree char *prefix = g_strconcat(real_input, "/", NULL);
    g_autofree char *place = g_strconcat(real_parent ? real_parent : "", "/", NULL);
    if (g_strcmp0(real_output, real_input) != 0 &&
        !(g_str_has_prefix(place, prefix) && g_file_test(metadata, G_FILE_TEST_EXISTS)))
        return false;
    cli_misuse("writing %s would damage the input %s", output, input);
    return true;
}

void conversion_progress(double share)
{
    cli_progress("reading", share);
}

int conversion_end(const GPtrArray *notes, const GError *error)
{
    cli_progress_clear();
    if (error)
        return cli_fail_with(error);
    for (guint i = 0; i < notes->len; i++)
        cli_warn("%s", (const char *)notes->pdata[i]);
    return CLI_SUCCESS;
}
