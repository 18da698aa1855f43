/* Numbers as people like to read them. Each result is a value, so `duration_text(ns).text` can go
 * straight into a printf. */
#ifndef SUPPORT_FORMAT_NUMBER_H
#define SUPPORT_FORMAT_NUMBER_H

#include <stdint.h>

struct number_text {
    char text[64];
};

struct number_text duration_text(uint64_t ns);                /* "1.23 ms" */
struct number_text bytes_text(uint64_t bytes);                /* "97.7 KiB" */
struct number_text count_text(uint64_t count);                /* "1,234,567" */
struct number_text counted(uint64_t count, const char *noun); /* "1 wait", "2 waits" */

/* "12 (worker)", or "12" if the name is NULL; for g_free. */
char *id_and_name(uint64_t id, const char *name);

/* 0 if the whole is. */
double percent_of(uint64_t part, uint64_t whole);

#endif
