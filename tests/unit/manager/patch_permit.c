#include "manager/session/patch_permit.h"

#include <criterion/criterion.h>
#include <unistd.h>

Test(patch_permit, counts_the_filters_of_a_thread)
{
    cr_assert_eq(patch_permit_filters("Name:\tapp\nSeccomp:\t0\nSeccomp_filters:\t0\n"), 0);
    cr_assert_eq(patch_permit_filters("Name:\tapp\nSeccomp:\t2\nSeccomp_filters:\t3\n"), 3);
}

Test(patch_permit, a_kernel_that_gives_no_count_still_shows_whether_there_are_filters)
{
    cr_assert_eq(patch_permit_filters("Name:\tapp\nSeccomp:\t2\nCpus_allowed:\t3\n"), 1);
    cr_assert_eq(patch_permit_filters("Name:\tapp\nSeccomp:\t0\nCpus_allowed:\t3\n"), 0);
    cr_assert_eq(patch_permit_filters("Name:\tapp\n"), 0);
}

Test(patch_permit, a_process_that_has_found_patching_fatal_is_refused)
{
    cr_assert(patch_is_permitted(getpid(), getpid()));
    cr_assert_not(patch_is_permitted(getpid(), 0));
}
