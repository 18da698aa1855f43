/* libzstd is loaded on first use, so that the commands that compress nothing do not wait for it. */
#include "formats/dat/compression.h"

#include <dlfcn.h>

#include "formats/util/spool.h"

enum { FAST_LEVEL = -1, SIZES_BYTES = 8 };

/* These functions are part of libzstd's stable interface, so they can be declared without its
 * header. */
struct dat_compressor {
    void *(*create)(void);
    size_t (*destroy)(void *context);
    size_t (*bound)(size_t size);
    size_t (*compress)(void *context, void *to, size_t room, const void *from, size_t size,
                       int level);
    unsigned (*is_error)(size_t result);
    const char *(*version)(void);

    void *context;
    GString *block;
};

struct dat_compressor *dat_compressor_new(void)
{
    void *library = dlopen("libzstd.so.1", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return NULL;
    struct dat_compressor zstd = {
        .create = dlsym(library, "ZSTD_createCCtx"),
        .destroy = dlsym(library, "ZSTD_freeCCtx"),
        .bound = dlsym(library, "ZSTD_compressBound"),
        .compress = dlsym(library, "ZSTD_compressCCtx"),
        .is_error = dlsym(library, "ZSTD_isError"),
        .version = dlsym(library, "ZSTD_versionString"),
    };
    if (!zstd.create || !zstd.destroy || !zstd.bound || !zstd.compress || !zstd.is_error ||
        !zstd.version || !(zstd.context = zstd.create()))
        return NULL;
    zstd.block = g_string_new(NULL);
    return g_memdup2(&zstd, sizeof zstd);
}

void dat_compressor_free(struct dat_compressor *zstd)
{
    zstd->destroy(zstd->context);
    g_string_free(zstd->block, true);
    g_free(zstd);
}

bool dat_can_compress(void)
{
    struct dat_compressor *zstd = dat_compressor_new();
    bool found = zstd != NULL;

    g_clear_pointer(&zstd, dat_compressor_free);
    return found;
}

const char *dat_compressor_version(const struct dat_compressor *zstd)
{
    return zstd->version();
}

const GString *dat_compress(struct dat_compressor *zstd, const void *data, size_t size)
{
    size_t room = zstd->bound(size);
    GString *block = g_string_set_size(zstd->block, SIZES_BYTES + room);
    size_t packed =
        zstd->compress(zstd->context, block->str + SIZES_BYTES, room, data, size, FAST_LEVEL);

    if (zstd->is_error(packed))
        return NULL;
    put_u32(put_u32(block->str, (uint32_t)packed), (uint32_t)size);
    return g_string_truncate(block, SIZES_BYTES + packed);
}
