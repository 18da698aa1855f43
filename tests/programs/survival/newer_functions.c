/* Looks for the functions that glibc gained after 2.34, as portable programs do. Whichever it finds
 * must work, even if that is only a hook. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <sys/epoll.h>
#include <time.h>

#include "../expect.h"

/* The start of struct dl_find_object, and room for the rest. */
struct found_object {
    unsigned long flags;
    char *start, *end;
    struct link_map *map;
    void *rest[16];
};

int main(void)
{
    int (*find_object)(void *, struct found_object *) = dlsym(RTLD_DEFAULT, "_dl_find_object");
    int (*wait)(int, struct epoll_event *, int, const struct timespec *, const sigset_t *) =
        dlsym(RTLD_DEFAULT, "epoll_pwait2");
    struct found_object found;
    struct epoll_event event;

    if (find_object) {
        EXPECT(find_object((void *)main, &found) == 0 && found.map == _r_debug.r_map);
        EXPECT(found.start <= (char *)main && (char *)main < found.end);
        EXPECT(find_object(&found, &found) == -1);
    }
    if (wait)
        EXPECT(wait(epoll_create1(0), &event, 1, &(struct timespec){0}, NULL) == 0 ||
               errno == ENOSYS);
    puts(gnu_get_libc_version());
    return 0;
}
