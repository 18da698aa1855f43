/* The hooks that the stubs of a function call if its arguments and its result are recorded. They do
 * not follow the C calling convention. */
#ifndef INSTRUMENT_VALUES_VALUE_HOOKS_H
#define INSTRUMENT_VALUES_VALUE_HOOKS_H

#include "libprofile/sys/compiler.h"

extern INTERNAL const char stub_arguments_hook[], stub_result_hook[];

#endif
