/* Times out on locks that are members of variables and of blocks. Each line of `main` has the name
 * that its lock should get. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define APART __attribute__((noinline))

typedef struct {
    long hits;
    pthread_mutex_t mutex;
} shard_t;

struct cache {
    int size;
    pthread_mutex_t mutex;
    struct {
        shard_t shards[4];
        pthread_mutex_t grid[2][3];
    } index;
    union {
        char line[64];
        pthread_mutex_t padded;
        long alignment;
    };
    union {
        pthread_mutex_t plain;
        pthread_rwlock_t shared;
    } either;
    _Alignas(16) char bytes[64];
};

/* It has the size of a shard, and its lock is at the same offset. */
struct twin {
    long misses;
    pthread_mutex_t guard;
};

struct cache cache;
static pthread_mutex_t alone;
static void *volatile kept;

APART static void time_out(void *mutex)
{
    struct timespec soon;

    pthread_mutex_lock(mutex);
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_nsec += 1000000;
    soon.tv_sec += soon.tv_nsec / 1000000000;
    soon.tv_nsec %= 1000000000;
    pthread_mutex_timedlock(mutex, &soon);
    pthread_mutex_unlock(mutex);
}

APART static struct cache *cache_new(void)
{
    struct cache *made = calloc(1, sizeof *made);
    kept = made;
    return made;
}

APART static shard_t *shards_new(int count)
{
    shard_t *shards = calloc((size_t)count, sizeof *shards);
    kept = shards;
    return shards;
}

/* The only pointer here is to another type. */
APART static void *twin_new(shard_t *shard)
{
    kept = calloc(1, sizeof(struct twin));
    shard->hits++;
    return kept;
}

int main(void)
{
    static shard_t local;
    pthread_mutex_t automatic = PTHREAD_MUTEX_INITIALIZER;
    struct cache *other = cache_new();

    time_out(&alone);                       // alone
    time_out(&automatic);                   // [main stack]-0x
    time_out(&local.mutex);                 // local.mutex
    time_out(&cache.mutex);                 // cache.mutex
    time_out(&cache.index.shards[3].mutex); // cache.index.shards[3].mutex
    time_out(&cache.index.grid[1][2]);      // cache.index.grid[1][2]
    time_out(&cache.padded);                // cache.padded
    time_out(&cache.either.plain);          // cache.either
    time_out(&cache.bytes[16]);             // cache.bytes+0x10
    time_out(&other->mutex);                // cache.mutex in cache_new (members.c)
    time_out(&shards_new(3)[2].mutex);      // shard_t[2].mutex in shards_new (members.c)
    time_out((char *)twin_new(&local) + 8); // twin_new (members.c)+0x8
}
