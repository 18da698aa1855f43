#include "manager/control/join_handshake.h"

#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "manager/session/observation.h"

/* Compares in constant time, so that timing does not reveal the key. */
static bool is_key(const char *offered, const char *key)
{
    unsigned difference = 0;

    if (strlen(offered) != SECRET_BYTES)
        return false;
    for (size_t i = 0; i < SECRET_BYTES; i++)
        difference |= (unsigned char)(offered[i] ^ key[i]);
    return difference == 0;
}

static void send_join_reply(int fd, const struct join_reply *reply, int memory_fd)
{
    alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec part = {(void *)reply, sizeof *reply};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};

    if (memory_fd >= 0) {
        message.msg_control = rights;
        message.msg_controllen = sizeof rights;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &memory_fd, sizeof memory_fd);
    }
    sendmsg(fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool admit_provider(struct session *session, pid_t pid, struct join_reply *reply)
{
    process_watch_catch_up(session->providers->watch);
    struct provider *provider =
        session->is_ending || session->has_ended
            ? NULL
            : provider_table_admit(session->providers, pid, &reply->provider);

    if (!provider)
        return false;
    provider_table_assign_pid(session->providers, provider, pid);
    session->root.has_joined |= pid == session->root.pid;
    reply->arena_size = session->arena->size;
    reply->children = (uint32_t)session->settings.children;
    reply->patches = patch_choice_is_on(recording_filters(session->recording)->patches);
    if (session->settings.sampler == SAMPLER_TIMER && session->settings.sample_hz > 0)
        reply->timer_period_ns = NS_PER_SECOND / session->settings.sample_hz;
    reply->shm_id = session->arena->shm_id;
    reply->tick_source = timebase_source(recording_timebase(session->recording));
    return true;
}

static void send_exit_message(void *context, const char *lines, struct attend_result result)
{
    const int fd = GPOINTER_TO_INT(context);

    send(fd, &result, sizeof result, MSG_NOSIGNAL | MSG_DONTWAIT);
    send(fd, lines, strlen(lines), MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(fd, SHUT_RDWR);
    close(fd);
}

static bool reply_to_join(struct session *session, int fd, pid_t pid, const char *verb,
                          const char *version)
{
    struct join_reply reply = {.layout_version = LAYOUT_VERSION, .fatal_calls = fatal_calls};
    const bool joins = strcmp(verb, "join") == 0, waits = strcmp(verb, "attend") == 0;
    const bool can_serve =
        session->providers && g_ascii_strtoll(version, NULL, 10) == LAYOUT_VERSION;

    memcpy(reply.proof, session->link.proof, SECRET_BYTES);
    g_strlcpy(reply.message, session->startup_messages->str, sizeof reply.message);
    g_string_truncate(session->startup_messages, 0);
    if (joins && session->providers && !can_serve)
        recording_note(session->recording,
                       "attempts to join were refused: the library is of another release", 1);
    if (can_serve && joins)
        reply.accepted = admit_provider(session, pid, &reply);
    if (can_serve && waits && !session->name && !session->on_exit_message) {
        reply.accepted = true;
        session->on_exit_message = send_exit_message;
        session->exit_message_context = GINT_TO_POINTER(fd);
        session->root.parent_fd = session->observation.client ? 0 : fd;
        observation_begin(session, fd);
    }
    send_join_reply(fd, &reply, joins && reply.accepted ? session->arena->fd : -1);
    /* A private session that could not start has now said why, and has nothing left to do. */
    if (!session->providers && !session->name)
        g_main_loop_quit(session->loop);
    return waits && reply.accepted;
}

bool join_handshake_serve(struct session *session, int fd, pid_t pid, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);

    return g_strv_length(words) == 3 && is_key(words[1], session->link.key) &&
           reply_to_join(session, fd, pid, words[0], words[2]);
}
