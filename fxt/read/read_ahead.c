#include "fxt/read/read_ahead.h"

struct fxt_read_ahead {
    struct fxt_source *source;
    GThread *thread;
    GAsyncQueue *requests, *results; /* of `block`; any other pointer ends the thread */
    struct fxt_block block;
    bool pending;
};

static void *serve(void *context)
{
    struct fxt_read_ahead *ahead = context;
    struct fxt_block *block = &ahead->block;
    while (g_async_queue_pop(ahead->requests) == block) {
        block->error = NULL;
        block->size = fxt_source_read(ahead->source, (char *)block->memory + FXT_BLOCK_HEADROOM,
                                      FXT_BLOCK_BYTES, &block->error);
        g_async_queue_push(ahead->results, block);
    }
    return NULL;
}

struct fxt_read_ahead *fxt_read_ahead_new(struct fxt_source *source)
{
    struct fxt_read_ahead *ahead = g_new0(struct fxt_read_ahead, 1);
    ahead->source = source;
    ahead->requests = g_async_queue_new();
    ahead->results = g_async_queue_new();
    ahead->block.memory = g_malloc(FXT_BLOCK_CAPACITY);
    ahead->thread = g_thread_try_new("read-ahead", serve, ahead, NULL);
    if (!ahead->thread)
        g_clear_pointer(&ahead, fxt_read_ahead_free);
    return ahead;
}

void fxt_read_ahead_free(struct fxt_read_ahead *ahead)
{
    if (!ahead)
        return;
    if (fxt_read_ahead_wait(ahead))
        g_clear_error(&ahead->block.error);
    if (ahead->thread) {
        g_async_queue_push(ahead->requests, ahead);
        g_thread_join(ahead->thread);
    }
    g_async_queue_unref(ahead->requests);
    g_async_queue_unref(ahead->results);
    g_free(ahead->block.memory);
    g_free(ahead);
}

void fxt_read_ahead_start(struct fxt_read_ahead *ahead)
{
    ahead->pending = true;
    g_async_queue_push(ahead->requests, &ahead->block);
}

struct fxt_block *fxt_read_ahead_wait(struct fxt_read_ahead *ahead)
{
    if (!ahead || !ahead->pending)
        return NULL;
    ahead->pending = false;
    return g_async_queue_pop(ahead->results);
}
