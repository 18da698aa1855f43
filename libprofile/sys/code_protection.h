/* Makes one page of the program's code writable for a moment. Only one thread may do so at a
 * time. */
#ifndef LIBPROFILE_SYS_CODE_PROTECTION_H
#define LIBPROFILE_SYS_CODE_PROTECTION_H

#include <stdbool.h>
#include <stdint.h>

enum { CODE_PAGE_BYTES = 4096 };

/* Makes the page writable, and keeps it executable. Returns false if the kernel refuses. */
bool code_unprotect(uint64_t page);

/* Makes that page read-only again, if there is one. A forked child must call this too, since
 * another thread of its parent may have had a page writable. */
void code_restore_protection(void);

#endif
