#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "protocol/categories.h"
#include "protocol/quantity.h"
#include "protocol/settings.h"

#define REFUSED UINT64_C(0xbad)

struct example {
    const char *text;
    uint64_t value;
};

static void expect_all(bool (*parse)(const char *, uint64_t *), const struct example *examples)
{
    for (; examples->text; examples++) {
        uint64_t value = REFUSED;
        bool parsed = parse(examples->text, &value);
        cr_expect(value == examples->value && parsed == (value != REFUSED), "'%s' gave %llu",
                  examples->text, (unsigned long long)value);
    }
}

Test(quantity, counts)
{
    expect_all(quantity_parse_count, (struct example[]){{"0", 0},
                                                        {"2M", 2000000},
                                                        {" 2 m\r\n", 2000000},
                                                        {"2e6", 2000000},
                                                        {"2.5E+3k", 2500000},
                                                        {"1,000,000", 1000000},
                                                        {"2_000", 2000},
                                                        {"2 000 000", 2000000},
                                                        {".5k", 500},
                                                        {"18446744073709551615", UINT64_MAX},
                                                        {"18446744073709551616", REFUSED},
                                                        {"1e30", REFUSED},
                                                        {"1.5", REFUSED},
                                                        {"1,5M", REFUSED},
                                                        {"0,500", REFUSED},
                                                        {"-1", REFUSED},
                                                        {"", REFUSED},
                                                        {"M", REFUSED},
                                                        {"2MB", REFUSED},
                                                        {"1e", REFUSED},
                                                        {"1e99999999999", REFUSED},
                                                        {NULL}});
}

Test(quantity, bytes)
{
    expect_all(quantity_parse_bytes, (struct example[]){{"64MiB", 64 << 20},
                                                        {"64 mib", 64 << 20},
                                                        {"64M", 64 << 20},
                                                        {"64MB", 64000000},
                                                        {"1.5k", 1536},
                                                        {"4096", 4096},
                                                        {"12 bytes", 12},
                                                        {"1 parsec", REFUSED},
                                                        {NULL}});
}

Test(quantity, durations)
{
    expect_all(quantity_parse_duration, (struct example[]){{"1.5ms", 1500000},
                                                           {"10us", 10000},
                                                           {"10\u00b5s", 10000},
                                                           {"10 \u03bcs", 10000},
                                                           {"2 S", 2000000000},
                                                           {"1e-3s", 1000000},
                                                           {"1min", 60000000000},
                                                           {"0", 0},
                                                           {"10", REFUSED},
                                                           {"1,5ms", REFUSED},
                                                           {NULL}});
}

Test(categories, the_last_match_decides)
{
    cr_expect(category_list_allows(NULL, "heap"));
    cr_expect(category_list_allows(" ", "heap"));
    cr_expect(category_list_allows("Function, HEAP", "heap"));
    cr_expect(!category_list_allows("function", "heap"));
    cr_expect(!category_list_allows("-heap", "heap"));
    cr_expect(category_list_allows("-heap", "lock"));
    cr_expect(category_list_allows("net*,-net.debug", "net.http"));
    cr_expect(!category_list_allows("net*,-net.debug", "net.debug"));
    cr_expect(!category_list_allows("net*", "ne"));
    cr_expect(category_list_allows("-all;io", "io"));
    for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
        cr_expect_eq(category_list_allows("lock", CATEGORY_NAMES[category]),
                     category == CATEGORY_LOCK);
}

Test(categories, limits)
{
    char name[MAX_CATEGORY_BYTES + 2] = "";

    memset(name, 'n', MAX_CATEGORY_BYTES);
    cr_expect(category_list_within_limits(name));
    name[MAX_CATEGORY_BYTES] = 'n';
    cr_expect(!category_list_within_limits(name));
}

Test(settings, every_default_is_accepted)
{
    struct settings settings;

    for (const struct setting *setting = SETTINGS; setting->name; setting++)
        cr_expect(setting_apply(setting, "", &settings), "%s", setting->name);
    cr_expect_eq(settings.budget, 2000000);
    cr_expect_str_eq(settings.output, "fxtprof-%n-%p.fxt");
}

static void collect(void *complaints, const char *line)
{
    fprintf(complaints, "%s\n", line);
}

Test(settings, a_bad_variable_changes_nothing_and_is_named)
{
    char *environment[] = {"FXTPROF_MODE= Circular ",
                           "FXTPROF_BUDGET=lots",
                           "FXTPROF_QUIET=YES",
                           "FXTPROF_BUDJET=1",
                           "FXTPROF_CLOCK=mono",
                           "PATH=/bin",
                           NULL};
    char text[2048] = "";
    FILE *complaints = fmemopen(text, sizeof text, "w");
    struct settings settings;

    settings_init(&settings);
    cr_expect(!settings_read_environment(&settings, environment, collect, complaints));
    fclose(complaints);
    cr_expect_eq(settings.mode, MODE_CIRCULAR);
    cr_expect_eq(settings.quiet, 1);
    cr_expect_eq(settings.budget, 2000000);
    cr_expect_eq(settings.clock, CLOCK_CHOICE_AUTO);
    cr_expect(strstr(text, "FXTPROF_BUDGET=lots is not valid; accepted: a count"), "%s", text);
    cr_expect(strstr(text, "FXTPROF_BUDJET is not a setting"), "%s", text);
    cr_expect(strstr(text, "accepted: auto, cycles, monotonic"), "%s", text);
}

static bool mutes_with(const char *patch, const char *mute)
{
    struct settings settings;

    settings_init(&settings);
    cr_assert(setting_apply(setting_find("PATCH", strlen("PATCH")), patch, &settings));
    cr_assert(setting_apply(setting_find("MUTE", strlen("MUTE")), mute, &settings));
    return settings_mute_is_on(&settings);
}

Test(settings, patching_everything_mutes_unless_told_not_to)
{
    cr_expect(mutes_with("auto", ""));
    cr_expect(mutes_with("malloc, AUTO", ""));
    cr_expect(mutes_with("parse_*", "auto"));
    cr_expect_not(mutes_with("auto", "off"));
    cr_expect_not(mutes_with("auto*,automatic", ""));
    cr_expect_not(mutes_with("", ""));
}
