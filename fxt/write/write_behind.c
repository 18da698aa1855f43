#include "fxt/write/write_behind.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "fxt/fields.h"
#include "fxt/write/encoder.h"
#include "fxt/write/writer.h"

enum { BUFFERS = 3, SWAPS_BEFORE_THREAD = 4 };

struct fxt_write_behind {
    int fd;
    int failure;    /* only the background thread uses it while that runs */
    unsigned swaps; /* since the last wait */
    GThread *thread;
    GAsyncQueue *full, *empty; /* of buffers; any other pointer ends the thread */
    /* Never cleared: a small trace touches only the first page. */
    struct fxt_buffer buffers[BUFFERS];
};

/* Removes the record that a full disk has cut short, and ends the file with FXT's "buffer filled"
 * event, which tells readers that records were dropped. `written` bytes of the buffer are in the
 * file. */
static void end_at_whole_record(int fd, const struct fxt_buffer *buffer, size_t written)
{
    const struct fxt_record loss = {.kind = FXT_PROVIDER_EVENT,
                                    .provider = buffer->provider,
                                    .provider_event = FXT_PROVIDER_BUFFER_FILLED};
    size_t whole = 0;
    uint64_t word;

    while ((whole + fxt_record_words(buffer->words[whole]) + 1) * FXT_WORD <= written)
        whole += fxt_record_words(buffer->words[whole]);
    const off_t end = lseek(fd, (off_t)(whole * FXT_WORD) - (off_t)written, SEEK_CUR);
    if (end > 0 && fxt_encode(&loss, NULL, &word, 1) == 1)
        (void)!ftruncate(fd, write(fd, &word, FXT_WORD) == FXT_WORD ? end + FXT_WORD : end);
}

static void write_buffer(struct fxt_write_behind *behind, const struct fxt_buffer *buffer)
{
    const char *bytes = (const char *)buffer->words;
    const size_t size = buffer->count * FXT_WORD;

    for (size_t done = 0; done < size && !behind->failure;) {
        ssize_t count = write(behind->fd, bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = behind->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            behind->failure = -errno;
        if (fxt_is_out_of_space(behind->failure))
            end_at_whole_record(behind->fd, buffer, done);
    }
}

static void *serve(void *context)
{
    struct fxt_write_behind *behind = context;

    for (void *next; (next = g_async_queue_pop(behind->full)) != behind;) {
        write_buffer(behind, next);
        g_async_queue_push(behind->empty, next);
    }
    return NULL;
}

struct fxt_write_behind *fxt_write_behind_new(int fd)
{
    struct fxt_write_behind *behind = g_new(struct fxt_write_behind, 1);

    memset(behind, 0, offsetof(struct fxt_write_behind, buffers));
    behind->fd = fd;
    behind->full = g_async_queue_new();
    behind->empty = g_async_queue_new();
    for (int i = 0; i < BUFFERS; i++)
        g_async_queue_push(behind->empty, &behind->buffers[i]);
    return behind;
}

void fxt_write_behind_free(struct fxt_write_behind *behind)
{
    fxt_write_behind_wait(behind);
    g_async_queue_unref(behind->full);
    g_async_queue_unref(behind->empty);
    g_free(behind);
}

struct fxt_buffer *fxt_write_behind_swap(struct fxt_write_behind *behind, struct fxt_buffer *full)
{
    /* If no thread can be started, the caller's thread goes on writing. */
    if (!behind->thread && ++behind->swaps == SWAPS_BEFORE_THREAD)
        behind->thread =
            g_thread_try_new(permitted_thread_name("write-behind"), serve, behind, NULL);
    if (full && !behind->thread) {
        write_buffer(behind, full);
        return full;
    }
    if (full)
        g_async_queue_push(behind->full, full);
    return g_async_queue_pop(behind->empty);
}

int fxt_write_behind_wait(struct fxt_write_behind *behind)
{
    if (behind->thread) {
        g_async_queue_push(behind->full, behind);
        g_thread_join(g_steal_pointer(&behind->thread));
    }
    behind->swaps = 0;
    return behind->failure;
}
