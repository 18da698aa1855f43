/* fxtprof-screen: see cli/browse/browse.h. */
#include "cli/browse/screen.h"
#include "cli/term/messages.h"
#include "cli/top.h"

int main(int argc, char **argv)
{
    const bool is_top = argc > 1 && g_str_equal(argv[1], "top");

    if (!is_top && (argc < 2 || !g_str_equal(argv[1], "browse")))
        return cli_misuse("fxtprof-screen is run by `fxtprof browse` and `fxtprof top`");
    const int status = (is_top ? top_run : browse_run)(argc - 1, argv + 1, screen_run);
    screen_pass_on_signal();
    return status;
}
