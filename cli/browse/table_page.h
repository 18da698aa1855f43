/* A page with one of the report's tables, which the user can sort and filter. */
#ifndef CLI_BROWSE_TABLE_PAGE_H
#define CLI_BROWSE_TABLE_PAGE_H

#include "cli/browse/page.h"
#include "cli/browse/subjects.h"

struct page *table_page_new(const struct subject *subject);

#endif
