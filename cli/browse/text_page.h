/* Pages of text, which scroll as in less. Each has what one of the reports prints. */
#ifndef CLI_BROWSE_TEXT_PAGE_H
#define CLI_BROWSE_TEXT_PAGE_H

#include "cli/browse/page.h"
#include "cli/browse/subjects.h"

struct page *text_page_of_summary(void);
struct page *text_page_of_help(void);
struct page *text_page_of_source(const char *function);

/* The stacks of all waits and allocations that have the function in them. */
struct page *text_page_of_function_stacks(const char *function);

/* The stacks that one row of the subject's table sums up. `function` may be NULL. */
struct page *text_page_of_row_stacks(const struct subject *subject, const struct table *table,
                                     const struct table_row *row, const char *function);

/* Prints the lines that are in view, shifted sideways as the user has asked. */
void text_page_print(const struct page *page, FILE *stream);

#endif
