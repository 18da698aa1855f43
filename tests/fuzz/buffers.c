/* The libFuzzer target for the manager's reading of shared memory. The input is a script for a
 * provider with two buffers, which writes events, hands sub-buffers over and stores wildly.
 * Whatever it does, the manager must survive and write a trace that reads back without a
 * problem. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "manager/events/families.h"
#include "manager/observe/observer.h"
#include "manager/output/trace_file.h"
#include "manager/processes/provider_table.h"
#include "tests/fuzz/script.h"

enum { BUFFERS = 2, SUBBUFFER_SLOTS = 320, CAPACITY = 48, MAX_READABLE_PAYLOAD_SLOTS = 15 };

enum action { WRITE_CALL, WRITE_EVENT, HAND_OVER, DRAIN, SCRIBBLE, ACTIONS };

struct mock_thread {
    struct thread_buffer *buffer;
    struct buffer_reader *reader;
    struct slot *subbuffer;
    uint32_t wrap_count, position;
    uint64_t generation;
};

/* Mostly what an honest provider has: small numbers, tokens, and times. */
static uint64_t take_word(struct script *script)
{
    const uint64_t choice = take(script, 1);

    if (choice < 0xc0)
        return choice < 0x80 ? choice % 16 : stack_token(choice / 16 % BUFFERS, choice % 16);
    if (choice < 0xe0)
        return clock_ns(CLOCK_MONOTONIC) - (choice % 32) * 100;
    return take(script, choice % 8 + 1);
}

static void open_subbuffer(struct mock_thread *thread, uint32_t wrap_count)
{
    thread->wrap_count = wrap_count;
    thread->generation = (uint64_t)(uint8_t)(wrap_count / 2 + 1) << SLOT_GENERATION_SHIFT;
    thread->subbuffer = &thread->buffer->slots[subbuffer_start(SUBBUFFER_SLOTS, wrap_count)];
    thread->subbuffer[0] =
        (struct slot){wrap_count, slot_word(EVENT_SUBBUFFER, CAPACITY) | thread->generation};
    thread->position = 1;
}

static void hand_over(struct mock_thread *thread, bool skips)
{
    fifo_send(&thread->buffer->to_manager,
              (struct fifo_packet){.request = FIFO_SAVE_BUFFER, .data32 = thread->wrap_count});
    buffer_reader_drain(thread->reader, false);
    open_subbuffer(thread, thread->wrap_count + 1 + skips);
}

static void write_event(struct mock_thread *thread, unsigned kind, uint64_t value,
                        const void *payload, size_t size)
{
    if (thread->position >= CAPACITY)
        hand_over(thread, false);
    thread->subbuffer[thread->position++] =
        (struct slot){clock_ns(CLOCK_MONOTONIC),
                      slot_word(kind | (size ? EVENT_HAS_PAYLOAD : 0), value) | thread->generation};
    for (size_t at = 0; at < size; at += SLOT_PAYLOAD_BYTES) {
        const bool is_last = size - at <= SLOT_PAYLOAD_BYTES;
        uint64_t words[2] = {0};
        memcpy(words, (const char *)payload + at, MIN(size - at, SLOT_PAYLOAD_BYTES));
        kind = is_last ? EVENT_PAYLOAD_END + (unsigned)(size - at) : EVENT_PAYLOAD;
        thread->subbuffer[thread->position++] =
            (struct slot){words[0], slot_word(kind, words[1]) | thread->generation};
    }
}

static void write_any_event(struct mock_thread *thread, struct script *script)
{
    uint64_t payload[MAX_READABLE_PAYLOAD_SLOTS * SLOT_PAYLOAD_BYTES / 8];
    const unsigned kind = take(script, 1) % EVENT_KINDS;
    const uint64_t value = take_word(script);
    const size_t size = take(script, 1) % sizeof payload;

    for (size_t i = 0; i * 8 < size; i++)
        payload[i] = take_word(script);
    write_event(thread, kind, value, payload, size);
}

static void scribble(struct mock_thread *thread, struct script *script)
{
    const uint64_t place = take(script, 1);
    uint64_t *words = place & 1 ? (uint64_t *)thread->buffer : (uint64_t *)thread->subbuffer;
    const size_t count = place & 1 ? offsetof(struct thread_buffer, shadow) / 8 : 2 * CAPACITY;

    words[place / 2 % count] = take_word(script);
}

static void play(struct script *script, struct mock_thread threads[BUFFERS])
{
    while (script->next < script->end) {
        const uint64_t step = take(script, 1);
        struct mock_thread *thread = step % BUFFERS ? &threads[1] : &threads[0];
        const bool flag = step & 0x80;

        switch ((enum action)(step / BUFFERS % 64 % ACTIONS)) {
        case WRITE_CALL:
            write_event(thread, flag ? EVENT_EXIT : EVENT_ENTER, take_word(script), NULL, 0);
            break;
        case WRITE_EVENT:
            write_any_event(thread, script);
            break;
        case HAND_OVER:
            hand_over(thread, flag);
            break;
        case DRAIN:
            buffer_reader_drain(thread->reader, flag);
            break;
        default:
            scribble(thread, script);
        }
    }
}

static void record(struct script *script, struct recording *recording)
{
    struct arena *arena = arena_new(NULL);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    struct provider_table providers = {
        .recording = recording, .arena = arena, .by_id = by_id, .unfinished = 1};
    struct provider *provider = provider_new(recording, arena, 1, NULL);
    const uint32_t mode = (uint32_t)recording_settings(recording)->mode;
    struct mock_thread threads[BUFFERS] = {0};

    providers.observer = observer_new(
        &(struct observer_host){.recording = recording, .last_provider_id = &providers.last_id});
    provider_set_config(provider, &(struct thread_config){.categories = UINT32_MAX, .mode = mode});
    g_hash_table_insert(by_id, GUINT_TO_POINTER(1), provider);
    provider->subbuffer_slots = SUBBUFFER_SLOTS;
    provider->process->info->pid = 1;
    g_strlcpy(provider->process->info->name, "fuzz", sizeof provider->process->info->name);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        /* Exactly its size, so that a read past the margin is caught. */
        const size_t size = sizeof(struct thread_buffer) +
                            2 * sizeof(struct slot) * subbuffer_start(SUBBUFFER_SLOTS, 1);
        threads[i].buffer = g_aligned_alloc0(1, size, CACHE_LINE);
        threads[i].reader = buffer_reader_new(arena_control(arena), i);
        provider_add_buffer(provider, threads[i].buffer, threads[i].reader);
        open_subbuffer(&threads[i], 0);
    }
    play(script, threads);
    provider_table_end_all(&providers);
    observer_free(providers.observer);
    provider_free(provider);
    arena_free(arena);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        buffer_reader_free(threads[i].reader);
        g_aligned_free(threads[i].buffer);
    }
}

static void write_and_read_back(struct recording *recording)
{
    const int fd = memfd_create("trace", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    bool written = false;

    g_free(trace_file_write(recording, destination_open(path, getpid(), NULL), false, &written));
    g_assert(written);
    assert_trace_is_whole(path);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct script script = {data, data + size};
    const uint64_t options = take(&script, 1);
    struct settings settings;

    settings_init(&settings);
    settings.clock = CLOCK_CHOICE_MONOTONIC;
    settings.budget = options & 4 ? 16 : 4096;
    settings.mode = options % 4 % 3;
    struct recording *recording = recording_new(&settings, NULL, EVENT_FAMILIES);
    record(&script, recording);
    write_and_read_back(recording);
    recording_free(recording);
    return 0;
}
