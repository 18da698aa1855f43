#include "libprofile/patch/code_edit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "libprofile/sys/memory.h"
#include "protocol/kernel.h"

static uint64_t size_of(const struct code_edit *edit)
{
    return edit->segment.end - edit->segment.start;
}

static uint64_t page_count(const struct code_edit *edit)
{
    return size_of(edit) / edit->page_size;
}

static uint64_t page_index(const struct code_edit *edit, uint64_t address)
{
    return (address - edit->segment.start) / edit->page_size;
}

/* Its content does not matter, but a page past its end could not be written. */
static bool is_same_file(const struct code_edit *edit, struct code_file *file, long fd)
{
    struct stat status = {0};

    if (KERNEL(fstat, fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size <= edit->segment.file_offset + size_of(edit) - edit->page_size)
        return false;
    if (!file->inode)
        *file = (struct code_file){file->path, status.st_dev, status.st_ino};
    return file->device == status.st_dev && file->inode == status.st_ino;
}

static uint8_t *map_file(const struct code_edit *edit, struct code_file *file)
{
    const long fd = KERNEL(openat, AT_FDCWD, file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint8_t *copy = NULL;

    if (fd < 0)
        return NULL;
    if (is_same_file(edit, file, fd))
        copy = kernel_address(KERNEL(mmap, NULL, size_of(edit), PROT_READ | PROT_WRITE, MAP_PRIVATE,
                                     fd, edit->segment.file_offset));
    KERNEL(close, fd);
    return copy;
}

bool code_edit_begin(struct code_edit *edit, struct code_file *file, struct code_segment segment)
{
    *edit = (struct code_edit){segment, getauxval(AT_PAGESZ)};
    if (!(edit->is_copied = private_memory(page_count(edit))))
        return false;
    if (!(edit->copy = map_file(edit, file)) && !(edit->copy = private_memory(size_of(edit))))
        KERNEL(munmap, edit->is_copied, page_count(edit));
    return edit->copy;
}

bool code_edit_may_change(const struct code_edit *edit, uint64_t start, uint64_t end)
{
    if (start < edit->segment.start || end > edit->segment.end || start >= end)
        return false;
    for (uint64_t page = start & -edit->page_size; page < end; page += edit->page_size)
        if (!edit->is_copied[page_index(edit, page)] &&
            (!memory_is_readable(page) || memory_is_writable(page)))
            return false;
    return true;
}

/* The running code is copied, and not the file's, since it holds other patches, and perhaps a
 * debugger's breakpoints. */
uint8_t *code_edit_open(const struct code_edit *edit, uint64_t start, uint64_t end)
{
    for (uint64_t page = start & -edit->page_size; page < end; page += edit->page_size) {
        bool *is_copied = &edit->is_copied[page_index(edit, page)];
        if (!*is_copied)
            memcpy(edit->copy + (page - edit->segment.start), (const void *)page, edit->page_size);
        *is_copied = true;
    }
    return edit->copy + (start - edit->segment.start);
}

static long move_run(const struct code_edit *edit, uint64_t offset, uint64_t size)
{
    char *run = (char *)edit->copy + offset;

    __builtin___clear_cache(run, run + size);
    const long result = KERNEL(mprotect, run, size, PROT_READ | PROT_EXEC);
    if (result < 0)
        return result;
    return KERNEL(mremap, run, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                  edit->segment.start + offset);
}

/* The copy is unmapped piece by piece, since another thread may reuse the holes that moving
 * leaves. */
long code_edit_commit(const struct code_edit *edit)
{
    long moved = 0, error = 0;

    for (uint64_t first = 0, end = 0; first < page_count(edit); first = end) {
        while (end < page_count(edit) && edit->is_copied[end] == edit->is_copied[first])
            end++;
        const uint64_t offset = first * edit->page_size, size = (end - first) * edit->page_size;
        if (edit->is_copied[first] && !error) {
            const long result = move_run(edit, offset, size);
            if (result >= 0) {
                moved++;
                continue;
            }
            error = result;
        }
        KERNEL(munmap, edit->copy + offset, size);
    }
    KERNEL(munmap, edit->is_copied, page_count(edit));
    return moved ? moved : error;
}
