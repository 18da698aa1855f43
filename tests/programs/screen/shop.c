/* Carries out an order from each line of its input, and then answers with a line. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

enum { BLOCK_BYTES = 1024, MOST_BLOCKS = 4096 };

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;
static pthread_t cashier_thread, baker_thread;
static void *volatile blocks[MOST_BLOCKS];
static int block_count;
static volatile unsigned long sum;
static _Atomic int is_baking;

/* The test gives these three other names. */
TRACED void with_escapes(void)
{
    sum++;
}

TRACED void with_wide_letters(void)
{
    sum += 2;
}

TRACED void with_bad_bytes(void)
{
    sum += 3;
}

static TRACED void weigh(void)
{
    sum += 4;
}

static TRACED void sell(int count)
{
    for (int i = 0; i < count; i++)
        weigh();
}

static TRACED void stock(int count)
{
    for (int i = 0; i < count && block_count < MOST_BLOCKS; i++)
        blocks[block_count++] = malloc(BLOCK_BYTES); /* the shelf */
}

static TRACED void clear_shelf(int count)
{
    for (int i = 0; i < count && block_count > 0; i++)
        free(blocks[--block_count]);
}

static TRACED void *cashier(void *unused)
{
    pthread_mutex_lock(&till);
    pthread_mutex_unlock(&till);
    return unused;
}

static TRACED void knead(void)
{
    for (int i = 0; i < 1000000; i++)
        sum += (unsigned long)i;
}

static TRACED void *baker(void *unused)
{
    while (is_baking) {
        knead();
        usleep(2000);
    }
    return unused;
}

/* Returns once the cashier is blocked, which glibc marks with a 2. */
static TRACED void hold_till(void)
{
    pthread_mutex_lock(&till);
    pthread_create(&cashier_thread, NULL, cashier, NULL);
    while (__atomic_load_n(&till.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    usleep(20000);
}

static TRACED void carry_out(const char *word, int count)
{
    if (strcmp(word, "sell") == 0) {
        sell(count);
    } else if (strcmp(word, "stock") == 0) {
        stock(count);
    } else if (strcmp(word, "clear") == 0) {
        clear_shelf(count);
    } else if (strcmp(word, "hold") == 0) {
        hold_till();
    } else if (strcmp(word, "release") == 0) {
        pthread_mutex_unlock(&till);
        pthread_join(cashier_thread, NULL);
    } else if (strcmp(word, "bake") == 0) {
        is_baking = 1;
        pthread_create(&baker_thread, NULL, baker, NULL);
    } else if (strcmp(word, "rest") == 0) {
        is_baking = 0;
        pthread_join(baker_thread, NULL);
    } else if (strcmp(word, "names") == 0) {
        with_escapes();
        with_wide_letters();
        with_bad_bytes();
    }
}

int main(void)
{
    char line[64], word[sizeof line];

    setlinebuf(stdout);
    while (puts("ready") >= 0 && fgets(line, sizeof line, stdin)) {
        const size_t length = strcspn(line, " \n");
        snprintf(word, sizeof word, "%.*s", (int)length, line);
        carry_out(word, (int)strtol(line + length, NULL, 10));
    }
    return 0;
}
