/* Reports a few calls of each of 100,000 functions, whose names the suite defines in assembly. That
 * takes a fraction of the time that compiling them would. */
enum { FUNCTIONS = 100000, FUNCTION_BYTES = 16, GROUP = 100 };

extern char functions[];

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);
/* NOLINTEND(bugprone-reserved-identifier) */

int main(void)
{
    for (long i = 0; i < FUNCTIONS; i++) {
        char *caller = &functions[(i - i % GROUP) * FUNCTION_BYTES];
        __cyg_profile_func_enter(caller, 0);
        for (long call = 0; call <= i % 5; call++) {
            __cyg_profile_func_enter(&functions[i * FUNCTION_BYTES], 0);
            __cyg_profile_func_exit(&functions[i * FUNCTION_BYTES], 0);
        }
        __cyg_profile_func_exit(caller, 0);
    }
    return 0;
}
