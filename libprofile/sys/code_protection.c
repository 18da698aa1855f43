#include "libprofile/sys/code_protection.h"

#include <sys/mman.h>

#include "protocol/kernel.h"

/* Set for as long as we may have a page writable. It survives a fork, as that protection does. */
static _Atomic uint64_t unprotected_page;

bool code_unprotect(uint64_t page)
{
    unprotected_page = page;
    if (KERNEL(mprotect, page, CODE_PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        return true;
    unprotected_page = 0;
    return false;
}

void code_restore_protection(void)
{
    if (!unprotected_page)
        return;
    KERNEL(mprotect, unprotected_page, CODE_PAGE_BYTES, PROT_READ | PROT_EXEC);
    unprotected_page = 0;
}
