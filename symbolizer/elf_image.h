/* An open ELF file.
 *
 * It is read with pread and never mapped, so truncating it cannot raise SIGBUS, what has been read
 * cannot change, and a forked child may use the same descriptor. After reading from an image, call
 * elf_image_changed() and discard the result if it returns true. */
#ifndef SYMBOLIZER_ELF_IMAGE_H
#define SYMBOLIZER_ELF_IMAGE_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct elf_image {
    Elf *elf;
    int fd;
    char *path;
    char *build_id; /* lower-case hex, or NULL */
    struct stat status;
    bool keeps_locations; /* elf_image_load_dwarf leaves those of the variables */
    GPtrArray *buffers;   /* of GBytes, for sections that were decompressed here; or NULL */
};

/* Both return NULL and set errno on failure, to ENOEXEC for anything but a regular ELF file.
 * elf_image_from_fd() duplicates `fd`, which stays the caller's. */
struct elf_image *elf_image_open(const char *path);
struct elf_image *elf_image_from_fd(int fd, const char *path);

/* Describes an errno that those two have set. */
const char *elf_image_open_failure(int error);

void elf_image_free(struct elf_image *image);

/* Closes the descriptor. The sections that have been read stay usable. */
void elf_image_close(struct elf_image *image);

/* Returns whether the file has been modified since it was opened. */
bool elf_image_changed(const struct elf_image *image);

/* Compares the device, inode, size and modification time. */
bool same_file_version(const struct stat *a, const struct stat *b);

/* Both return NULL if there is no such section. The first also does if the section has no contents
 * in this file. */
Elf_Scn *elf_image_section(const struct elf_image *image, const char *name);
Elf_Scn *elf_image_section_of_type(const struct elf_image *image, uint32_t type);

/* Returns "" if the name is damaged. */
const char *elf_image_section_name(const struct elf_image *image, Elf_Scn *section);

/* Prepares the DWARF sections for libdw, which reads every one that it knows at once. It hides
 * those that names and lines do not need, and decompresses the rest, also where libelf does not
 * know the method. */
bool elf_image_load_dwarf(struct elf_image *image, GError **error);

/* Returns the contents of a section such as ".debug_line", or of its ".zdebug_line", or NULL. */
Elf_Data *elf_image_dwarf_data(const struct elf_image *image, const char *name);

/* Makes libelf give these bytes as the section's. They must outlive it. */
void elf_section_replace(Elf_Scn *section, const void *bytes, size_t size);

/* Makes the section look empty, so that libdw neither reads nor inflates it. */
void elf_image_hide_section(struct elf_image *image, const char *name);

bool elf_image_has_dwarf(const struct elf_image *image);
bool elf_image_dwarf_is_compressed(const struct elf_image *image);

/* Computes the file's checksum, of the kind that .gnu_debuglink holds. */
uint32_t elf_image_crc(const struct elf_image *image);

/* Sets `error` to say why something cannot be read, and returns NULL. */
G_GNUC_PRINTF(2, 3) void *unreadable(GError **error, const char *format, ...);

/* Returns lower-case hex, for g_free. */
char *build_id_to_hex(const void *bytes, size_t size);

#endif
