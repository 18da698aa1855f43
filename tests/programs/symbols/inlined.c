/* Allocates 777 bytes in an inlined call. With -DSECOND it is another unit, which allocates 888 and
 * has a cold part, so that neither unit starts at the start of any section. */
#include <stdlib.h>

extern void *volatile kept;
void second(void);

/* clang-format off */
__attribute__((always_inline, no_instrument_function)) static inline void grab(size_t size) { if (kept == &size) abort(); kept = malloc(size); }
#ifdef SECOND
void second(void) { grab(888); kept = NULL; }
#else
void *volatile kept;
__attribute__((noinline)) static void hidden(void) { grab(777); kept = NULL; }
int main(void) { hidden(); second(); return 0; }
#endif
/* clang-format on */
