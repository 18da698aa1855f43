#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "support/patterns.h"

static void expect_cut(const char *name, const char *expected)
{
    g_autofree char *copy = g_strdup(name);
    cr_expect_eq(name_cut_parameters(copy), !g_str_equal(name, expected), "%s", name);
    cr_expect_str_eq(copy, expected);
}

Test(patterns, parameters_are_cut)
{
    expect_cut("ns::f(int) const", "ns::f");
    expect_cut("call<int (*)()>(int (*)())", "call<int (*)()>");
    expect_cut("less::operator()(int, int)", "less::operator()");
    expect_cut("main", "main");
    expect_cut("(anonymous namespace)::lock", "(anonymous namespace)::lock");
}

static bool matches(const char *list, enum pattern_subject subject, const char *text)
{
    struct patterns *patterns = patterns_new(list, NULL);
    cr_assert_not_null(patterns, "%s", list);
    const bool result = patterns_match(patterns, subject, text);
    patterns_free(patterns);
    return result;
}

static bool matches_name(const char *list, const char *name)
{
    return matches(list, PATTERN_OF_NAME, name);
}

Test(patterns, a_name_matches_in_each_of_its_forms)
{
    cr_expect(matches_name("sum<int>(int)", "sum<int>(int)"));
    cr_expect(matches_name("sum<int>", "sum<int>(int)"));
    cr_expect(matches_name("sum", "sum<int>(int)"));
    cr_expect(matches_name("Cache::f?nd", "Cache<std::pair<int, int> >::find(int) const"));
    cr_expect(matches_name("operator<<", "operator<< <int>(stream&, int)"));
    cr_expect(matches_name("read", "net/read"));
    cr_expect_not(matches_name("su", "sum<int>(int)"));
    cr_expect_not(matches_name("sum<long>", "sum<int>(int)"));
    cr_expect_not(matches_name("main*", "run<(lambda at src/main.cpp:3:9)>()"));
    cr_expect_not(matches_name("*", NULL));
}

Test(patterns, a_list_is_divided_outside_brackets)
{
    cr_expect(matches_name("a, b;c\td\ne", "b"));
    cr_expect(matches_name("a, b;c\td\ne", "d"));
    cr_expect(matches_name("a,'b'", "b"));
    cr_expect(matches_name("a,map<int, int>::*", "map<int, int>::at(int)"));
    cr_expect_not(matches_name("f(a,b,c)", "b"));
}

Test(patterns, any_name_matches_itself)
{
    const char *const names[] = {"pool 1, idle", "a;b",       " padded ",
                                 "'quoted'",     "file:open", "caf\xe9"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        cr_expect(matches_name(names[i], names[i]), "name %zu", i);
    cr_expect(matches_name("x,caf?", "caf\xe9"));
}

Test(patterns, a_path_matches_from_any_folder_on)
{
    cr_expect(matches("file:json.c", PATTERN_OF_FILE, "/src/lib/json.c"));
    cr_expect(matches("FILE: ./lib/*", PATTERN_OF_FILE, "/src/lib/json.c"));
    cr_expect(matches("module:libz.so*", PATTERN_OF_MODULE, "/usr/lib/libz.so.1"));
    cr_expect_not(matches("file:son.c", PATTERN_OF_FILE, "/src/lib/json.c"));
    cr_expect_not(matches("file:json.c", PATTERN_OF_MODULE, "json.c"));
    cr_expect_not(matches("json.c", PATTERN_OF_FILE, "json.c"));
}

Test(patterns, a_namespace_is_not_a_prefix)
{
    cr_expect(matches_name("x,file::*", "file::open(int)"));
    cr_expect_not(matches_name("file:*test*", "file::run_test()"));
}

Test(patterns, those_that_never_matched_are_listed)
{
    struct patterns *patterns = patterns_new("absent,sum,s*,file:a.c,absent", NULL);
    cr_expect(patterns_match(patterns, PATTERN_OF_NAME, "sum<int>(int)"));
    g_autoptr(GPtrArray) unmatched = patterns_unmatched(patterns);
    cr_assert_eq(unmatched->len, 2);
    cr_expect_str_eq(unmatched->pdata[0], "absent");
    cr_expect_str_eq(unmatched->pdata[1], "file:a.c");
    patterns_free(patterns);
}

/* Returns the file's patterns with a | between them, or the error. */
static char *read_list(const char *bytes, size_t size)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) error = NULL;
    const int fd = g_file_open_tmp(NULL, &path, NULL);
    cr_assert_eq(write(fd, bytes, size), (ssize_t)size);
    close(fd);
    g_autofree char *list = g_strconcat("@", path, NULL);
    struct patterns *patterns = patterns_new(list, &error);
    unlink(path);
    if (!patterns)
        return g_strdup(error->message);
    g_autoptr(GPtrArray) all = patterns_unmatched(patterns);
    g_ptr_array_add(all, NULL);
    char *joined = g_strjoinv("|", (char **)all->pdata);
    patterns_free(patterns);
    return joined;
}

