#include "symbols.h"

void exported(void);

/* clang-format off */
__attribute__((noinline)) static void library_static(void) { DEFINED_HERE(library_static, "library_static"); }
void exported(void) { library_static(); DEFINED_HERE(exported, "exported"); }
/* clang-format on */
