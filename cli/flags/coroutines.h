/* What instrumentation does to C++20 coroutines. One that resumes another by symmetric transfer
 * should leave by a tail call, and compilers differ in what they make of that with hooks around it.
 */
#ifndef CLI_FLAGS_COROUTINES_H
#define CLI_FLAGS_COROUTINES_H

enum transfer_fault {
    TRANSFER_SOUND, /* also for a compiler without coroutines */
    TRANSFER_FAILS_TO_COMPILE,
    TRANSFER_SKIPS_EXIT_HOOK,
    TRANSFER_USES_STACK,
};

/* Compiles such a coroutine at -O2 with the flags, and reads the assembly. Nothing is run, so a
 * cross compiler will do. */
enum transfer_fault probe_symmetric_transfer(char **compiler, const char *flags);

#endif
