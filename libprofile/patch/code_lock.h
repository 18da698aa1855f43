/* Lets one thread at a time change the program's code, or the table of stub areas. A fork releases
 * it in the child. Take it on a side stack, where no signal handler can ask for it again. */
#ifndef LIBPROFILE_PATCH_CODE_LOCK_H
#define LIBPROFILE_PATCH_CODE_LOCK_H

#include <stdbool.h>

/* Each returns false if another thread has it: the first at once, the second after some seconds. */
bool code_lock_try(void);
bool code_lock_take(void);

void code_lock_release(void);

#endif
