/* A library whose static function follows an exported one, and has no name once it is stripped. */
#include "choice.h"

static volatile int counter;

static void library_helper(void);

AS_WRITTEN void library_entry(void)
{
    library_helper();
    library_helper();
    counter++;
}

static AS_WRITTEN void library_helper(void)
{
    counter++;
}
