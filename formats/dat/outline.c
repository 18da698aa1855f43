#include "formats/dat/outline.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "formats/dat/cursor.h"
#include "formats/dat/format.h"
#include "formats/util/note_list.h"

enum {
    TAG_BYTES = 10, /* "options  ", "latency  " or "flyrecord", in version 6 */
    MAX_OPTION_SECTIONS = 1 << 12,
};

struct parser {
    struct dat_outline *outline;
    GArray *instance_offsets; /* version 6 */
    char *selected_clock;     /* by the TRACECLOCK option */
    GError **error;
};

static bool damaged(GError **error, const char *where)
{
    return formats_fail(error, "the file is truncated or corrupt, in %s", where);
}

static bool is_page_size(uint64_t size)
{
    return size >= 1024 && size <= DAT_MAX_PAGE_BYTES && (size & (size - 1)) == 0;
}

/* Records the clock of an instance. It keeps or frees `clock`. */
static void note_clock(struct dat_outline *outline, char *clock)
{
    if (clock && *clock && !outline->clock)
        outline->clock = g_steal_pointer(&clock);
    else if (clock && *clock && !outline->other_clock && !g_str_equal(clock, outline->clock))
        outline->other_clock = g_steal_pointer(&clock);
    g_free(clock);
}

/* The kernel lists its clocks with the selected one in brackets. Returns that one, or NULL. */
static char *selected_clock(struct dat_cursor cursor)
{
    g_autofree char *list = dat_rest(&cursor);
    const char *start = strchr(list, '[');

    return start ? g_strndup(start + 1, strcspn(start + 1, "]")) : NULL;
}

static bool add_region(struct dat_outline *outline, struct dat_cursor *cursor,
                       struct dat_region region, GError **error)
{
    region.entry_offset = cursor->memory ? 0 : cursor->at;
    region.offset = dat_number(cursor, 8);
    region.size = dat_number(cursor, 8);
    if (cursor->overrun)
        return damaged(error, "the list of CPUs");
    if (region.size == 0)
        return true;
    if (region.offset > outline->file_size || region.size > outline->file_size - region.offset)
        return formats_fail(error,
                            "the file is truncated: it has %" PRIu64 " bytes of at least %" PRIu64,
                            outline->file_size, region.offset + region.size);
    g_array_append_val(outline->regions, region);
    return true;
}

/* Leaves the cursor on the body, which is in `storage` if it was compressed. */
static bool open_section(const struct dat_outline *outline, uint64_t offset, enum dat_id id,
                         GByteArray *storage, struct dat_cursor *body)
{
    struct dat_cursor cursor = dat_cursor_at(outline, offset);
    bool is_expected = dat_number(&cursor, 2) == id;
    bool compressed = dat_number(&cursor, 2) & DAT_SECTION_COMPRESSED;

    dat_skip(&cursor, 4);
    *body = dat_part(&cursor, dat_number(&cursor, 8));
    if (!is_expected || body->overrun || (compressed && !dat_block(body, storage)))
        return false;
    if (compressed)
        *body = dat_cursor_in(outline, storage);
    return true;
}

static bool read_buffer_option(struct parser *parser, struct dat_cursor *option)
{
    struct dat_outline *outline = parser->outline;
    uint64_t offset = dat_number(option, 8);
    g_autofree char *name = dat_name(option);

    outline->instances += *name != '\0';
    if (outline->version == 6) {
        g_array_append_val(parser->instance_offsets, offset);
        return true;
    }
    g_autofree char *clock = dat_name(option);
    struct dat_cursor header = dat_cursor_at(outline, offset);
    struct dat_region region = {.section_offset = offset,
                                .page_size = (uint32_t)dat_number(option, 4)};
    uint64_t cpus = dat_number(option, 4);
    guint regions_before = outline->regions->len;

    if (dat_number(&header, 2) != DAT_BUFFER || (cpus > 0 && !is_page_size(region.page_size)))
        return damaged(parser->error, "the description of a buffer");
    region.compressed = dat_number(&header, 2) & DAT_SECTION_COMPRESSED;
    for (uint64_t i = 0; i < cpus; i++) {
        if (dat_number(option, 4) >= DAT_MAX_CPUS)
            return damaged(parser->error, "the list of CPUs");
        if (!add_region(outline, option, region, parser->error))
            return false;
    }
    if (outline->regions->len > regions_before)
        note_clock(outline, g_steal_pointer(&clock));
    return true;
}

