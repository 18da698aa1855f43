/* Moves known numbers of bytes, through descriptors whose numbers are used again and again. It
 * prints the ports of its sockets. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "../expect.h"

static char data[100] = "hunter2";

static OUT_OF_LINE void put(int fd, size_t size)
{
    EXPECT(write(fd, data, size) == (ssize_t)size);
}

static OUT_OF_LINE void get(int fd, size_t size)
{
    EXPECT(read(fd, data, size) == (ssize_t)size);
}

static int create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT, 0600);
}

static void *replace_file(void *fd)
{
    EXPECT(close(*(int *)fd) == 0 && create("by_thread") == *(int *)fd);
    return NULL;
}

static void use_files(void)
{
    int fd = create("first");
    pthread_t thread;

    for (int i = 0; i < 3; i++)
        put(fd, 1);
    EXPECT(close(fd) == 0 && create("by_close") == fd);
    put(fd, 2);
    EXPECT(fclose(fdopen(fd, "w")) == 0 && create("by_fclose") == fd);
    put(fd, 3);
    EXPECT(syscall(SYS_close, fd) == 0 && create("by_syscall") == fd);
    put(fd, 4);
    EXPECT(dup2(create("by_dup2"), fd) == fd);
    put(fd, 5);
    closefrom(fd);
    EXPECT(create("by_closefrom") == fd);
    put(fd, 6);
    EXPECT(pthread_create(&thread, NULL, replace_file, &fd) == 0 &&
           pthread_join(thread, NULL) == 0);
    put(fd, 7);
    EXPECT(freopen("by_freopen", "w", fdopen(fd, "w")));
    put(fd, 8);
    EXPECT(close(fd) == 0 && write(fd, data, 1) < 0 && create("=odd,\"\033name") == fd);
    put(fd, 9);
}

static int bound_socket(int type, struct sockaddr_in *address)
{
    const int fd = socket(AF_INET, type, 0);
    socklen_t size = sizeof *address;

    *address = (struct sockaddr_in){AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    EXPECT(bind(fd, address, size) == 0 && getsockname(fd, address, &size) == 0);
    printf("%d ", ntohs(address->sin_port));
    return fd;
}

static OUT_OF_LINE void use_sockets(void)
{
    struct sockaddr_in server, client, receiver;
    const int listener = bound_socket(SOCK_STREAM, &server),
              fd = bound_socket(SOCK_STREAM, &client);
    const int datagrams = bound_socket(SOCK_DGRAM, &receiver);
    const struct sockaddr_un path = {AF_UNIX, "local"};
    struct mmsghdr messages[2] = {{{.msg_iov = &(struct iovec){data, 50}, .msg_iovlen = 1}}};

    EXPECT(listen(listener, 1) == 0);
    EXPECT(connect(fd, (struct sockaddr *)8, sizeof server) < 0 && errno == EFAULT);
    EXPECT(connect(fd, &server, sizeof server) == 0);
    put(fd, 10);
    get(accept(listener, NULL, NULL), 10);
    EXPECT(sendto(socket(AF_INET, SOCK_DGRAM, 0), data, 11, 0, &receiver, sizeof receiver) == 11);
    EXPECT(recvmmsg(datagrams, messages, 1, 0, NULL) == 1);

    const int local = socket(AF_UNIX, SOCK_STREAM, 0), caller = socket(AF_UNIX, SOCK_STREAM, 0);
    EXPECT(bind(local, &path, sizeof path) == 0 && listen(local, 1) == 0);
    EXPECT(connect(caller, &path, sizeof path) == 0);
    put(caller, 12);
}

/* More targets than have names of their own. */
static void use_many_pipes(void)
{
    for (int i = 0, ends[2]; i < 10000; i++) {
        EXPECT(pipe(ends) == 0);
        put(ends[1], 1);
        EXPECT(close(ends[0]) == 0 && close(ends[1]) == 0);
    }
}

/* More events than a ring holds. */
static void use_one_file(void)
{
    for (int i = 0, fd = open("/dev/null", O_WRONLY); i < 100000; i++)
        put(fd, 1);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        (strcmp(argv[1], "pipes") == 0 ? use_many_pipes : use_one_file)();
        return 0;
    }
    use_files();
    use_sockets();
    return 0;
}
