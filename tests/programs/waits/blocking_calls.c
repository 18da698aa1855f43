/* Each call that may block, with arguments and results that are known, and some syslog messages.
 * The sizes come from a variable, so that a fortified build calls the checked functions. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

enum { FILE_FD = 20, CLIENT, SERVER, LISTENER, EPOLL, CLOSED };

static char data[16] = "hunter2 secret";
static volatile size_t one = 1, seven = 7;
static const struct iovec BUFFERS[] = {{data, 3}, {data + 3, 4}};

static void show(long result)
{
    printf("%ld %d\n", result, errno);
}

static void move_to(int fd, int place)
{
    if (dup2(fd, place) != place || close(fd) != 0)
        abort();
}

static void use_file(void)
{
    move_to(memfd_create("file", 0), FILE_FD);
    show(write(FILE_FD, data, seven));
    show(writev(FILE_FD, BUFFERS, 2));
    show(pwrite(FILE_FD, data, seven, 14));
    show(pwritev(FILE_FD, BUFFERS, 2, 21));
    show(pwritev2(FILE_FD, BUFFERS, 2, 28, 0));
    show(fsync(FILE_FD));
    show(fdatasync(FILE_FD));
    show(read(FILE_FD, data, seven));
    show(readv(FILE_FD, BUFFERS, 2));
    show(pread(FILE_FD, data, seven, 33));
    show(preadv(FILE_FD, BUFFERS, 2, 0));
    show(preadv2(FILE_FD, BUFFERS, 2, 0, 0));
    show(read(CLOSED, data, seven));
    show(readv(FILE_FD, (const struct iovec *)one, 2));
}

static void connect_sockets(void)
{
    const struct sockaddr_un address = {AF_UNIX, "listener"};

    unlink(address.sun_path);
    move_to(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), LISTENER);
    move_to(socket(AF_UNIX, SOCK_STREAM, 0), CLIENT);
    if (bind(LISTENER, (const struct sockaddr *)&address, sizeof address) || listen(LISTENER, 1))
        abort();
    show(accept4(LISTENER, NULL, NULL, 0));
    show(connect(CLIENT, (const struct sockaddr *)&address, sizeof address));
    move_to(accept(LISTENER, NULL, NULL), SERVER);
}

static void use_sockets(void)
{
    struct mmsghdr message = {{.msg_iov = (struct iovec *)BUFFERS, .msg_iovlen = 2}};

    show(send(CLIENT, data, seven, 0));
    show(sendto(CLIENT, data, seven, 0, NULL, 0));
    show(sendmsg(CLIENT, &message.msg_hdr, 0));
    show(sendmmsg(CLIENT, &message, 1, 0));
    show(sendfile(CLIENT, FILE_FD, &(off_t){0}, seven));
    show(recv(SERVER, data, seven, 0));
    show(recvfrom(SERVER, data, seven, 0, NULL, NULL));
    show(recvmsg(SERVER, &message.msg_hdr, 0));
    show(recvmmsg(SERVER, &message, 1, 0, NULL));
}

static void poll_and_sleep(void)
{
    struct pollfd polled[] = {{SERVER, POLLIN, 0}};
    struct epoll_event event = {.events = EPOLLIN};
    const struct timespec moment = {.tv_nsec = 1000};

    show(poll(polled, one, -1));
    show(ppoll(polled, one, NULL, NULL));
    show(select(0, NULL, NULL, NULL, &(struct timeval){0}));
    show(pselect(0, NULL, NULL, NULL, &moment, NULL));
    move_to(epoll_create1(0), EPOLL);
    epoll_ctl(EPOLL, EPOLL_CTL_ADD, SERVER, &event);
    show(epoll_wait(EPOLL, &event, 1, -1));
    show(epoll_pwait(EPOLL, &event, 1, -1, NULL));
    show(sleep(0));
    show(usleep(30000));
    show(nanosleep(&moment, NULL));
    show(clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = -1}, NULL));
    show(thrd_sleep(&moment, NULL));
}

static void wait_for_nobody(void)
{
    show(wait(NULL));
    show(waitpid(-1, NULL, 0));
    show(wait3(NULL, 0, NULL));
    show(wait4(-1, NULL, 0, NULL));
    show(waitid(P_ALL, 0, NULL, WEXITED));
}

/* With no descriptor to spare, libc cannot reach the machine's own log. */
static void log_messages(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    setlogmask(LOG_UPTO(LOG_INFO));
    errno = ENOENT;
    syslog(LOG_USER | LOG_ERR, "cannot open %s: %m\n", "config");
    syslog(LOG_DEBUG, "masked");
    syslog(LOG_INFO, "long %02000d", 0);
}

int main(void)
{
    errno = 0;
    use_file();
    connect_sockets();
    use_sockets();
    poll_and_sleep();
    wait_for_nobody();
    log_messages();
    return EXIT_SUCCESS;
}
