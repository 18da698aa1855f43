/* A producer and three workers around a bounded queue, with a flaw to find: the workers compress
 * their results while they hold the journal's lock. docs/waiting.md walks through its trace. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { JOBS = 12, WORKERS = 3, QUEUE_SLOTS = 4, IMAGE_BYTES = 256 << 10 };

struct job {
    size_t size;
    unsigned char pixels[];
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t not_empty = PTHREAD_COND_INITIALIZER;
static pthread_cond_t not_full = PTHREAD_COND_INITIALIZER;
static struct job *queue[QUEUE_SLOTS];
static unsigned pushed, popped;

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t journal_bytes;

/* Stands for real work, and takes as long on any machine. */
__attribute__((no_instrument_function)) static void compute(struct job *job, long microseconds)
{
    struct timespec start, now;
    size_t at = 0;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 4096; i++, at++)
            job->pixels[at % job->size] = (unsigned char)at;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
             microseconds);
}

static void push(struct job *job)
{
    pthread_mutex_lock(&queue_lock);
    while (pushed - popped == QUEUE_SLOTS)
        pthread_cond_wait(&not_full, &queue_lock);
    queue[pushed++ % QUEUE_SLOTS] = job;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&not_empty);
}

static struct job *pop(void)
{
    pthread_mutex_lock(&queue_lock);
    while (pushed == popped)
        pthread_cond_wait(&not_empty, &queue_lock);
    struct job *job = queue[popped++ % QUEUE_SLOTS];
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&not_full);
    return job;
}

static struct job *receive(size_t size)
{
    struct job *job = malloc(sizeof *job + size);

    if (!job)
        abort();
    job->size = size;
    usleep(3000);
    return job;
}

static void decode(struct job *job)
{
    compute(job, 2000);
}

static void resize(struct job *job)
{
    compute(job, 3000);
}

static void render(struct job *job)
{
    decode(job);
    resize(job);
}

static void compress(struct job *job)
{
    compute(job, 7000);
}

static void save(struct job *job)
{
    pthread_mutex_lock(&journal_lock);
    compress(job); /* the flaw: this needs no lock */
    journal_bytes += job->size;
    pthread_mutex_unlock(&journal_lock);
}

static void handle(struct job *job)
{
    render(job);
    save(job);
    free(job);
}

static void *worker(void *name)
{
    pthread_setname_np(pthread_self(), name);
    for (struct job *job; (job = pop());)
        handle(job);
    return NULL;
}

static void produce(void)
{
    for (size_t i = 0; i < JOBS; i++)
        push(receive(IMAGE_BYTES * (1 + i % 3)));
    for (int i = 0; i < WORKERS; i++)
        push(NULL);
}

int main(void)
{
    static char names[WORKERS][16] = {"worker 1", "worker 2", "worker 3"};
    pthread_t workers[WORKERS];

    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, worker, names[i]) != 0)
            return EXIT_FAILURE;
    produce();
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    printf("%d jobs, %zu bytes\n", JOBS, journal_bytes);
    return EXIT_SUCCESS;
}
