// Exceptions through inlined calls and real ones, with destructors on the way.
#include <pthread.h>

#include "../expect.h"

enum { THROWS = 1000 };

static int releases;

static void release()
{
    releases++;
}

struct guard {
    UNTRACED_DESTRUCTOR ~guard()
    {
        release();
    }
};

static INLINED void fail()
{
    throw 1;
}

static OUT_OF_LINE void far()
{
    fail();
}

static INLINED void near()
{
    guard held;
    far();
}

static OUT_OF_LINE void hold()
{
    guard held;
    far();
}

static OUT_OF_LINE void handle()
{
    static volatile int handled;
    handled = handled + 1;
}

static INLINED void rethrow()
{
    try {
        hold();
    } catch (int) {
        handle();
        throw;
    }
}

static INLINED void recover()
{
    try {
        near();
    } catch (int) {
        handle();
    }
    handle();
}

// Its calls stay open throughout, so none of their exits can correct a wrong stack.
static OUT_OF_LINE void loop()
{
    for (int i = 0; i < THROWS; i++) {
        try {
            rethrow();
        } catch (int) {
            handle();
        }
        recover();
        try {
            fail();
        } catch (int) {
            handle();
        }
    }
}

static OUT_OF_LINE void quit()
{
    pthread_exit(nullptr);
}

static void *thread(void *)
{
    static thread_local guard at_end;
    guard held;
    quit();
    return &at_end;
}

extern "C" int run()
{
    pthread_t id;

    KEEPING_ERRNO(loop());
    EXPECT(pthread_create(&id, nullptr, thread, nullptr) == 0 && pthread_join(id, nullptr) == 0);
    printf("%d releases\n", releases);
    return 0;
}

UNTRACED int main()
{
    return run();
}
