#include "cli/flags/coroutines.h"

#include <string.h>

#include "cli/flags/compiler.h"

/* The call of next_coroutine marks where the transfer starts, and the only hooks after it are the
 * coroutine's. clang 14 goes wrong only if the promise has a member, as every real one has. */
static const char PROBE[] =
    "#include <coroutine>\n"
    "#define NO_HOOKS __attribute__((no_instrument_function))\n"
    "extern \"C\" void *next_coroutine() noexcept;\n"
    "void *state() noexcept;\n"
    "struct transfer : std::suspend_always {\n"
    "    NO_HOOKS auto await_suspend(std::coroutine_handle<>) noexcept\n"
    "    { return std::coroutine_handle<>::from_address(next_coroutine()); }\n"
    "};\n"
    "struct task {\n"
    "    struct promise_type {\n"
    "        void *member = state();\n"
    "        NO_HOOKS task get_return_object()\n"
    "        { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }\n"
    "        NO_HOOKS std::suspend_always initial_suspend() { return {}; }\n"
    "        NO_HOOKS transfer final_suspend() noexcept { return {}; }\n"
    "        NO_HOOKS void return_void() {}\n"
    "        NO_HOOKS void unhandled_exception() {}\n"
    "    };\n"
    "    std::coroutine_handle<> handle;\n"
    "};\n"
    "task probe() { co_return; }\n";

#define PROBE_FLAGS "-g0 -std=c++20 -O2 -fno-lto -fno-jump-tables -S -o - -x c++"

/* These cover x86-64, in AT&T syntax, and aarch64. */
#define INDIRECT_JUMP "^\\s*(notrack\\s+)?(jmpq?\\s+\\*(?!_)|br\\s+x)"
#define INDIRECT_CALL "^\\s*(callq?\\s+\\*(?!_)|blr\\s+x)"

static enum transfer_fault read_assembly(const char *assembly)
{
    const char *transfer = strstr(assembly, "next_coroutine");
    g_auto(GStrv) lines = g_strsplit(transfer ? transfer : "", "\n", -1);
    bool has_exited = false;

    for (char **line = lines; *line; line++) {
        if (g_regex_match_simple(INDIRECT_JUMP, *line, 0, 0))
            return has_exited ? TRANSFER_SOUND : TRANSFER_SKIPS_EXIT_HOOK;
        if (g_regex_match_simple(INDIRECT_CALL, *line, 0, 0))
            return TRANSFER_USES_STACK;
        has_exited |= strstr(*line, "__cyg_profile_func_exit") != NULL;
    }
    return TRANSFER_SOUND;
}

enum transfer_fault probe_symmetric_transfer(char **compiler, const char *flags)
{
    g_autofree char *all = g_strconcat(flags, " " PROBE_FLAGS, NULL);
    g_autofree char *assembly = compiler_output(compiler, all, PROBE);
    if (assembly)
        return read_assembly(assembly);
    g_autofree char *plain = compiler_output(compiler, PROBE_FLAGS, PROBE);
    return plain ? TRANSFER_FAILS_TO_COMPILE : TRANSFER_SOUND;
}
