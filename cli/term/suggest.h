/* Finds what a mistyped word was probably meant to be. */
#ifndef CLI_TERM_SUGGEST_H
#define CLI_TERM_SUGGEST_H

#include <stddef.h>

/* Set `typed` and zero the rest, then call cli_consider for each candidate. */
struct cli_suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate is near enough */
    size_t distance;
};

/* Makes `candidate` the best if it is the nearest so far. It is not copied. */
void cli_consider(struct cli_suggestion *suggestion, const char *candidate);

#endif
