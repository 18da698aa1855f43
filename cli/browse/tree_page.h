/* A page with a tree of calls or of samples, whose branches the user can fold. */
#ifndef CLI_BROWSE_TREE_PAGE_H
#define CLI_BROWSE_TREE_PAGE_H

#include "cli/browse/page.h"

/* Shows a function's callers or callees, or the whole tree if `function` is NULL. It has the
 * samples if `of_samples` is set or there are no such calls, and the other way round. */
struct page *tree_page_new(const char *function, bool of_callers, bool of_samples);

/* `page` must be one of these, and be built. */
bool tree_page_has_samples(const struct page *page);

#endif