static bool check_table(struct parser *parser, enum dat_id id, uint64_t offset)
{
    g_autoptr(GByteArray) storage = g_byte_array_new();
    struct dat_cursor body;

    if (id == DAT_PRINTK)
        parser->outline->printk_offset = offset;
    return open_section(parser->outline, offset, id, storage, &body) ||
           damaged(parser->error, "the tables that describe its events");
}

static bool read_option(struct parser *parser, uint64_t id, struct dat_cursor option)
{
    struct dat_outline *outline = parser->outline;

    if (id <= DAT_BUFFER_TEXT)
        outline->options |= 1u << id;
    if (id == DAT_BUFFER)
        return read_buffer_option(parser, &option);
    if (id >= DAT_HEADER_INFO && id <= DAT_CMDLINES)
        return check_table(parser, (enum dat_id)id, dat_number(&option, 8));
    if (id == DAT_CPUCOUNT && dat_number(&option, 4) > DAT_MAX_CPUS)
        return damaged(parser->error, "the count of CPUs");
    if (id == DAT_BUFFER_TEXT)
        outline->is_latency = true;
    else if (id == DAT_UNAME && !outline->uname)
        outline->uname = dat_rest(&option);
    else if (id == DAT_VERSION && !outline->writer)
        outline->writer = dat_rest(&option);
    else if (id == DAT_TRACECLOCK && !parser->selected_clock)
        parser->selected_clock = selected_clock(option);
    return true;
}

/* Reads options up to and including the id that ends them. */
static bool read_options(struct parser *parser, struct dat_cursor *cursor)
{
    for (uint64_t id; (id = dat_number(cursor, 2)) != DAT_OPTIONS;) {
        struct dat_cursor option = dat_part(cursor, dat_number(cursor, 4));

        if (!option.overrun && !read_option(parser, id, option))
            return false;
    }
    return !cursor->overrun || damaged(parser->error, "its options");
}

static bool read_version_7(struct parser *parser, struct dat_cursor *cursor)
{
    static const char *const compressions[] = {"none", "zstd", "zlib", NULL};
    struct dat_outline *outline = parser->outline;
    g_autoptr(GByteArray) storage = g_byte_array_new();

    outline->compression = dat_name(cursor);
    g_free(dat_name(cursor));
    uint64_t offset = dat_number(cursor, 8);
    if (cursor->overrun || offset == 0)
        return damaged(parser->error, "its header");
    if (!g_strv_contains(compressions, outline->compression))
        return formats_fail(parser->error, "the compression \"%s\" is not supported",
                            outline->compression);

    for (unsigned sections = 0; offset != 0; sections++) {
        struct dat_cursor body;

        if (sections == MAX_OPTION_SECTIONS ||
            !open_section(outline, offset, DAT_OPTIONS, storage, &body))
            return damaged(parser->error, "its options");
        if (!read_options(parser, &body))
            return false;
        dat_skip(&body, 4);
        offset = dat_number(&body, 8);
        if (body.overrun)
            return damaged(parser->error, "its options");
    }
    return true;
}

static bool take_tag(struct dat_cursor *cursor, const char *expected)
{
    struct dat_cursor next = *cursor, part = dat_part(&next, TAG_BYTES);
    g_autofree char *tag = dat_rest(&part);

    if (!g_str_has_prefix(tag, expected))
        return false;
    *cursor = next;
    return true;
}

static void skip_formats(struct dat_cursor *cursor)
{
    for (uint64_t count = dat_number(cursor, 4); count > 0 && !cursor->overrun; count--)
        dat_skip(cursor, dat_number(cursor, 8));
}

static void skip_version_6_tables(struct dat_outline *outline, struct dat_cursor *cursor)
{
    for (int header = 0; header < 2; header++) {
        g_free(dat_name(cursor));
        dat_skip(cursor, dat_number(cursor, 8));
    }
    skip_formats(cursor);
    for (uint64_t systems = dat_number(cursor, 4); systems > 0 && !cursor->overrun; systems--) {
        g_free(dat_name(cursor));
        skip_formats(cursor);
    }
    dat_skip(cursor, dat_number(cursor, 4)); /* symbols */
    outline->printk_offset = cursor->at;
    dat_skip(cursor, dat_number(cursor, 4));
    dat_skip(cursor, dat_number(cursor, 8)); /* command lines */
}

