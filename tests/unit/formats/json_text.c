#include <criterion/criterion.h>
#include <math.h>

#include "formats/json/text.h"

#define BYTES(literal) ((struct fxt_string){literal, sizeof literal - 1})

static void expect_string(struct fxt_string text, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);

    json_append_string(out, text);
    cr_expect_str_eq(out->str, expected);
}

static void expect_double(double value, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);

    json_append_double(out, value);
    cr_expect_str_eq(out->str, expected);
}

Test(json_text, escapes_quotes_and_controls)
{
    expect_string(BYTES(""), "\"\"");
    expect_string(BYTES("a\"b\\c\n\0\x1b\x7f"), "\"a\\\"b\\\\c\\n\\u0000\\u001b\\u007f\"");
    expect_string(BYTES("\xc2\x9b\xe2\x80\xa8 \xc3\xa9"), "\"\\u009b\\u2028 \xc3\xa9\"");
}

Test(json_text, replaces_each_invalid_byte)
{
    expect_string(BYTES("\xff!\xc0\x80"), "\"\\ufffd!\\ufffd\\ufffd\"");
    expect_string(BYTES("\xed\xa0\x80"), "\"\\ufffd\\ufffd\\ufffd\"");
    expect_string((struct fxt_string){"\xc3\xa9", 1}, "\"\\ufffd\"");
}

Test(json_text, doubles_read_back_exactly)
{
    expect_double(0.1, "0.1");
    expect_double(0.1 + 0.2, "0.30000000000000004");
    expect_double(-INFINITY, "\"-Infinity\"");
    expect_double(NAN, "\"NaN\"");
}
