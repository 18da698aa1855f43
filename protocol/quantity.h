/* Numbers as people type them: in any letter case, with spaces, fractions, exponents and digit
 * groups ("2M", "2e6", "2 000 000", "64 MiB", "1.5ms", "10µs"). The locale plays no part. Each
 * function returns false, leaving `value` alone, unless the whole text is understood. */
#ifndef PROTOCOL_QUANTITY_H
#define PROTOCOL_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* A whole number; k, M and G are powers of 1000. */
bool quantity_parse_count(const char *text, uint64_t *value);

/* A whole number of hertz; the unit may be left out. */
bool quantity_parse_rate(const char *text, uint64_t *value);

/* KB, MB and GB are powers of 1000; K, M, G, KiB, MiB and GiB are powers of 1024. */
bool quantity_parse_bytes(const char *text, uint64_t *value);

/* Gives nanoseconds. Anything but zero needs its unit: ns, us, ms, s, min or h. */
bool quantity_parse_duration(const char *text, uint64_t *value);

#endif
