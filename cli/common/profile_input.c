#include "cli/common/profile_input.h"

#include "analysis/slices/profile_load.h"
#include "analysis/views/corrected.h"
#include "analysis/views/through.h"
#include "cli/common/input.h"
#include "cli/common/patterns.h"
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

struct profile *cli_see_through(struct profile *profile, char **values, enum through_scope scope)
{
    g_autoptr(PatternOption) option = pattern_option_new("--through", (const char *const *)values);
    if (!profile || !option)
        return profile;
    bool found = false;
    g_autofree bool *frames = pattern_option_match_rows(option, profile, profile->frames, &found);
    g_autofree bool *functions =
        scope == THROUGH_FRAMES
            ? NULL
            : pattern_option_match_rows(option, profile, profile->functions, &found);
    if (!pattern_option_check(option)) {
        profile_free(profile);
        return NULL;
    }
    if (!found)
        cli_warn("--through matches nothing. A pattern must match a whole name: try '*part*'.");
    return profile_see_through(profile, frames, functions);
}
