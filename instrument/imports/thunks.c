#include "instrument/imports/thunks.h"

#include <stdatomic.h>
#include <stddef.h>

#include "instrument/arch/assembly.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/sys/compiler.h"

_Static_assert(sizeof(struct thunk) == THUNK_ELEMENT_BYTES, "the code has the size built in");

enum thunk_state { THUNK_FREE, THUNK_CLAIMED, THUNK_READY };

INTERNAL struct thunk thunk_table[THUNK_COUNT];
/* The store of THUNK_READY in thunk_for publishes the element to the loads in this file. */
static _Atomic uint8_t states[THUNK_COUNT];

extern INTERNAL char thunk_code[THUNK_COUNT][THUNK_BYTES];
__asm__(HIDDEN_ASSEMBLY_FUNCTION(thunk_code, THUNKS_CODE(thunk_table)));

void *thunk_for(const struct thunk *wanted)
{
    for (size_t i = 0; i < THUNK_COUNT; i++)
        if (states[i] == THUNK_READY && thunk_table[i].real == wanted->real &&
            thunk_table[i].handler == wanted->handler &&
            thunk_table[i].details[0] == wanted->details[0] &&
            thunk_table[i].details[1] == wanted->details[1])
            return thunk_code[i];
    for (size_t i = 0; i < THUNK_COUNT; i++)
        if (states[i] == THUNK_FREE &&
            atomic_compare_exchange_strong(&states[i], &(uint8_t){THUNK_FREE}, THUNK_CLAIMED)) {
            thunk_table[i] = *wanted;
            states[i] = THUNK_READY;
            return thunk_code[i];
        }
    return NULL;
}

void thunks_forget_unloaded(void)
{
    for (size_t i = 0; i < THUNK_COUNT; i++)
        if (states[i] == THUNK_READY && !module_at(thunk_table[i].real))
            states[i] = THUNK_FREE;
}
