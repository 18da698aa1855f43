/* Choosing and planning, tried on this program's own file under various paths. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <link.h>

#include "manager/filter/patch_exclusions.h"
#include "manager/filter/patch_plans.h"
#include "support/module_kind.h"

#define PROGRAM "/opt/app"
#define C_LIBRARY "/lib/libc.so.6"

static struct symbol_registry *symbols;
static struct patch_choice *choice;
static struct patch_plans *plans;
static struct arena *arena;
static volatile int counter;

static void sample_first(void)
{
    counter += 1;
}

static void sample_second(void)
{
    counter += 2;
}
void alias_of_second(void) __attribute__((alias("sample_second")));

/* These two are static, so that they hide nothing in the real libraries. */
static void like_the_unwinder(void) __asm__("_Unwind_ForcedUnwind");
static void like_the_unwinder(void)
{
    counter += 3;
}

static void like_libc(void) __asm__("getauxval");
static void like_libc(void)
{
    counter += 4;
}

static void choose(const char *patch)
{
    struct settings settings;

    settings_init(&settings);
    settings.patch = patch;
    symbols = symbol_registry_new(&settings);
    choice = patch_choice_new(&settings, symbols);
    plans = patch_plans_new(choice, symbols, NULL);
    arena = arena_new(NULL);
}

static void tear_down(void)
{
    if (!symbols)
        return;
    arena_free(arena);
    patch_plans_free(plans);
    patch_choice_free(choice);
    symbol_registry_free(symbols);
}

TestSuite(patching, .fini = tear_down);

static struct module *loaded_as(const char *path)
{
    return symbol_registry_module(symbols, path, (struct fxt_bytes){0},
                                  open("/proc/self/exe", O_RDONLY));
}

static int note_bias(struct dl_phdr_info *module, size_t info_size, void *bias)
{
    *(uint64_t *)bias = module->dlpi_addr;
    return 1;
}

static uint64_t address_of(void (*function)(void))
{
    uint64_t bias = 0;

    dl_iterate_phdr(note_bias, &bias);
    return (uintptr_t)function - bias;
}

static bool is_chosen(const char *path, void (*function)(void))
{
    const struct module_choice *chosen = patch_choice_of(choice, loaded_as(path));

    return chosen && module_choice_has(chosen, address_of(function));
}

static bool is_named(void (*function)(void))
{
    return patch_choice_names(
        choice, symbol_registry_function(symbols, loaded_as(PROGRAM), address_of(function)));
}

static bool is_excluded(const char *path, void (*function)(void))
{
    g_autoptr(GHashTable) excluded = patch_exclusions_of(loaded_as(path));

    return g_hash_table_contains(excluded, GSIZE_TO_POINTER(address_of(function)));
}

/* Grants the program's plan, and skips the test in a build that cannot plan. */
static const struct plan_grant *grant(void)
{
#if defined(__x86_64__) && !defined(HAVE_ZYDIS)
    cr_skip_test("this build has no Zydis");
#endif
    const struct plan_grant *granted =
        patch_plans_grant(plans, loaded_as(PROGRAM), getpid(), arena);

    cr_assert_not_null(granted);
    return granted;
}

static void add_result(uint32_t outcome, uint32_t altered)
{
    patch_plans_add_result(plans, loaded_as(PROGRAM), &(struct patch_result){0, outcome, altered});
}

/* `warning` is a glob for the only note, or NULL if there is to be none. */
static void expect_export(uint64_t patched, const char *warning)
{
    struct diagnostics *diagnostics = diagnostics_new();
    struct profile *profile = profile_new();

    symbol_registry_export(symbols, profile);
    patch_plans_export(plans, profile, diagnostics);
    diagnostics_export(diagnostics, profile);
    cr_expect_eq(profile->run.patched_functions, patched);
    cr_assert_eq(profile->notes->len, warning ? 1 : 0);
    if (warning) {
        const char *text = PROFILE_ROW(profile->notes, note, 0)->text;
        cr_expect(g_pattern_match_simple(warning, text), "%s", text);
    }
    profile_free(profile);
    diagnostics_free(diagnostics);
}

