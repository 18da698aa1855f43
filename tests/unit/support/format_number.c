#include <criterion/criterion.h>

#include "support/format_number.h"

static void expect_text(struct number_text found, const char *expected)
{
    cr_expect_str_eq(found.text, expected);
}

Test(format_number, a_duration_has_three_digits)
{
    expect_text(duration_text(999), "999 ns");
    expect_text(duration_text(1000), "1.00 µs");
    expect_text(duration_text(9996), "10.0 µs");
    expect_text(duration_text(999499), "999 µs");
    expect_text(duration_text(999500), "1.00 ms");
    expect_text(duration_text(3600000000000), "3600 s");
}

Test(format_number, sizes_are_in_powers_of_1024)
{
    expect_text(bytes_text(0), "0 B");
    expect_text(bytes_text(100000), "97.7 KiB");
    expect_text(bytes_text(3 << 20), "3.00 MiB");
}

Test(format_number, counts_are_grouped_and_nouns_agree)
{
    expect_text(count_text(UINT64_MAX), "18,446,744,073,709,551,615");
    expect_text(counted(1, "wait"), "1 wait");
    expect_text(counted(1000, "process"), "1,000 processes");
}
