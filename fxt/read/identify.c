#include "fxt/read/identify.h"

#include "fxt/read/decoder.h"

#define SIGNATURE(bytes, phrase)                                                                   \
    {                                                                                              \
        bytes, sizeof(bytes) - 1, phrase                                                           \
    }

static const struct {
    const char *bytes;
    size_t size;
    const char *phrase;
} SIGNATURES[] = {
    SIGNATURE("\177ELF", "an ELF program or library (to trace a program, use `fxtprof record`)"),
    SIGNATURE("\027\010Dtracing", "a trace-cmd trace.dat file (try `fxtprof convert`)"),
    SIGNATURE("PERFILE2", "a perf.data file"),
    SIGNATURE("Ftrace!", "part of a uftrace recording"),
    SIGNATURE("\xc1\x1f\xfc\xc1", "a CTF stream"),
    SIGNATURE("\x57\x1d\xd1\x75", "CTF metadata"),
    SIGNATURE("/* CTF", "CTF metadata"),
    SIGNATURE("\036{", "CTF 2 metadata"),
    SIGNATURE("\x28\xb5\x2f\xfd", "compressed with zstd (decompress it first)"),
    SIGNATURE("\3757zXZ", "compressed with xz (decompress it first)"),
    SIGNATURE("BZh", "compressed with bzip2 (decompress it first)"),
    SIGNATURE("\x1f\x8b", "compressed with gzip"),
    SIGNATURE("PK\3\4", "a zip archive"),
    SIGNATURE("\x89PNG", "a PNG image"),
    SIGNATURE("%PDF", "a PDF document"),
    SIGNATURE("SQLite format", "an SQLite database"),
    SIGNATURE("#!", "a script"),
};

static const char *describe_text(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (g_ascii_iscntrl(text[i]) && !g_ascii_isspace(text[i]) && text[i] != '\033')
            return NULL;
    while (size > 1 && g_ascii_isspace(*text)) {
        text++;
        size--;
    }
    if (*text == '{' || *text == '[')
        return "JSON";
    return *text == '<' ? "XML or HTML" : "text";
}

static const char *describe(const char *bytes, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNATURES); i++)
        if (size >= SIGNATURES[i].size && !memcmp(bytes, SIGNATURES[i].bytes, SIGNATURES[i].size))
            return SIGNATURES[i].phrase;
    return size == 0 ? "empty" : describe_text(bytes, size);
}

/* Returns whether the file starts with `word`, or with as much of it as the file has room for. */
static bool starts_with(const uint64_t *start, size_t bytes, uint64_t word)
{
    return bytes > 0 && memcmp(start, &word, MIN(bytes, sizeof word)) == 0;
}

/* Almost any word looks like a record header. So a trace without the magic record must begin with a
 * known record that is whole, needs no table, and has exactly the size that its contents need. */
static bool starts_with_record(const uint64_t *words, size_t count, bool swapped)
{
    while (count > 0 && *words == 0) {
        words++;
        count--;
    }
    size_t size = count ? fxt_record_words(swapped ? GUINT64_SWAP_LE_BE(*words) : *words) : 0;
    if (size == 0 || size > count)
        return false;
    g_autofree uint64_t *copy = g_memdup2(words, size * FXT_WORD);
    struct fxt_provider_tables empty = {.ticks_per_second = NS_PER_SECOND};
    struct fxt_decoded first;
    fxt_decode(copy, size, swapped, &empty, &first);
    return first.record.kind != FXT_UNKNOWN && !first.malformed && !first.undefined_string &&
           !first.undefined_thread && first.unread_words == 0;
}

static bool starts_with_damaged_magic(const uint64_t *words, size_t count)
{
    enum { MAX_WRONG_BITS = 8 };
    return count > 1 && __builtin_popcountll(*words ^ FXT_MAGIC_WORD) <= MAX_WRONG_BITS &&
           starts_with_record(words + 1, count - 1, false);
}

struct fxt_identity fxt_identify(const uint64_t *start, size_t bytes)
{
    if (starts_with(start, bytes, FXT_MAGIC_WORD))
        return (struct fxt_identity){.has_magic = true};
    if (starts_with(start, bytes, GUINT64_SWAP_LE_BE(FXT_MAGIC_WORD)))
        return (struct fxt_identity){.has_magic = true, .swapped = true};

    if (starts_with_damaged_magic(start, bytes / FXT_WORD))
        return (struct fxt_identity){.has_damaged_magic = true};
    const char *text = (const char *)start;
    const char *other = describe(text, bytes);
    if (other)
        return (struct fxt_identity){.other = other};
    if (starts_with_record(start, bytes / FXT_WORD, false))
        return (struct fxt_identity){0};
    if (starts_with_record(start, bytes / FXT_WORD, true))
        return (struct fxt_identity){.swapped = true};
    /* A newline is also the tag of a protobuf message's first field. */
    return (struct fxt_identity){.other = *text == '\n' ? "protobuf, such as Perfetto's own format"
                                                        : "binary data of an unknown kind"};
}
