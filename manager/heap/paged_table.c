#include "manager/heap/paged_table.h"

/* Stands for every page that has not been written. It looks shared, so a write replaces it. */
static struct table_page empty_page = {.references = 2};

static _Atomic size_t pages_in_use;

static void page_unref(void *pointer)
{
    struct table_page *page = pointer;

    if (page == &empty_page || --page->references > 0)
        return;
    pages_in_use--;
    g_free(page);
}

void paged_table_copy(struct paged_table *copy, const struct paged_table *original)
{
    *copy = *original;
    copy->pages = g_memdup2(original->pages, original->page_count * sizeof(struct table_page *));
    for (size_t i = 0; i < copy->page_count; i++)
        if (copy->pages[i] != &empty_page)
            copy->pages[i]->references++;
}

void paged_table_clear(struct paged_table *table)
{
    for (size_t i = 0; i < table->page_count; i++)
        page_unref(table->pages[i]);
    g_free(table->pages);
    *table = (struct paged_table){0};
}

size_t paged_table_bytes(const struct paged_table *table)
{
    size_t bytes = 0;

    for (size_t i = 0; i < table->page_count; i++)
        if (table->pages[i] != &empty_page)
            bytes += sizeof(struct table_page) / table->pages[i]->references;
    return bytes;
}

size_t paged_tables_bytes(void)
{
    return pages_in_use * sizeof(struct table_page);
}

static void add_empty_pages(struct paged_table *table, size_t count)
{
    table->pages = g_renew(struct table_page *, table->pages, table->page_count + count);
    while (count-- > 0)
        table->pages[table->page_count++] = &empty_page;
}

struct table_page *paged_table_own_page(struct paged_table *table, size_t number)
{
    struct table_page *own = g_queue_pop_head(&table->spare_pages);

    if (!own) {
        own = g_new(struct table_page, 1);
        atomic_init(&own->references, 1);
        pages_in_use++;
    }
    memcpy(own->words, table->pages[number]->words, sizeof own->words);
    page_unref(table->pages[number]);
    if (number + 1 == table->page_count)
        add_empty_pages(table, 1);
    return table->pages[number] = own;
}

void paged_table_begin_resize(struct paged_table *table, size_t capacity, unsigned words)
{
    *table = (struct paged_table){.capacity = capacity, .count = table->count};
    add_empty_pages(table, capacity * words / TABLE_PAGE_WORDS + 2);
}

/* Freeing the page would not do. It would go back to the malloc arena of the thread that made it,
 * and the new pages would come from another. */
void paged_table_recycle(struct paged_table *table, struct table_page *page)
{
    if (page->references == 1)
        g_queue_push_tail(&table->spare_pages, page);
    else
        page_unref(page);
}

void paged_table_end_resize(struct paged_table *table)
{
    g_queue_clear_full(&table->spare_pages, page_unref);
}
