/* Joins a named session by hand, and then does what the library never would.
 *
 *     mock_provider NAME silent    never sends FIFO_STARTED; exits at the end of its input
 *     mock_provider NAME VERSION   sends that version, and prints whether it was accepted */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/layout.h"
#include "protocol/rendezvous.h"

static bool is_accepted(struct control *control, uint32_t provider, uint32_t version)
{
    const struct start_request request = {
        {FIFO_STARTED, .data32 = version}, .pid = (uint32_t)getpid(), .name = "mock"};
    struct mailbox *mailbox = &control->mailboxes[0];
    const uint32_t posted = (uint32_t)getpid() << MAILBOX_PHASE_BITS | MAILBOX_POSTED;

    mailbox->kind = REQUEST_START;
    mailbox->provider = provider;
    mailbox->size = sizeof request;
    memcpy(mailbox->body, &request, sizeof request);
    mailbox->state = posted;
    ring_doorbell(&control->request_doorbell);
    while (mailbox->state == posted)
        usleep(1000);
    const bool accepted = mailbox->size >= 0;
    mailbox->state = MAILBOX_FREE;
    return accepted;
}

int main(int argc, char **argv)
{
    struct session_link link;
    struct join_reply reply;
    int memory_fd;

    if (argc != 3 || !session_link_named(&link, argv[1]))
        return 2;
    const int fd = rendezvous_connect_to_own(link.socket_name);
    if (fd < 0 || rendezvous_handshake(fd, "join", &link, &reply, &memory_fd) < 0 ||
        !reply.accepted)
        return 1;
    if (strcmp(argv[2], "silent") == 0) {
        puts("joined");
        fflush(stdout);
        return getchar() != EOF;
    }
    struct control *control =
        mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0);
    if (control == MAP_FAILED)
        return 1;
    puts(is_accepted(control, reply.provider.id, (uint32_t)strtoul(argv[2], NULL, 10)) ? "accepted"
                                                                                       : "refused");
    return 0;
}
