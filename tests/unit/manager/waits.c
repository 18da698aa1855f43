#include <criterion/criterion.h>
#include <netinet/in.h>
#include <sys/un.h>

#include "manager/waits/futex_use.h"
#include "manager/waits/target_text.h"

Test(futex_use, follows_the_words_of_a_name)
{
    static const struct {
        const char *name;
        enum futex_use use;
    } CASES[] = {
        {"std::sys::sync::mutex::futex::Mutex::lock_contended", FUTEX_USE_LOCK},
        {"std::sys::sync::rwlock::futex::RwLock::read_contended", FUTEX_USE_LOCK},
        {"<parking_lot::raw_mutex::RawMutex as lock_api::RawMutex>::lock", FUTEX_USE_LOCK},
        {"absl::Mutex::LockSlowLoop(absl::SynchWaitParams*, int)", FUTEX_USE_LOCK},
        {"__cxa_guard_acquire", FUTEX_USE_LOCK},
        {"__GI___lll_lock_wait_private", FUTEX_USE_LOCK},
        {"runtime.lock2", FUTEX_USE_LOCK},
        {"std::sys::unix::locks::futex::Condvar::wait", FUTEX_USE_CONDITION},
        {"absl::Mutex::Await(absl::Condition const&)", FUTEX_USE_CONDITION},
        {"std::latch::wait() const", FUTEX_USE_CONDITION},
        {"parking_lot_core::parking_lot::park", FUTEX_USE_LIKELY_CONDITION},
        {"void std::__atomic_wait<int, my_lock>(int const*, my_lock)", FUTEX_USE_LIKELY_CONDITION},
        {"futex_wait(std::mutex&)", FUTEX_USE_PASSED_ON},
        {"read_clock_and_unlock", FUTEX_USE_UNKNOWN},
        {"operator>", FUTEX_USE_UNKNOWN},
        {"", FUTEX_USE_UNKNOWN},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        cr_expect_eq(futex_use_of_name(CASES[i].name), CASES[i].use, "%s", CASES[i].name);
}

static void expect_target(enum io_target_kind kind, const void *bytes, size_t size,
                          const char *exact, const char *group)
{
    struct target_payload target = {kind};

    memcpy(target.bytes, bytes, size);
    g_autofree char *text = target_text(7, &target, size), *shared = target_group_text(text);
    cr_expect_str_eq(text, exact);
    cr_expect_str_eq(shared, group);
}

Test(target_text, names_each_kind_and_its_group)
{
    const struct sockaddr_in6 six = {AF_INET6, htons(80), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    const struct sockaddr_un abstract = {AF_UNIX, "\0bus"};

    expect_target(TARGET_PATH, "/tmp/a (deleted)", 16, "/tmp/a", "/tmp/*");
    expect_target(TARGET_PATH, "pipe:[9]", 8, "pipe:[9]", "pipe:*");
    expect_target(TARGET_PEER, &six, sizeof six, "[::1]:80", "[::1]:*");
    expect_target(TARGET_LOCAL, &abstract, 6, "socket at unix:@bus", "socket at unix:*");
    expect_target(TARGET_PEER, &six, 5, "an address of family 10", "an address of family *");
    expect_target(TARGET_UNKNOWN, "", 0, "descriptor 7", "descriptor *");
}
