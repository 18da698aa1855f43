#include "symbolizer/elf_image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

char *build_id_to_hex(const void *bytes, size_t size)
{
    GString *hex = g_string_sized_new(2 * size);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(hex, false);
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

Elf_Scn *elf_image_section(const struct elf_image *image, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(image->elf, names, header.sh_name), name) == 0)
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

void elf_image_hide_section(struct elf_image *image, const char *name)
{
    Elf_Scn *section = elf_image_section(image, name);
    GElf_Shdr header;
    if (gelf_getshdr(section, &header)) {
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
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
