/* A server with a rare slow request, for docs/flight-recorder.md.
 *
 * usage: server [REQUESTS [WORKERS]]
 *
 * It drives itself: the main thread queues requests for keys, and the workers answer them from a
 * cache. All but one in 100,000 take microseconds. The trace shows what is wrong with that one. */
#include <fxtprof.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    QUEUE_SLOTS = 64,
    MAX_WORKERS = 64,
    HOT_KEYS = 4096,
    COLD_EVERY = 100000,
    FIRST_COLD = 23313,
    ARCHIVE_RECORDS = 600000,
};

struct request {
    long id;
    unsigned key;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t filled, emptied;
    struct request slots[QUEUE_SLOTS];
    long added, taken;
    bool is_closed;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .filled = PTHREAD_COND_INITIALIZER,
           .emptied = PTHREAD_COND_INITIALIZER};

static unsigned cache[HOT_KEYS];

static unsigned mix(unsigned value)
{
    for (int round = 0; round < 8; round++)
        value = (value ^ value >> 15) * 0x2c1b3c6dU + 1;
    return value;
}

static unsigned read_record(unsigned key, unsigned record)
{
    return mix(key ^ record);
}

/* The flaw: a key that is not in the cache costs a scan of everything. */
static unsigned scan_archive(unsigned key)
{
    unsigned value = 0;

    for (unsigned record = 0; record < ARCHIVE_RECORDS; record++)
        value = read_record(key + value, record);
    return value;
}

static unsigned look_up(unsigned key)
{
    if (key < HOT_KEYS)
        return cache[key];
    const unsigned value = scan_archive(key);
    FXTPROF_LOG("key %u was not in the cache", key);
    return value;
}

static unsigned render(unsigned value)
{
    for (int field = 0; field < 16; field++)
        value = mix(value);
    return value;
}

static unsigned handle_request(struct request request)
{
    FXTPROF_DURATION("server", "request", FXTPROF_ARG("id", request.id),
                     FXTPROF_ARG("key", request.key));
    return render(look_up(request.key));
}

static bool take_request(struct request *request)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.taken == queue.added && !queue.is_closed)
        pthread_cond_wait(&queue.filled, &queue.lock);
    const bool has_one = queue.taken < queue.added;
    if (has_one)
        *request = queue.slots[queue.taken++ % QUEUE_SLOTS];
    if (queue.added - queue.taken == QUEUE_SLOTS / 2)
        pthread_cond_signal(&queue.emptied);
    pthread_mutex_unlock(&queue.lock);
    return has_one;
}

static void *serve(void *checksum)
{
    for (struct request request; take_request(&request);)
        *(unsigned *)checksum ^= handle_request(request);
    return NULL;
}

static void queue_request(struct request request)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.added - queue.taken == QUEUE_SLOTS)
        pthread_cond_wait(&queue.emptied, &queue.lock);
    queue.slots[queue.added++ % QUEUE_SLOTS] = request;
    FXTPROF_COUNTER("server", "queue", 0, FXTPROF_ARG("length", queue.added - queue.taken));
    pthread_cond_signal(&queue.filled);
    pthread_mutex_unlock(&queue.lock);
}

static void close_queue(void)
{
    pthread_mutex_lock(&queue.lock);
    queue.is_closed = true;
    pthread_cond_broadcast(&queue.filled);
    pthread_mutex_unlock(&queue.lock);
}

int main(int argc, char **argv)
{
    const long requests = argc > 1 ? strtol(argv[1], NULL, 10) : COLD_EVERY;
    const long workers = argc > 2 ? strtol(argv[2], NULL, 10) : 2;
    static pthread_t threads[MAX_WORKERS];
    static unsigned checksums[MAX_WORKERS];
    unsigned checksum = 0;

    if (requests < 1 || workers < 1 || workers > MAX_WORKERS) {
        fprintf(stderr, "usage: server [REQUESTS [WORKERS, at most %d]]\n", MAX_WORKERS);
        return 2;
    }
    for (unsigned key = 0; key < HOT_KEYS; key++)
        cache[key] = mix(key);
    for (long i = 0; i < workers; i++)
        if (pthread_create(&threads[i], NULL, serve, &checksums[i]) != 0)
            return 1;
    for (long id = 1; id <= requests; id++) {
        const unsigned key = mix((unsigned)id) % HOT_KEYS;
        queue_request((struct request){id, id % COLD_EVERY == FIRST_COLD ? key + HOT_KEYS : key});
    }
    close_queue();
    for (long i = 0; i < workers; i++) {
        pthread_join(threads[i], NULL);
        checksum ^= checksums[i];
    }
    printf("served %ld requests, checksum %08x\n", requests, checksum);
    return 0;
}