static void expect_list(const char *bytes, size_t size, const char *expected)
{
    g_autofree char *found = read_list(bytes, size);
    cr_expect(g_pattern_match_simple(expected, found), "%s is not %s", found, expected);
}

#define EXPECT_LIST(literal, expected) expect_list(literal, sizeof(literal) - 1, expected)

Test(patterns, files_are_read_as_editors_save_them)
{
    EXPECT_LIST("x\ny", "x|y");
    EXPECT_LIST("\ufeffx \t\r\n\r\n  y\r\n\x1a", "x|y");
    EXPECT_LIST("x\ry\r", "x|y");
    EXPECT_LIST("\ufeffx\n\ufeffy\n", "x|y");
    EXPECT_LIST("x\u00a0\n\u200by(int,\u00a0int)\n", "x|y(int, int)");
    EXPECT_LIST("\xff\xfex\0\r\0\n\0y\0", "x|y");
    EXPECT_LIST("\xfe\xff\0x\0\n\0y", "x|y");
    EXPECT_LIST("# caf\xe9\nx # one, two\n{lambda()#1}\n", "x|{lambda()#1}");
}

Test(patterns, other_files_are_refused)
{
    EXPECT_LIST("x\0\n\0y\0", "*not text in UTF-8*");
    EXPECT_LIST("\xff\xfex\0\0\0y\0", "*not text in UTF-8*");
    EXPECT_LIST("\xff\xfe\0\0x\0\0\0", "*not text in UTF-8*");
    EXPECT_LIST("\xff\xfex\0y", "*not text in UTF-8*");
    EXPECT_LIST("# nothing\n", "the list has no patterns");
}

static unsigned kinds_of_match(const char *list, const char *name)
{
    struct patterns *patterns = patterns_new(list, NULL);
    const unsigned kinds = patterns_match_name(patterns, name);
    patterns_free(patterns);
    return kinds;
}

Test(patterns, an_exact_match_is_told_from_a_wildcard)
{
    cr_expect_eq(kinds_of_match("sum", "sum<int>(int)"), PATTERN_MATCH_EXACT);
    cr_expect_eq(kinds_of_match("su?", "sum"), PATTERN_MATCH_WILDCARD);
    cr_expect_eq(kinds_of_match("s*,sum", "sum"), PATTERN_MATCH_EXACT | PATTERN_MATCH_WILDCARD);
    cr_expect_eq(kinds_of_match("s*,other", "sum"), PATTERN_MATCH_WILDCARD);
    cr_expect_eq(kinds_of_match("other", "sum"), 0);
}

Test(patterns, a_split_part_goes_with_its_function)
{
    cr_expect(matches_name("parse", "parse(char*)" FUNCTION_PART));
    cr_expect_not(matches_name("parse" FUNCTION_PART, "parse"));
    cr_expect(name_is_of_function("parse", "parse"));
    cr_expect(name_is_of_function("parse" FUNCTION_PART, "parse"));
    cr_expect_not(name_is_of_function("parser", "parse"));
    cr_expect_not(name_is_of_function("parse", "parser"));
}
