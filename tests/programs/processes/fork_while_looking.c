/* Forks children that call dlopen, while another thread looks up a function that has a hook. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../expect.h"

enum { CHILDREN = 60, SECONDS_FOR_A_CHILD = 20 };

static void *look_up(void *unused)
{
    for (;;)
        (void)dlsym(RTLD_DEFAULT, "mallocx");
    return unused;
}

int main(void)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, look_up, NULL) == 0);
    for (int i = 0; i < CHILDREN; i++) {
        int status = -1;
        if (fork() == 0) {
            alarm(SECONDS_FOR_A_CHILD);
            _exit(!dlopen("libm.so.6", RTLD_NOW));
        }
        EXPECT(wait(&status) > 0 && status == 0);
    }
    _exit(0);
}