static bool read_version_6_buffer(struct parser *parser, struct dat_cursor cursor, uint64_t cpus)
{
    struct dat_outline *outline = parser->outline;
    guint regions_before = outline->regions->len;

    if (take_tag(&cursor, "latency")) {
        outline->is_latency = true;
        return true;
    }
    if (!take_tag(&cursor, "flyrecord"))
        return damaged(parser->error, "the description of a buffer");
    for (uint64_t cpu = 0; cpu < cpus; cpu++)
        if (!add_region(outline, &cursor, (struct dat_region){.page_size = outline->page_size},
                        parser->error))
            return false;
    if (outline->options & 1u << DAT_TRACECLOCK && outline->regions->len > regions_before) {
        struct dat_cursor clocks = dat_part(&cursor, dat_number(&cursor, 8));

        note_clock(outline, clocks.overrun ? NULL : selected_clock(clocks));
    }
    return true;
}

static bool read_version_6(struct parser *parser, struct dat_cursor *cursor)
{
    skip_version_6_tables(parser->outline, cursor);

    uint64_t cpus = dat_number(cursor, 4);
    if (cursor->overrun || cpus > DAT_MAX_CPUS)
        return damaged(parser->error, "the tables that describe its events");
    if (take_tag(cursor, "options") && !read_options(parser, cursor))
        return false;

    bool read = read_version_6_buffer(parser, *cursor, cpus);
    for (guint i = 0; read && i < parser->instance_offsets->len; i++)
        read = read_version_6_buffer(
            parser,
            dat_cursor_at(parser->outline, g_array_index(parser->instance_offsets, uint64_t, i)),
            cpus);
    return read;
}

bool dat_outline_read(struct dat_outline *outline, const char *path, GError **error)
{
    *outline =
        (struct dat_outline){.fd = open(path, O_RDONLY | O_CLOEXEC),
                             .regions = g_array_new(false, false, sizeof(struct dat_region))};
    if (outline->fd < 0)
        return formats_fail(error, "%s", g_strerror(errno));
    outline->file_size = (uint64_t)lseek(outline->fd, 0, SEEK_END);

    struct dat_cursor cursor = dat_cursor_at(outline, strlen(DAT_MAGIC));
    g_autofree char *version = dat_name(&cursor);
    outline->big_endian = dat_number(&cursor, 1);
    dat_skip(&cursor, 1);
    outline->page_size = (uint32_t)dat_number(&cursor, 4);
    if (!is_page_size(outline->page_size))
        return damaged(error, "its header");
    if (!g_str_equal(version, "6") && !g_str_equal(version, "7"))
        return formats_fail(error, "trace.dat version %s is not supported, only 6 and 7", version);
    outline->version = (unsigned)g_ascii_digit_value(*version);

    g_autoptr(GArray) instance_offsets = g_array_new(false, false, sizeof(uint64_t));
    struct parser parser = {outline, instance_offsets, NULL, error};
    bool read = (outline->version == 6 ? read_version_6 : read_version_7)(&parser, &cursor);
    if (!outline->clock)
        outline->clock = g_strdup(parser.selected_clock ? parser.selected_clock : "local");
    g_free(parser.selected_clock);
    return read;
}

void dat_outline_clear(struct dat_outline *outline)
{
    if (outline->fd >= 0)
        close(outline->fd);
    g_array_unref(outline->regions);
    g_free(outline->compression);
    g_free(outline->clock);
    g_free(outline->other_clock);
    g_free(outline->uname);
    g_free(outline->writer);
}

char *dat_outline_printk(const struct dat_outline *outline)
{
    g_autoptr(GByteArray) storage = g_byte_array_new();
    struct dat_cursor table = dat_cursor_at(outline, outline->printk_offset);

    if (outline->version == 7 &&
        !open_section(outline, outline->printk_offset, DAT_PRINTK, storage, &table))
        return NULL;
    table = dat_part(&table, dat_number(&table, 4));
    return dat_rest(&table);
}
