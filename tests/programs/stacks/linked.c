/* Three nested calls, for each way of linking and stripping. */
#include "../expect.h"

static void inner(void)
{
    puts("inner");
}

static OUT_OF_LINE void outer(void)
{
    inner();
    inner();
}

int main(void)
{
    outer();
    return 0;
}
