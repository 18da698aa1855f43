/* The linker folds the first two functions into one. The third only has an alias. */
static volatile int count;

/* clang-format off */
__attribute__((noinline)) void pears(void) { count++; }
__attribute__((noinline)) void apples(void) { count++; }
__attribute__((noinline)) void plums(void) { count--; }
/* clang-format on */
void __plums_internal(void) __attribute__((alias("plums")));

int main(void)
{
    for (int i = 0; i < 3; i++)
        apples();
    for (int i = 0; i < 7; i++)
        pears();
    plums();
    return 0;
}
