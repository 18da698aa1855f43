// Times out on locks inside the C++ library's types. Each line of `main` has the name that its lock
// should get.
#include <array>
#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#define APART __attribute__((noinline))

using Lock = std::timed_mutex;

struct Mutex {
    Lock mu_;
};

struct Reader {
    long reads;
    Lock mutex;
};

struct Writer {
    Lock mutex;
    Lock flushing;
};

struct Empty {
};

struct Table : Empty, Reader, Writer {
    Mutex wrapped;
    std::array<Reader, 3> readers;
    std::pair<Lock, Lock> both;
    std::tuple<Lock, Lock> unnamed;
    std::condition_variable changed;
    static Writer shared;
};

Writer Table::shared;

namespace db
{
Table table;
}

APART static void time_out(Lock &lock)
{
    const std::lock_guard<Lock> held(lock);
    if (lock.try_lock_for(std::chrono::milliseconds(1)))
        lock.unlock();
}

APART static void time_out(std::condition_variable &condition)
{
    std::mutex mutex;
    std::unique_lock<std::mutex> held(mutex);
    condition.wait_for(held, std::chrono::milliseconds(1));
}

APART static std::shared_ptr<Reader> share()
{
    return std::make_shared<Reader>();
}

APART static std::unique_ptr<Writer> own()
{
    return std::make_unique<Writer>();
}

APART static std::vector<Reader> several()
{
    return std::vector<Reader>(4);
}

APART static Reader &look_up(std::map<int, Reader> &readers)
{
    return readers[1];
}

APART static std::shared_ptr<Lock> bare()
{
    return std::make_shared<Lock>();
}

int main()
{
    std::map<int, Reader> readers;

    time_out(db::table.flushing);             // db::table.flushing
    time_out(db::table.Reader::mutex);        // db::table.Reader::mutex
    time_out(db::table.Writer::mutex);        // db::table.Writer::mutex
    time_out(db::table.wrapped.mu_);          // db::table.wrapped
    time_out(db::table.readers[2].mutex);     // db::table.readers[2].mutex
    time_out(db::table.both.second);          // db::table.both.second
    time_out(std::get<0>(db::table.unnamed)); // db::table.unnamed+0x
    time_out(db::table.changed);              // db::table.changed
    time_out(Table::shared.flushing);         // Table::shared.flushing
    time_out(share()->mutex);                 // Reader.mutex in share() (members.cpp)
    time_out(own()->flushing);                // Writer.flushing in own() (members.cpp)
    time_out(several()[1].mutex);             // Reader[1].mutex in several() (members.cpp)
    time_out(look_up(readers).mutex); // Reader.mutex in look_up(std::map<…>&) (members.cpp)
    time_out(*bare());                // bare() (members.cpp)
}
