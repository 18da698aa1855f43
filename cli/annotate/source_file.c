#include "cli/annotate/source_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/units.h"
#include "cli/term/text.h"

enum { MAX_BYTES = 64 << 20, TAB_WIDTH = 8, SEARCHED_LINES = 300, FEW_LINES = 3 };

static char *locate(const char *path, char **folders)
{
    for (const char *end = path; folders && end; end = strchr(end + 1, '/')) {
        for (char **folder = folders; *folder; folder++) {
            g_autofree char *candidate = g_build_filename(*folder, end, NULL);
            if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&candidate);
        }
        if (!*end)
            break;
    }
    return g_strdup(path);
}

static char *printable_line(const char *text, const char *end)
{
    GString *line = g_string_new(NULL);
    unsigned column = 0;

    if (end > text && end[-1] == '\r')
        end--;
    for (const char *tab; (tab = memchr(text, '\t', (size_t)(end - text))); text = tab + 1) {
        const size_t before = line->len;
        cli_append_printable(line, text, (size_t)(tab - text));
        column += text_width(line->str + before);
        do
            g_string_append_c(line, ' ');
        while (++column % TAB_WIDTH);
    }
    cli_append_printable(line, text, (size_t)(end - text));
    return g_strchomp(g_string_free(line, FALSE));
}

static GPtrArray *split_lines(const char *text, size_t size)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const char *const end = text + size;

    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    while (text < end) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        g_ptr_array_add(lines, printable_line(text, newline ? newline : end));
        text = newline ? newline + 1 : end;
    }
    return lines;
}

struct source_file *source_file_read(const char *path, char **folders, GError **error)
{
    g_autofree char *found = locate(path, folders), *text = NULL;
    struct stat status;
    size_t size;

    /* The trace names the path, which might be a pipe or a device. */
    const char *problem = stat(found, &status) < 0     ? g_strerror(errno)
                          : !S_ISREG(status.st_mode)   ? "it is not a regular file"
                          : status.st_size > MAX_BYTES ? "it is larger than 64 MiB"
                                                       : NULL;
    if (problem) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot read %s: %s", found, problem);
        return NULL;
    }
    if (!g_file_get_contents(found, &text, &size, error))
        return NULL;
    struct source_file *file = g_new(struct source_file, 1);
    *file = (struct source_file){g_steal_pointer(&found),
                                 (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
                                     (uint64_t)status.st_mtim.tv_nsec,
                                 split_lines(text, size)};
    return file;
}

void source_file_free(struct source_file *file)
{
    if (!file)
        return;
    g_free(file->path);
    g_ptr_array_unref(file->lines);
    g_free(file);
}

static const char *line_at(const struct source_file *file, uint32_t number)
{
    return file->lines->pdata[number - 1];
}

static size_t indent_of(const char *line)
{
    return strspn(line, " ");
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* Returns "find" for "Cache<int>::find<char>(int) const". */
static char *last_word_of(const char *name)
{
    const char *start = name, *end = name;
    int depth = 0;

    for (const char *at = name; *at; at++) {
        if (depth == 0 && *at == '(' && at > name && at[-1] != ':' && at[-1] != ' ')
            break;
        if (depth == 0 && is_word_character(*at)) {
            start = at == end ? start : at;
            end = at + 1;
        }
        depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
    }
    return g_strndup(start, (size_t)(end - start));
}

static bool declares(const char *line, const char *word)
{
    for (const char *at = line; *word && (at = strstr(at, word)); at++) {
        const char *after = at + strlen(word);
        if ((at == line || !is_word_character(at[-1])) && after[indent_of(after)] == '(')
            return !g_str_has_suffix(line, ";");
    }
    return false;
}

/* The heading is indented no more than any code between it and the line. Returns 0 for none. */
static uint32_t find_heading(const struct source_file *file, const char *word, uint32_t from)
{
    size_t least = SIZE_MAX;

    for (uint32_t number = from; number > 0 && from - number < SEARCHED_LINES; number--) {
        const char *line = line_at(file, number);
        if (!*line || line[indent_of(line)] == '#' || g_str_has_suffix(line, ":"))
            continue;
        if (indent_of(line) <= least && declares(line, word))
            return number;
        if (number < from && *line == '}')
            break;
        least = MIN(least, indent_of(line));
    }
    return 0;
}

/* Returns 0 for none. */
static uint32_t find_closing(const struct source_file *file, uint32_t heading, uint32_t from)
{
    const size_t indent = indent_of(line_at(file, heading));

    for (uint32_t number = from; number <= file->lines->len && number - from < SEARCHED_LINES;
         number++) {
        const char *line = line_at(file, number);
        if (number == heading ? g_str_has_suffix(line, "}")
                              : indent_of(line) <= indent && line[indent_of(line)] == '}')
            return number;
    }
    return 0;
}

struct line_range source_file_function(const struct source_file *file, const char *name,
                                       struct line_range inside)
{
    g_autofree char *word = last_word_of(name);
    const uint32_t heading = find_heading(file, word, inside.first);
    const uint32_t closing = heading ? find_closing(file, heading, inside.last) : 0;

    return (struct line_range){heading ? heading : MAX(inside.first, FEW_LINES + 1) - FEW_LINES,
                               closing ? closing : MIN(inside.last + FEW_LINES, file->lines->len)};
}
