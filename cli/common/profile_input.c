#include "cli/common/profile_input.h"

#include "analysis/slices/profile_load.h"
#include "analysis/views/corrected.h"
#include "cli/common/input.h"
#include "cli/term/messages.h"
#include "cli/term/progress.h"

void cli_show_sorting_progress(double share)
{
    cli_progress("going through the events", share);
}

struct profile *cli_load_profile(const char *path, bool raw)
{
    struct fxt_reader *reader = cli_open_trace(path);
    if (!reader)
        return NULL;
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_read(reader, path, cli_show_sorting_progress, &error);
    cli_close_trace(reader);
    if (!profile)
        cli_fail_with(error);
    else if (raw)
        profile_drop_corrections(profile);
    return profile;
}
