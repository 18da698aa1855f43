/* Touches 96 MiB, of the heap or of a mapping or static, frees it if it can, and ends at once.
 * usage: resident heap|mmap|static exit|kill|exec|spawn */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 96 << 20 };

static char table[SIZE];
static char *volatile memory;

int main(int argc, char **argv)
{
    if (argc < 3)
        return 0;
    if (strcmp(argv[1], "heap") == 0) {
        memset(memory = malloc(SIZE), 1, SIZE);
        free(memory);
    } else if (strcmp(argv[1], "mmap") == 0) {
        memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memset(memory, 1, SIZE);
        munmap(memory, SIZE);
    } else {
        memset(memory = table, 1, SIZE);
    }
    if (strcmp(argv[2], "kill") == 0)
        raise(SIGKILL);
    if (strcmp(argv[2], "exec") == 0 || (strcmp(argv[2], "spawn") == 0 && vfork() == 0)) {
        execl(argv[0], argv[0], NULL);
        _exit(1);
    }
    wait(NULL);
    return 0;
}
