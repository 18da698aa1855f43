#include "fxt/read/window.h"

#include "fxt/fields.h"

enum {
    READ_BYTES = 128 << 10,
    READ_AHEAD_AFTER_BYTES = 2 << 20, /* in sequence; a short file is not worth a thread */
};

void fxt_window_init(struct fxt_window *window, struct fxt_source *source)
{
    *window = (struct fxt_window){
        .source = source, .buffer = g_malloc(FXT_BLOCK_CAPACITY), .capacity = FXT_BLOCK_CAPACITY};
}

void fxt_window_clear(struct fxt_window *window)
{
    fxt_read_ahead_free(window->ahead);
    fxt_source_close(window->source);
    g_clear_error(&window->failure);
    g_free(window->buffer);
}

/* The buffer grows with the data that arrives, not with what a header claims. */
static char *make_room(struct fxt_window *window, size_t bytes)
{
    if (window->next > 0)
        memmove(window->buffer, window->buffer + window->next, fxt_window_size(window));
    window->filled -= window->next;
    window->next = 0;
    if (window->filled + bytes > window->capacity) {
        window->capacity = MAX(window->capacity + window->capacity / 8, window->filled + bytes);
        window->buffer = g_realloc(window->buffer, window->capacity);
    }
    return window->buffer + window->filled;
}

static void account_for(struct fxt_window *window, ssize_t count)
{
    window->drained = count <= 0;
    window->filled += (size_t)MAX(count, 0);
    window->end_offset += (size_t)MAX(count, 0);
}

/* Adds the block that was read ahead to the window. Afterwards this thread may use the source
 * again. */
static void finish_read_ahead(struct fxt_window *window)
{
    struct fxt_block *block = fxt_read_ahead_wait(window->ahead);
    if (!block)
        return;
    char *memory = block->memory;
    size_t left = fxt_window_size(window), size = (size_t)MAX(block->size, 0);
    if (left <= FXT_BLOCK_HEADROOM && left % FXT_WORD == 0) {
        memcpy(memory + FXT_BLOCK_HEADROOM - left, window->buffer + window->next, left);
        block->memory = window->buffer;
        window->buffer = memory;
        window->capacity = FXT_BLOCK_CAPACITY;
        window->next = FXT_BLOCK_HEADROOM - left;
        window->filled = FXT_BLOCK_HEADROOM;
    } else {
        memcpy(make_room(window, size), memory + FXT_BLOCK_HEADROOM, size);
    }
    account_for(window, block->size);
    if (block->error)
        g_propagate_error(&window->failure, block->error);
}

/* Only plain files are read ahead, since a thread that waits on a pipe could not be stopped. */
static void start_read_ahead(struct fxt_window *window)
{
    if (window->drained || window->end_offset - window->seek_offset < READ_AHEAD_AFTER_BYTES)
        return;
    if (!window->ahead && fxt_source_seek(window->source, 0))
        window->ahead = fxt_read_ahead_new(window->source);
    if (window->ahead)
        fxt_read_ahead_start(window->ahead);
}

bool fxt_window_refill(struct fxt_window *window, size_t bytes)
{
    finish_read_ahead(window);
    while (fxt_window_size(window) < bytes && !window->drained) {
        char *space = make_room(window, READ_BYTES);
        account_for(window, fxt_source_read(window->source, space, READ_BYTES, &window->failure));
    }
    window->progress = fxt_source_progress(window->source);
    start_read_ahead(window);
    if (window->progress_handler)
        window->progress_handler(window->progress);
    return fxt_window_size(window) >= bytes;
}

bool fxt_window_discard(struct fxt_window *window, uint64_t bytes)
{
    for (uint64_t step; bytes > 0; bytes -= step) {
        if (!fxt_window_has(window, FXT_WORD))
            return false;
        step = MIN(bytes, fxt_window_size(window) / FXT_WORD * FXT_WORD);
        window->next += step;
    }
    return true;
}

bool fxt_window_seek(struct fxt_window *window, uint64_t bytes)
{
    if (bytes > fxt_window_size(window))
        finish_read_ahead(window);
    size_t size = fxt_window_size(window);
    if (bytes <= size || !fxt_source_seek(window->source, bytes - size))
        return fxt_window_discard(window, bytes);
    window->seek_offset = window->end_offset += bytes - size;
    window->next = window->filled = 0;
    return true;
}
