/* In order: the header, the tables, the pages, the options that locate them all, the strings. */
#include "config.h"

#include "formats/dat/file.h"

#include "formats/dat/compression.h"
#include "formats/dat/format.h"
#include "formats/dat/tables.h"

static const struct {
    enum dat_id id;
    const char *description;
    void (*fill)(GString *out, const struct dat_contents *contents);
} tables[] = {
    {DAT_HEADER_INFO, "headers", dat_header_info},
    {DAT_FTRACE_EVENTS, "ftrace events", dat_ftrace_formats},
    {DAT_EVENT_FORMATS, "events format", dat_event_formats},
    {DAT_KALLSYMS, "kallsyms", dat_symbols},
    {DAT_PRINTK, "printk", dat_printk_strings},
    {DAT_CMDLINES, "command lines", dat_command_lines},
};

struct layout {
    const struct dat_contents *contents;
    struct dat_compressor *compressor;
    GString *head;    /* all that comes before the pages */
    GString *options; /* the bodies of the two sections that come after them */
    GString *strings;
};

static void append_section_header(struct layout *layout, GString *out, enum dat_id id,
                                  const char *description, bool compressed, uint64_t size)
{
    dat_append_number(out, id, 2);
    dat_append_number(out, compressed ? DAT_SECTION_COMPRESSED : 0, 2);
    dat_append_number(out, layout->strings->len, 4);
    dat_append_number(out, size, 8);
    dat_append_name(layout->strings, description);
}

static void add_option(struct layout *layout, enum dat_id id, const void *data, size_t size)
{
    dat_append_number(layout->options, id, 2);
    dat_append_number(layout->options, size, 4);
    g_string_append_len(layout->options, data, (gssize)size);
}

/* Frees the text. */
static void add_text_option(struct layout *layout, enum dat_id id, char *text)
{
    add_option(layout, id, text, strlen(text) + 1);
    g_free(text);
}

static void append_file_header(struct layout *layout)
{
    GString *out = layout->head;

    dat_append_name(out, DAT_MAGIC "7");
    dat_append_number(out, 0, 1); /* little-endian */
    dat_append_number(out, sizeof(uint64_t), 1);
    dat_append_number(out, DAT_PAGE_BYTES, 4);
    dat_append_name(out, layout->compressor ? "zstd" : "none");
    dat_append_name(out, layout->compressor ? dat_compressor_version(layout->compressor) : "");
    dat_append_number(out, 0, 8); /* where the options are, once that is known */
}

static bool append_tables(struct layout *layout, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        uint64_t offset = layout->head->len;
        const GString *stored = body;

        tables[i].fill(g_string_truncate(body, 0), layout->contents);
        if (layout->compressor &&
            !(stored = dat_compress(layout->compressor, body->str, body->len)))
            return formats_fail(error, "zstd ran out of memory");
        add_option(layout, tables[i].id, &offset, sizeof offset);
        append_section_header(layout, layout->head, tables[i].id, tables[i].description,
                              stored != body, stored->len);
        g_string_append_len(layout->head, stored->str, (gssize)stored->len);
    }
    return true;
}

static const char *clock_of(const struct layout *layout)
{
    const char *clock = layout->contents->sorter->origin.origin.clock;
    static const char *const in_nanoseconds[] = {"mono",   "mono_raw", "boot",
                                                 "global", "perf",     NULL};

    return g_strv_contains(in_nanoseconds, clock) ? clock : "local";
}

static void add_plain_options(struct layout *layout)
{
    const char *host = layout->contents->sorter->origin.origin.host;
    uint32_t cpus = dat_pages_cpu_count(layout->contents->pages);

    add_option(layout, DAT_CPUCOUNT, &cpus, sizeof cpus);
    add_text_option(layout, DAT_TRACECLOCK, g_strdup_printf("[%s]\n", clock_of(layout)));
    add_text_option(layout, DAT_VERSION, g_strdup(DAT_WRITER " " PACKAGE_VERSION));
    if (*host)
        add_text_option(layout, DAT_UNAME, g_strdup_printf("Linux %s", host));
}

