#include "instrument/values/capture.h"

#include <sys/uio.h>

#include "libprofile/sys/memory.h"
#include "protocol/kernel.h"

/* No page is smaller. */
enum { PAGE_BYTES = 4096 };

/* The layout of libc++'s std::string. Its lowest bit says whether the text lies elsewhere. */
enum { LIBCXX_LENGTH = 8, LIBCXX_ADDRESS = 16, LIBCXX_MAX_SHORT = 22 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static uint64_t word_at(const char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The kernel makes the copy, since another thread may unmap the page at any moment. Where a filter
 * or an emulator forbids that, it is asked first instead. */
static bool read_within_page(char *to, uint64_t from, size_t size, uint64_t stack_pointer)
{
    if ((from ^ stack_pointer) >= PAGE_BYTES) {
        const struct iovec local = {to, size}, remote = {(void *)from, size};
        const long copied = from < PAGE_BYTES
                                ? -EFAULT
                                : KERNEL(process_vm_readv, KERNEL(gettid), &local, 1, &remote, 1);
        if (copied >= 0 || copied == -EFAULT)
            return copied == (long)size;
        if (!memory_is_readable(from & -(uint64_t)PAGE_BYTES))
            return false;
    }
    memcpy(to, (const void *)from, size);
    return true;
}

/* Returns how many bytes could be read. With `ends_at_zero`, it stops after a page that has one. */
static size_t read_memory(char *to, uint64_t from, size_t size, uint64_t stack_pointer,
                          bool ends_at_zero)
{
    size_t done = 0;

    while (done < size && !(ends_at_zero && strnlen(to, done) < done)) {
        const size_t part = smaller(size - done, PAGE_BYTES - (from + done) % PAGE_BYTES);
        if (!read_within_page(to + done, from + done, part, stack_pointer))
            break;
        done += part;
    }
    return done;
}

/* What could not be read is zeroed, so that no later step takes it for a pointer. */
static void capture_bytes(char *to, uint64_t from, size_t size, uint64_t stack_pointer)
{
    const bool is_read = read_memory(to, from, size, stack_pointer, false) == size;

    if (!is_read)
        memset(to, 0, size);
    to[size] = (char)is_read;
}

/* It reads one byte more than there is room for, which may be the end. */
static struct captured_string capture_c_string(char *to, uint64_t from, size_t room,
                                               uint64_t stack_pointer)
{
    const size_t read = read_memory(to, from, room + 1, stack_pointer, true);
    const size_t length = strnlen(to, read);

    return (struct captured_string){.length = (uint16_t)smaller(length, room),
                                    .state = read == 0       ? STRING_UNREADABLE
                                             : length < read ? STRING_WHOLE
                                                             : STRING_CUT};
}

static struct captured_string capture_counted(char *to, uint64_t from, uint64_t length, size_t room,
                                              uint64_t stack_pointer)
{
    const size_t wanted = smaller(length, room);

    if (read_memory(to, from, wanted, stack_pointer, false) < wanted)
        return (struct captured_string){.state = STRING_UNREADABLE};
    return (struct captured_string){.length = (uint16_t)wanted,
                                    .state = wanted < length ? STRING_CUT : STRING_WHOLE};
}

static struct captured_string capture_string(const struct capture_step *step, const char *payload,
                                             char *to, size_t room, uint64_t stack_pointer)
{
    const char *object = payload + step->from;

    if (step->action == CAPTURE_C_STRING)
        return capture_c_string(to, word_at(object), room, stack_pointer);
    if (step->action == CAPTURE_COUNTED_STRING)
        return capture_counted(to, word_at(object), word_at(payload + step->size), room,
                               stack_pointer);
    if (*object & 1)
        return capture_counted(to, word_at(object + LIBCXX_ADDRESS),
                               word_at(object + LIBCXX_LENGTH), room, stack_pointer);
    /* The object is our own copy, so its page may be read without asking. */
    return capture_counted(to, (uint64_t)object + 1,
                           smaller((uint8_t)*object / 2, LIBCXX_MAX_SHORT), room, (uint64_t)object);
}

size_t capture_from_memory(const struct capture_step *step, uint64_t stack_pointer, char *payload,
                           size_t size)
{
    if (step->action == CAPTURE_NOTHING || step->action == CAPTURE_PASSED) {
        memset(payload + step->to, step->action == CAPTURE_PASSED, step->size + 1U);
        return size;
    }
    if (step->action == CAPTURE_STACK || step->action == CAPTURE_POINTED) {
        capture_bytes(payload + step->to,
                      step->action == CAPTURE_STACK ? stack_pointer + sizeof(uint64_t) + step->from
                                                    : word_at(payload + step->from),
                      step->size, stack_pointer);
        return size;
    }
    struct captured_string string =
        capture_string(step, payload, payload + size,
                       smaller(MAX_CAPTURE_BYTES - size, MAX_CAPTURED_STRING), stack_pointer);
    string.offset = (uint16_t)size;
    memcpy(payload + step->to, &string, sizeof string);
    return size + string.length;
}
