/* Raises an alert for each argument. */
#include <fxtprof.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        fxtprof_alert(argv[i]);
    return 0;
}
