/* Formats times, sizes and counts for people. Output for programs (CSV, JSON and the control
 * protocol) has plain numbers and does not use this.
 *
 * Results are returned by value, so `duration_text(ns).text` can be an argument of printf. The text
 * is UTF-8, and lives until the end of that statement. Any thread may call these functions. */
#ifndef SUPPORT_FORMAT_NUMBER_H
#define SUPPORT_FORMAT_NUMBER_H

#include <stdint.h>

struct number_text {
    char text[64];
};

struct number_text duration_text(uint64_t ns);                /* "1.23 ms" */
struct number_text bytes_text(uint64_t bytes);                /* "97.7 KiB" */
struct number_text growth_text(int64_t bytes);                /* "+97.7 KiB" */
struct number_text count_text(uint64_t count);                /* "1,234,567" */
struct number_text counted(uint64_t count, const char *noun); /* "1 wait", "2 waits" */

/* Returns "12 (worker)", or "12" if `name` is NULL. The caller frees it with g_free. */
char *id_and_name(uint64_t id, const char *name);

/* Returns 0 if `whole` is 0. */
double percent_of(uint64_t part, uint64_t whole);

#endif
