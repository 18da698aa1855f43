#include "symbolizer/compression.h"

#include <dlfcn.h>
#include <lzma.h>

#include "symbolizer/elf_image.h"

/* xz holds only symbol tables, so more than this is taken for damage. */
enum { MAX_XZ_BYTES = 1 << 30 };

/* At best, zstd writes a block of 128 KiB in four bytes. */
enum { MAX_ZSTD_RATIO = 32 * 1024 };

/* libzstd is loaded on first use, since few programs need it and loading it slows every start. */
GBytes *decompress_zstd(const void *data, size_t size, uint64_t full_size, GError **error)
{
    void *library = dlopen("libzstd.so.1", RTLD_LAZY);
    size_t (*decompress)(void *, size_t, const void *, size_t) =
        library ? dlsym(library, "ZSTD_decompress") : NULL;
    if (!decompress)
        return unreadable(error, "is compressed with zstd, and libzstd.so.1 is not installed");

    if (full_size / MAX_ZSTD_RATIO > size)
        return unreadable(error, "has damaged zstd data");
    g_autofree void *bytes = g_try_malloc(full_size);
    if (!bytes)
        return unreadable(error, "does not fit in memory");
    if (decompress(bytes, full_size, data, size) != full_size)
        return unreadable(error, "has damaged zstd data");
    return g_bytes_new_take(g_steal_pointer(&bytes), full_size);
}

GBytes *decompress_xz(const void *data, size_t size, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    lzma_stream stream = {.next_in = data, .avail_in = size};
    lzma_ret status = lzma_stream_decoder(&stream, MAX_XZ_BYTES, 0);
    while (status == LZMA_OK && bytes->len < MAX_XZ_BYTES) {
        uint8_t block[32 * 1024];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = lzma_code(&stream, LZMA_FINISH);
        g_byte_array_append(bytes, block, (guint)(sizeof block - stream.avail_out));
    }
    lzma_end(&stream);
    if (status != LZMA_STREAM_END)
        return unreadable(error, "has damaged xz data");
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}
