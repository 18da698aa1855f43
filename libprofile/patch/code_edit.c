#include "libprofile/patch/code_edit.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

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

static bool is_locked(uint64_t page)
{
    return KERNEL(msync, page, 1, MS_INVALIDATE) == -EBUSY;
}

/* Opening the file would take a descriptor that the program may count on, and closing it would drop
 * the program's locks on it. So the mapping of its first page is duplicated, and extended. That
 * needs Linux 5.13, and would unlock the page. */
static uint8_t *map_file(const struct code_edit *edit)
{
    const struct code_segment *segment = &edit->segment;
    uint8_t *first = NULL;

    if (segment->file_start && memory_can_be_duplicated() && !is_locked(segment->file_start))
        first = kernel_address(KERNEL(mremap, segment->file_start, edit->page_size, edit->page_size,
                                      MREMAP_MAYMOVE | MREMAP_DONTUNMAP));
    if (!first)
        return NULL;
    uint8_t *file = kernel_address(KERNEL(mremap, first, edit->page_size,
                                          segment->file_offset + size_of(edit), MREMAP_MAYMOVE));
    if (!file) {
        KERNEL(munmap, first, edit->page_size);
        return NULL;
    }
    if (segment->file_offset > 0)
        KERNEL(munmap, file, segment->file_offset);
    return file + segment->file_offset;
}

/* After mlockall, a writable mapping would be filled with pages at once. */
static uint8_t *map_anonymous(const struct code_edit *edit)
{
    uint8_t *memory = kernel_address(
        KERNEL(mmap, NULL, size_of(edit), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1));

    if (memory)
        KERNEL(munlock, memory, size_of(edit));
    return memory;
}

bool code_edit_begin(struct code_edit *edit, struct code_segment segment)
{
    *edit = (struct code_edit){segment, getauxval(AT_PAGESZ), is_locked(segment.start)};
    if (!(edit->copy = map_file(edit)) && !(edit->copy = map_anonymous(edit)))
        return false;
    if (KERNEL(mprotect, edit->copy, size_of(edit), PROT_READ | PROT_WRITE) == 0 &&
        (edit->is_copied = private_memory(page_count(edit))))
        return true;
    KERNEL(munmap, edit->copy, size_of(edit));
    return false;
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
    long result = KERNEL(mprotect, run, size, edit->segment.protection);
    if (result < 0)
        return result;
    if (edit->is_locked)
        KERNEL(mlock, run, size);
    result = KERNEL(mremap, run, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                    edit->segment.start + offset);
    return result < 0 ? result : 0;
}

/* The copy is unmapped piece by piece, since another thread may reuse the holes that moving
 * leaves. */
void code_edit_commit(const struct code_edit *edit, struct edit_result *result)
{
    for (uint64_t first = 0, end = 0; first < page_count(edit); first = end) {
        while (end < page_count(edit) && edit->is_copied[end] == edit->is_copied[first])
            end++;
        const uint64_t offset = first * edit->page_size, size = (end - first) * edit->page_size;
        if (edit->is_copied[first] && !result->error &&
            (result->error = move_run(edit, offset, size)) == 0)
            result->has_changed = true;
        else
            KERNEL(munmap, edit->copy + offset, size);
    }
    KERNEL(munmap, edit->is_copied, page_count(edit));
}
