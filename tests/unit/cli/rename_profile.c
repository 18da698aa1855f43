/* Renames a profile of this very program, as it would be had the program been stripped. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <link.h>

#include "cli/symbolize/renamer.h"

static char table[64];
static const void *return_address;

static size_t offset_of(const void *address)
{
    struct link_map *program;
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &program);
    return (uintptr_t)address - program->l_addr;
}

__attribute__((noinline)) static void note_caller(void)
{
    return_address = __builtin_return_address(0);
}

__attribute__((always_inline)) static inline void inner(void)
{
    note_caller();
    __asm__ volatile("nop"); /* no tail call */
}

__attribute__((noinline)) static void outer(void)
{
    inner();
}

static void add_frame(struct profile *profile, uint32_t caller, const void *address, bool returns)
{
    struct profile_frame frame = {
        .caller = caller,
        .symbol = {.name = profile_intern(profile, "exe+0x1"), .address = offset_of(address)},
        .returns_here = returns,
    };
    g_array_append_val(profile->frames, frame);
}

static void expect_stack(const struct profile *profile, uint32_t index, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (index != PROFILE_NONE) {
        const struct profile_frame *frame = PROFILE_ROW(profile->frames, frame, index);
        g_string_append_printf(text, frame->inlined ? "[%s] " : "%s ", frame->symbol.name);
        index = frame->caller;
    }
    cr_expect_str_eq(g_strchomp(text->str), expected);
}

Test(renamer, stacks_and_locks)
{
    outer();
    struct profile *profile = profile_new();
    struct profile_module module = {.path = profile_intern(profile, "/proc/self/exe")};
    g_array_append_val(profile->modules, module);
    add_frame(profile, PROFILE_NONE, return_address, true);
    add_frame(profile, 0, note_caller, false);

    g_autofree char *object = g_strdup_printf(
        "exe+0x%zx, exe+0x%zx in exe+0x%zx; not my_exe+0x%zx or exe+0x", offset_of(table + 8),
        offset_of(return_address), offset_of(outer), offset_of(outer));
    struct profile_wait wait = {.object = profile_intern(profile, object), .holder = 1};
    g_array_append_val(profile->waits, wait);
    struct profile_allocation allocation = {.stack = 1, .bytes = 7};
    g_array_append_val(profile->allocations, allocation);

    struct renamer *renamer = renamer_new(NULL);
    profile = renamer_rename_profile(renamer, profile);

    wait = *PROFILE_ROW(profile->waits, wait, 0);
    allocation = *PROFILE_ROW(profile->allocations, allocation, 0);
    g_autofree char *expected = g_strdup_printf(
        "table+0x8, inner (rename_profile.c:*) in outer; not my_exe+0x%zx or exe+0x",
        offset_of(outer));
    cr_expect(g_pattern_match_simple(expected, wait.object), "%s", wait.object);
    expect_stack(profile, wait.waiter, "[inner] outer");
    expect_stack(profile, wait.holder, "note_caller [inner] outer");
    expect_stack(profile, allocation.stack, "note_caller [inner] outer");
    cr_expect_eq(allocation.bytes, 7);

    profile_free(profile);
    renamer_free(renamer);
}
