#include "manager/processes/provider.h"

#include "manager/processes/image.h"
#include "protocol/categories.h"

struct provider *provider_new(struct recording *recording, struct arena *arena, uint32_t id,
                              const struct provider *parent)
{
    struct provider *provider = g_new0(struct provider, 1);

    /* The child inherits the parent's live blocks, so those must be up to date. */
    if (parent && parent->config.categories & category_bit(CATEGORY_HEAP))
        provider_drain(parent);
    provider->process = process_state_new(recording, arena, id, parent ? parent->process : NULL);
    provider->id = id;
    provider->buffers = g_array_new(false, false, sizeof(struct granted_buffer));
    if (parent) {
        provider_set_config(provider, &parent->config);
        provider->subbuffer_slots = parent->subbuffer_slots;
        provider->spec = parent->spec;
    }
    return provider;
}

void provider_free(struct provider *provider)
{
    g_clear_pointer(&provider->awaited, image_free);
    g_array_unref(provider->buffers);
    process_state_free(provider->process);
    g_free(provider);
}

static void send_config(struct thread_buffer *buffer, const struct thread_config *config)
{
    buffer->config = *config;
    /* Publishes the configuration. Pairs with the exchange in libprofile/buffer/buffer_writer.c. */
    atomic_store(&buffer->hook_mode, HOOK_MODE_STALE);
}

void provider_add_buffer(struct provider *provider, struct thread_buffer *memory,
                         struct buffer_reader *reader)
{
    const struct granted_buffer buffer = {memory, provider->subbuffer_slots, reader};

    actions_show(provider->process->actions, memory);
    send_config(memory, &provider->config);
    buffer_reader_open(reader, provider->process, memory, buffer.subbuffer_slots);
    g_array_append_val(provider->buffers, buffer);
}

void provider_set_config(struct provider *provider, const struct thread_config *config)
{
    provider->config = *config;
    provider->process->categories = config->categories;
}

void provider_send_config(const struct provider *provider)
{
    for (guint i = 0; provider->state != PROVIDER_ENDED && i < provider->buffers->len; i++)
        send_config(provider_buffer(provider, i)->memory, &provider->config);
}

void provider_drain(const struct provider *provider)
{
    for (guint i = 0; i < provider->buffers->len; i++)
        buffer_reader_drain(provider_buffer(provider, i)->reader, true);
}

void provider_save_idle_threads(const struct provider *provider)
{
    for (guint i = 0; provider->state != PROVIDER_ENDED && i < provider->buffers->len; i++)
        buffer_reader_save_if_idle(provider_buffer(provider, i)->reader, &provider->config);
}
