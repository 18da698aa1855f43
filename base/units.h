/* Units of time. This needs no library, so the hooks may use it too. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdint.h>

/* These are unsigned: cast them before dividing a time that may be negative. */
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

#endif