static uint64_t page_aligned(uint64_t offset)
{
    return (offset + DAT_PAGE_BYTES - 1) / DAT_PAGE_BYTES * DAT_PAGE_BYTES;
}

/* Describes the buffer and opens its section. Returns where that will end. */
static uint64_t start_buffer(struct layout *layout)
{
    const struct dat_pages *pages = layout->contents->pages;
    uint64_t start = layout->head->len + DAT_SECTION_HEADER_BYTES, end = start;
    g_autoptr(GString) option = g_string_new(NULL);

    dat_append_number(option, layout->head->len, 8);
    dat_append_name(option, "");
    dat_append_name(option, clock_of(layout));
    dat_append_number(option, DAT_PAGE_BYTES, 4);
    dat_append_number(option, dat_pages_cpu_count(pages), 4);
    for (unsigned cpu = 0; cpu < dat_pages_cpu_count(pages); cpu++) {
        uint64_t size = dat_pages_size(pages, cpu);

        dat_append_number(option, cpu, 4);
        dat_append_number(option, page_aligned(end), 8);
        dat_append_number(option, size, 8);
        if (size > 0)
            end = page_aligned(end) + size + (layout->compressor ? sizeof(uint32_t) : 0);
    }
    add_option(layout, DAT_BUFFER, option->str, option->len);
    append_section_header(layout, layout->head, DAT_BUFFER, "buffer flyrecord",
                          layout->compressor != NULL, end - start);
    return end;
}

static bool write_pages(const struct layout *layout, struct spool *file, GError **error)
{
    struct dat_pages *pages = layout->contents->pages;

    for (unsigned cpu = 0; cpu < dat_pages_cpu_count(pages); cpu++) {
        uint32_t chunks = dat_pages_count(pages, cpu);
        size_t padding = page_aligned(spool_size(file)) - spool_size(file);

        if (chunks == 0)
            continue;
        spool_commit(file, (char *)memset(spool_reserve(file, padding), 0, padding) + padding);
        if (layout->compressor)
            spool_write(file, &chunks, sizeof chunks);
        if (!dat_pages_copy(pages, cpu, file, error))
            return false;
    }
    return true;
}

static void write_tail(struct layout *layout, struct spool *file)
{
    g_autoptr(GString) tail = g_string_new(NULL);

    add_option(layout, DAT_OPTIONS, &(uint64_t){0}, sizeof(uint64_t));
    append_section_header(layout, tail, DAT_OPTIONS, "options", false, layout->options->len);
    g_string_append_len(tail, layout->options->str, (gssize)layout->options->len);
    append_section_header(layout, tail, DAT_STRINGS, "strings", false,
                          layout->strings->len + sizeof "strings");
    g_string_append_len(tail, layout->strings->str, (gssize)layout->strings->len);
    spool_write(file, tail->str, tail->len);
}

static bool write_all(struct layout *layout, struct spool *file, GError **error)
{
    append_file_header(layout);
    size_t options_link = layout->head->len - sizeof(uint64_t);
    if (!append_tables(layout, error))
        return false;
    add_plain_options(layout);

    uint64_t options_offset = start_buffer(layout);
    put_u64(layout->head->str + options_link, options_offset);
    spool_write(file, layout->head->str, layout->head->len);
    if (!write_pages(layout, file, error))
        return false;
    write_tail(layout, file);
    return spool_flush(file, error);
}

bool dat_file_write(int fd, const struct dat_contents *contents, GError **error)
{
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GString) options = g_string_new(NULL);
    g_autoptr(GString) strings = g_string_new(NULL);
    struct layout layout = {contents, contents->compress ? dat_compressor_new() : NULL, head,
                            options, strings};
    struct spool *file = spool_new(fd);
    bool written = write_all(&layout, file, error);

    spool_free(file);
    g_clear_pointer(&layout.compressor, dat_compressor_free);
    return written;
}
