/* The library for isolated_host.c. With OWN_MALLOC it has an allocator of its own. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../expect.h"

static void *volatile kept;
static size_t own_bytes;
static pthread_mutex_t plugin_lock = PTHREAD_MUTEX_INITIALIZER;

#ifdef OWN_MALLOC
void *malloc(size_t size)
{
    __atomic_fetch_add(&own_bytes, size, __ATOMIC_RELAXED);
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void free(void *block)
{
    (void)block;
}

#define copy_of(text) strcpy(malloc(sizeof(text)), text)
#else
#define copy_of(text) strdup(text)
#endif

static OUT_OF_LINE void balanced(void)
{
    void *copies[100];

    for (int i = 0; i < 100; i++)
        kept = copies[i] = copy_of("abcdefg");
    for (int i = 0; i < 100; i++)
        free(copies[i]);
}

static OUT_OF_LINE void leaky(void)
{
    kept = malloc(500);
}

static OUT_OF_LINE void *contend(void *unused)
{
    pthread_mutex_lock(&plugin_lock);
    pthread_mutex_unlock(&plugin_lock);
    return unused;
}

static OUT_OF_LINE void hold_lock(void)
{
    pthread_t thread;

    pthread_mutex_lock(&plugin_lock);
    EXPECT(pthread_create(&thread, NULL, contend, NULL) == 0);
    while (__atomic_load_n(&plugin_lock.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    usleep(2000);
    pthread_mutex_unlock(&plugin_lock);
    pthread_join(thread, NULL);
}

static void write_file(const char *path, const char *text)
{
    const int fd = creat(path, 0600);

    EXPECT(write(fd, text, strlen(text)) > 0 && close(fd) == 0);
}

/* With a path, it has that library do the work. */
void work(const char *path)
{
    pthread_key_t key;
    char byte;

    if (path) {
        void *other = dlopen(path, RTLD_LAZY | RTLD_DEEPBIND);
        EXPECT(other && !dlsym(other, "missing") && strstr(dlerror(), "missing"));
        ((void (*)(const char *))dlsym(other, "work"))(NULL);
        return;
    }
    balanced();
    leaky();
    printf("%zu bytes of its own\n", own_bytes);
    fflush(stdout);
    EXPECT(pthread_key_create(&key, NULL) == 0 && !pthread_getspecific(key));
    errno = 0;
    EXPECT(read(-1, &byte, 1) == -1 && errno == EBADF);
    hold_lock();
    write_file("one", "1");
    write_file("two", "22");
}
