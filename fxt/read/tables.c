#include "fxt/read/tables.h"

#include "fxt/fields.h"

/* What the allocator takes for a block, beyond its contents. */
enum { BLOCK_OVERHEAD = 24 };

static void free_string(struct fxt_tables *tables, struct fxt_string *string)
{
    if (string->text)
        tables->bytes -= string->length + BLOCK_OVERHEAD;
    g_free((char *)string->text);
}

static void empty_provider(struct fxt_tables *tables, struct fxt_provider_tables *provider)
{
    for (size_t i = 0; i < provider->string_count; i++)
        free_string(tables, &provider->strings[i]);
    tables->bytes -= provider->string_count * sizeof *provider->strings +
                     provider->thread_count * sizeof *provider->threads;
    g_free(provider->strings);
    g_free(provider->threads);
    *provider = (struct fxt_provider_tables){.id = provider->id, .ticks_per_second = NS_PER_SECOND};
}

/* Returns whether the provider was known. */
static bool select_provider(struct fxt_tables *tables, uint32_t id)
{
    tables->current = g_hash_table_lookup(tables->providers, GUINT_TO_POINTER(id));
    if (tables->current)
        return true;
    tables->current = g_new0(struct fxt_provider_tables, 1);
    tables->current->id = id;
    tables->current->ticks_per_second = NS_PER_SECOND;
    tables->bytes += sizeof *tables->current + 2 * BLOCK_OVERHEAD;
    g_hash_table_insert(tables->providers, GUINT_TO_POINTER(id), tables->current);
    return false;
}

void fxt_tables_init(struct fxt_tables *tables)
{
    *tables = (struct fxt_tables){.providers = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    select_provider(tables, 0);
}

void fxt_tables_clear(struct fxt_tables *tables)
{
    GHashTableIter providers;
    void *provider;
    g_hash_table_iter_init(&providers, tables->providers);
    while (g_hash_table_iter_next(&providers, NULL, &provider))
        empty_provider(tables, provider);
    g_hash_table_destroy(tables->providers);
}

/* Tables grow with use, because a trace may have thousands of small providers. */
static void *grow(struct fxt_tables *tables, void *entries, size_t *count, size_t entry_size,
                  unsigned index)
{
    if (index < *count)
        return entries;
    size_t grown = (size_t)1 << g_bit_storage(index);
    entries = g_realloc_n(entries, grown, entry_size);
    memset((char *)entries + *count * entry_size, 0, (grown - *count) * entry_size);
    tables->bytes += (grown - *count) * entry_size;
    *count = grown;
    return entries;
}

static void set_string(struct fxt_tables *tables, unsigned index, struct fxt_string string)
{
    struct fxt_provider_tables *provider = tables->current;
    provider->strings =
        grow(tables, provider->strings, &provider->string_count, sizeof string, index);
    free_string(tables, &provider->strings[index]);
    char *copy = g_malloc(string.length + 1);
    memcpy(copy, string.text, string.length);
    copy[string.length] = '\0';
    provider->strings[index] = (struct fxt_string){copy, string.length};
    tables->bytes += string.length + BLOCK_OVERHEAD;
    while (provider->contiguous_strings + 1 < provider->string_count &&
           provider->strings[provider->contiguous_strings + 1].text)
        provider->contiguous_strings++;
}

static void set_thread(struct fxt_tables *tables, unsigned index, struct fxt_thread thread)
{
    struct fxt_provider_tables *provider = tables->current;
    provider->threads =
        grow(tables, provider->threads, &provider->thread_count, sizeof *provider->threads, index);
    provider->threads[index] = (struct fxt_thread_entry){thread, true};
}

bool fxt_tables_update(struct fxt_tables *tables, const struct fxt_record *record)
{
    switch (record->kind) {
    case FXT_PROVIDER_INFO:
        if (select_provider(tables, record->provider))
            empty_provider(tables, tables->current);
        break;
    case FXT_PROVIDER_SECTION:
        return select_provider(tables, record->provider);
    case FXT_INITIALIZATION:
        tables->current->ticks_per_second = record->ticks_per_second;
        break;
    case FXT_STRING:
        set_string(tables, record->index, record->name);
        break;
    case FXT_THREAD:
        set_thread(tables, record->index, record->thread);
        break;
    default:
        break;
    }
    return true;
}

/* Scaling the high and low 32 bits separately needs no 128-bit division. It also rounds as Perfetto
 * does, so that sums of durations agree with its SQL to the nanosecond. */
uint64_t fxt_ticks_to_nanoseconds(uint64_t ticks, uint64_t ticks_per_second)
{
    uint64_t per_high_tick = (NS_PER_SECOND << 32) / ticks_per_second;
    uint64_t low = (ticks & UINT32_MAX) * NS_PER_SECOND / ticks_per_second;
    uint64_t time;
    if (__builtin_mul_overflow(ticks >> 32, per_high_tick, &time) ||
        __builtin_add_overflow(time, low, &time))
        return UINT64_MAX;
    return time;
}
