#include "cli/term/suggest.h"

#include <glib.h>
#include <stdbool.h>

enum { MAX_WORD_LENGTH = 40 };

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[MAX_WORD_LENGTH + 1][MAX_WORD_LENGTH + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void cli_consider(struct cli_suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);
    if (typed_length < 2 || length == 0 || typed_length > MAX_WORD_LENGTH ||
        length > MAX_WORD_LENGTH)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    bool near = distance <= (typed_length + 1) / 3 ||
                g_str_has_prefix(candidate, suggestion->typed) ||
                g_str_has_prefix(suggestion->typed, candidate);
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