Test(patching, modules_are_told_apart_by_their_paths)
{
    cr_expect_eq(module_kind_of("/usr/lib/libfxtprof.so.0"), MODULE_OURS);
    cr_expect_eq(module_kind_of("/lib64/ld-linux-x86-64.so.2"), MODULE_LOADER);
    cr_expect_eq(module_kind_of("linux-vdso.so.1"), MODULE_LOADER);
    cr_expect_eq(module_kind_of("/lib/libc-2.31.so"), MODULE_C_LIBRARY);
    cr_expect_eq(module_kind_of("/lib/libstdc++.so.6.0.30"), MODULE_RUNTIME);
    cr_expect_eq(module_kind_of("/lib/libasan.so.8"), MODULE_RUNTIME);
    cr_expect_eq(module_kind_of("/lib/libclang_rt.tsan-x86_64.so"), MODULE_RUNTIME);
    cr_expect_eq(module_kind_of("/lib/libcurl.so.4"), MODULE_ORDINARY);
    cr_expect_eq(module_kind_of("/opt/libc.so.d/app"), MODULE_ORDINARY);
}

Test(patching, nothing_is_chosen_without_the_setting)
{
    choose(NULL);
    cr_expect_not(patch_choice_is_on(choice));
    cr_expect_null(patch_plans_grant(plans, loaded_as(PROGRAM), getpid(), arena));
    expect_export(0, NULL);
}

Test(patching, auto_leaves_out_the_runtimes_unless_they_are_named)
{
    choose("auto,sample_first");
    cr_expect(is_chosen(PROGRAM, sample_second));
    cr_expect(is_chosen(C_LIBRARY, sample_first));
    cr_expect_not(is_chosen(C_LIBRARY, sample_second));
}

Test(patching, the_loader_and_our_library_are_never_chosen)
{
    choose("*,module:*");
    cr_expect(is_chosen(C_LIBRARY, sample_first));
    cr_expect_not(is_chosen("/lib64/ld-linux-x86-64.so.2", sample_first));
    cr_expect_not(is_chosen("/lib/libfxtprof.so", sample_first));
}

Test(patching, an_alias_matches)
{
    choose("alias_of_*");
    cr_expect(is_chosen(PROGRAM, sample_second));
    cr_expect_not(is_chosen(PROGRAM, sample_first));
}

Test(patching, only_a_pattern_without_wildcards_names_a_function)
{
    choose("auto,sample_*,alias_of_second");
    cr_expect(is_named(sample_second));
    cr_expect_not(is_named(sample_first));
}

Test(patching, some_exclusions_hold_only_in_the_c_library)
{
    choose("auto");
    cr_expect(is_excluded(PROGRAM, like_the_unwinder));
    cr_expect(is_excluded(C_LIBRARY, like_libc));
    cr_expect_not(is_excluded(PROGRAM, like_libc));
    cr_expect_not(is_excluded(C_LIBRARY, sample_first));
}

Test(patching, a_module_is_planned_once_and_counted_once)
{
    choose("sample_*,_Unwind_ForcedUnwind");
    const struct plan_grant first = *grant();
    const struct plan_header *plan = (const void *)(arena->start + first.offset);

    cr_expect_eq(plan->functions.count, 2);
    cr_expect_eq(grant()->offset, first.offset);
    add_result(PATCH_DONE, 0);
    add_result(PATCH_DONE, 0);
    expect_export(2, NULL);
}

Test(patching, results_that_cannot_be_true_are_ignored)
{
    choose("sample_*");
    add_result(PATCH_DONE, 0);
    grant();
    add_result(PATCH_OUTCOMES, 0);
    add_result(PATCH_DONE, 3);
    expect_export(0, NULL);
}

Test(patching, altered_functions_are_not_counted_as_patched)
{
    choose("sample_*");
    grant();
    add_result(PATCH_DONE, 1);
    expect_export(1, "*1 function was not patched: the code in memory differed*");
}

Test(patching, one_process_that_fails_is_told_though_another_succeeds)
{
    choose("sample_*");
    grant();
    add_result(PATCH_DONE, 0);
    add_result(PATCH_NO_ROOM, 0);
    expect_export(2, "*app was not patched: *no free address*");
}

Test(patching, modules_that_fail_alike_share_a_line)
{
    choose("auto");
    for (const char *const *path = (const char *[]){"/a", "/b", "/c", "/d", "/e", NULL}; *path;
         path++) {
        patch_choice_of(choice, loaded_as(*path));
        patch_plans_add_request(plans, loaded_as(*path), &(struct patch_request){0});
        patch_plans_withhold(plans, loaded_as(*path));
    }
    expect_export(0, "*a, b, c and 2 more were not patched: a seccomp filter*");
}

Test(patching, a_library_that_only_the_runtime_loads_is_not_mentioned)
{
    choose("auto");
    patch_choice_of(choice, loaded_as(PROGRAM));
    patch_plans_add_request(plans, loaded_as(PROGRAM),
                            &(struct patch_request){.is_for_runtime = 1});
    patch_plans_withhold(plans, loaded_as(PROGRAM));
    expect_export(0, NULL);
}
