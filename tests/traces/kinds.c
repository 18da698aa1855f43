/* The program behind the stored traces that stored.c does not cover. Its argument chooses what it
 * does. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, PAUSE_US = 120000 };

enum colour { RED, GREEN };

struct point {
    int x, y;
};

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;

/* It is compiled without an unwind table, so it cannot be patched. */
void bare(void);

int draw(const char *label, enum colour colour, struct point at, double scale)
{
    return (int)strlen(label) + (int)colour + at.x + at.y + (int)scale;
}

/* It has more parameters than an event has arguments. */
int wide(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l, int m,
         int n, int o, int p)
{
    return a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p;
}

void tiny(void) {}

static inline __attribute__((always_inline)) void count_to(int limit)
{
    for (volatile int i = 0; i < limit; i++) {
    }
}

void spin(void)
{
    const clock_t end = clock() + CLOCKS_PER_SEC / 20;

    while (clock() < end)
        count_to(100000);
}

void map(void)
{
    const int fd = open("data", O_RDWR | O_CREAT, 0600);
    char *shared = mmap(NULL, 4 * PAGE, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    memset(shared, 1, 4 * PAGE);
    munmap(shared + PAGE, 3 * PAGE);
    write(fd, shared, PAGE);
    block = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    block = mmap(NULL, 16 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    close(fd);
}

void allocate(void)
{
    for (int i = 0; i < 100; i++)
        free(block = malloc(1000));
    block = malloc(100000);
}

/* A child answers twice: once for a hooked read, and once for stdio's, which only polling sees. */
void ask(void)
{
    int ends[2];
    char byte;

    pipe(ends);
    if (fork() == 0) {
        for (int i = 0; i < 2; i++) {
            usleep(PAUSE_US);
            write(ends[1], "x", 1);
        }
        exit(0);
    }
    read(ends[0], &byte, 1);
    fgetc(fdopen(ends[0], "r"));
    wait(NULL);
}

void *print(void *unused)
{
    fflush(stdout);
    pthread_mutex_lock(&first_lock);
    pthread_mutex_unlock(&first_lock);
    return unused;
}

/* The same for locks: only polling sees the wait for that of a stream. */
void contend(void)
{
    pthread_t thread;

    flockfile(stdout);
    pthread_mutex_lock(&first_lock);
    pthread_create(&thread, NULL, print, NULL);
    usleep(PAUSE_US);
    funlockfile(stdout);
    usleep(PAUSE_US);
    pthread_mutex_unlock(&first_lock);
    pthread_join(thread, NULL);
}

void work(void)
{
    bare();
    for (int i = 0; i < 4; i++)
        draw("a \"label\"", GREEN, (struct point){i, 2}, 1.5);
    wide(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    for (int i = 0; i < 200000; i++)
        tiny();
    map();
    allocate();
    ask();
    contend();
    spin();
}

void *cross(void *unused)
{
    pthread_mutex_lock(&second_lock);
    usleep(PAUSE_US);
    pthread_mutex_lock(&first_lock);
    return unused;
}

void *kill_later(void *unused)
{
    usleep(3 * PAUSE_US);
    spin();
    raise(SIGKILL);
    return unused;
}

void *await_child(void *unused)
{
    const pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
    }
    waitpid(child, NULL, 0);
    return unused;
}

void hang(void)
{
    pthread_t thread;

    memset(block = malloc(1000 * PAGE), 1, 1000 * PAGE);
    pthread_create(&thread, NULL, await_child, NULL);
    pthread_create(&thread, NULL, kill_later, NULL);
    pthread_mutex_lock(&first_lock);
    pthread_create(&thread, NULL, cross, NULL);
    usleep(PAUSE_US);
    pthread_mutex_lock(&second_lock);
}

/* A profile has rows for fewer processes than these. */
void crowd(void)
{
    for (int i = 0; i < 1030; i++) {
        if (fork() == 0)
            exit(0);
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";

    if (strcmp(mode, "hang") == 0)
        hang();
    else if (strcmp(mode, "crowd") == 0)
        crowd();
    else
        work();
    return 0;
}
