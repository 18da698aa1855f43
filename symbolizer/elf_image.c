#include "symbolizer/elf_image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "symbolizer/compression.h"
#include "symbolizer/dwarf/byte_cursor.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

void *unreadable(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, message);
    return NULL;
}

char *build_id_to_hex(const void *bytes, size_t size)
{
    char *hex = g_malloc0(2 * size + 1);
    for (size_t i = 0; i < 2 * size; i++)
        hex[i] = "0123456789abcdef"[((const uint8_t *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return hex;
}

static struct elf_image *adopt(int fd, const char *path)
{
    if (fd < 0)
        return NULL;
    struct elf_image *image = g_new0(struct elf_image, 1);
    image->fd = fd;
    image->path = g_strdup(path);

    elf_version(EV_CURRENT);
    if (fstat(fd, &image->status) == 0 && S_ISREG(image->status.st_mode))
        image->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf_kind(image->elf) != ELF_K_ELF) {
        elf_image_free(image);
        errno = ENOEXEC;
        return NULL;
    }

    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(image->elf, &build_id);
    if (size > 0)
        image->build_id = build_id_to_hex(build_id, (size_t)size);
    return image;
}

struct elf_image *elf_image_open(const char *path)
{
    /* Paths come from traces, and merely opening a device or a FIFO can block or have effects. */
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode)) {
        errno = ENOEXEC;
        return NULL;
    }
    return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
}

struct elf_image *elf_image_from_fd(int fd, const char *path)
{
    return adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), path);
}

const char *elf_image_open_failure(int error)
{
    return error == ENOEXEC ? "not an ELF file" : g_strerror(error);
}

void elf_image_close(struct elf_image *image)
{
    if (image->fd < 0)
        return;
    elf_cntl(image->elf, ELF_C_FDDONE);
    close(image->fd);
    image->fd = -1;
}

void elf_image_free(struct elf_image *image)
{
    if (!image)
        return;
    elf_image_close(image);
    elf_end(image->elf);
    g_clear_pointer(&image->buffers, g_ptr_array_unref);
    g_free(image->path);
    g_free(image->build_id);
    g_free(image);
}

bool same_file_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool elf_image_changed(const struct elf_image *image)
{
    struct stat now;
    return fstat(image->fd, &now) != 0 || !same_file_version(&image->status, &now);
}

const char *elf_image_section_name(const struct elf_image *image, Elf_Scn *section)
{
    size_t names;
    GElf_Shdr header;
    const char *name = elf_getshdrstrndx(image->elf, &names) == 0 && gelf_getshdr(section, &header)
                           ? elf_strptr(image->elf, names, header.sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *elf_image_section(const struct elf_image *image, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            strcmp(elf_image_section_name(image, section), name) == 0)
            return section;
    }
    return NULL;
}

Elf_Scn *elf_image_section_of_type(const struct elf_image *image, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    }
    return NULL;
}

static void hide(Elf_Scn *section)
{
    GElf_Shdr header;
    if (gelf_getshdr(section, &header)) {
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

void elf_image_hide_section(struct elf_image *image, const char *name)
{
    hide(elf_image_section(image, name));
}

/* `kind` is what follows ".debug_" in a section's name. */
static bool is_needed_dwarf(const char *kind)
{
    static const char *const needed[] = {
        "abbrev",   "addr", "cu_index",    "info", "line",  "line_str", "ranges",
        "rnglists", "str",  "str_offsets", "sup",  "types", NULL,
    };
    g_autofree char *bare = g_strndup(kind, strcspn(kind, "."));
    return g_strv_contains(needed, bare);
}

/* Versions of libdw differ in which of a section's two descriptors they read. libelf frees neither
 * buffer through them. */
void elf_section_replace(Elf_Scn *section, const void *bytes, size_t size)
{
    Elf_Data *descriptors[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++) {
        if (descriptors[i]) {
            descriptors[i]->d_buf = (void *)bytes;
            descriptors[i]->d_size = size;
            descriptors[i]->d_type = ELF_T_BYTE;
        }
    }
}

/* libelf reads zstd from version 0.189 on, and only if it was built to. */
static bool decompress_section(struct elf_image *image, Elf_Scn *section, GElf_Shdr *header,
                               GError **error)
{
    GElf_Chdr method;
    if (!gelf_getchdr(section, &method))
        return unreadable(error, "is damaged: %s", elf_errmsg(-1));
    if (method.ch_type != ELFCOMPRESS_ZLIB && method.ch_type != ELFCOMPRESS_ZSTD)
        return unreadable(error, "is compressed by an unknown method, number %u", method.ch_type);
    if (elf_compress(section, 0, 0) >= 0)
        return true;
    if (method.ch_type == ELFCOMPRESS_ZLIB)
        return unreadable(error, "is damaged: %s", elf_errmsg(-1));

    struct byte_cursor data = bytes_of(elf_rawdata(section, NULL));
    bytes_take(&data, gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT));
    GBytes *bytes = decompress_zstd(data.next, bytes_left(&data), method.ch_size, error);
    if (!bytes)
        return false;
    if (!image->buffers)
        image->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(image->buffers, bytes);
    elf_section_replace(section, g_bytes_get_data(bytes, NULL), method.ch_size);
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, header);
    return true;
}

bool elf_image_load_dwarf(struct elf_image *image, GError **error)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *name = elf_image_section_name(image, section);
        const bool has_gnu_form = g_str_has_prefix(name, ".zdebug_");
        GElf_Shdr header;
        if ((!has_gnu_form && !g_str_has_prefix(name, ".debug_")) ||
            !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *kind = strchr(name, '_') + 1;
        if (!is_needed_dwarf(kind) && !(image->keeps_locations && g_str_has_prefix(kind, "loc"))) {
            hide(section);
        } else if (has_gnu_form) {
            if (elf_compress_gnu(section, 0, 0) < 0)
                return unreadable(error, "%s of %s is damaged: %s", name, image->path,
                                  elf_errmsg(-1));
        } else if (header.sh_flags & SHF_COMPRESSED &&
                   !decompress_section(image, section, &header, error)) {
            g_prefix_error(error, "%s of %s ", name, image->path);
            return false;
        }
    }
    return true;
}

Elf_Data *elf_image_dwarf_data(const struct elf_image *image, const char *name)
{
    g_autofree char *gnu_name = g_strconcat(".z", name + 1, NULL);
    Elf_Scn *section = elf_image_section(image, name);
    return elf_getdata(section ? section : elf_image_section(image, gnu_name), NULL);
}

bool elf_image_has_dwarf(const struct elf_image *image)
{
    return elf_image_section(image, ".debug_info") || elf_image_section(image, ".zdebug_info");
}

bool elf_image_dwarf_is_compressed(const struct elf_image *image)
{
    GElf_Shdr header;
    if (gelf_getshdr(elf_image_section(image, ".debug_info"), &header))
        return header.sh_flags & SHF_COMPRESSED;
    return elf_image_has_dwarf(image);
}

uint32_t elf_image_crc(const struct elf_image *image)
{
    uint8_t block[32 * 1024];
    uLong crc = 0;
    ssize_t size;
    for (off_t offset = 0; (size = pread(image->fd, block, sizeof block, offset)) > 0;
         offset += size)
        crc = crc32(crc, block, (uInt)size);
    return (uint32_t)crc;
}
