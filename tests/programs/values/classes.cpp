// Passes and returns what C++ adds: strings, references, and classes that may not be copied as
// bytes.
#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "use.h"

enum class Mode : unsigned char { Fast, Safe = 200 };

struct Empty {
};
struct Plain {
    Plain(int id) : id(id) {}
    Plain(const Plain &) = default;
    int id;
};
struct Counted {
    Counted(int id) : id(id) {}
    ~Counted()
    {
        USE(id);
    }
    int id;
};
struct Copied {
    Copied(int id) : id(id) {}
    Copied(const Copied &other) : id(other.id) {}
    int id;
};
struct Holder {
    Counted counted;
};
struct Derived : Plain, Empty {
    Derived(int id, Mode mode) : Plain(id), mode(mode) {}
    Mode mode;
};
struct Named {
    std::string name;
    int size;
};

// NOLINTBEGIN(performance-unnecessary-value-param): those are what is tested
CALLED size_t v_strings(const std::string &by_reference, std::string by_value,
                        std::string_view view, int after)
{
    USE_POINTER(view.data());
    return by_reference.size() + by_value.size() + view.size() + after;
}

CALLED std::string v_returns_string(int count, char letter)
{
    return std::string(count, letter);
}

CALLED std::string_view v_returns_view(std::string_view text)
{
    return {text.data() + 1, text.size() - 2};
}

CALLED int v_classes(Plain plain, Counted counted, Copied copied, Holder holder, Empty, int after)
{
    return plain.id + counted.id + copied.id + holder.counted.id + after;
}

// NOLINTEND(performance-unnecessary-value-param)

CALLED Counted v_returns_class(int id)
{
    return id;
}

CALLED Empty v_returns_empty(int id)
{
    USE(id);
    return {};
}

CALLED Mode v_derived(Derived derived)
{
    USE(derived.id);
    return derived.mode;
}

CALLED const int &v_references(const int &number, double &&real, const Named &named)
{
    USE(real);
    USE(named.size);
    return number;
}

CALLED long v_standard(std::pair<int, long> pair, std::chrono::seconds time,
                       std::unique_ptr<int> owner)
{
    USE_POINTER(owner.get());
    return pair.first + pair.second + time.count();
}

CALLED void v_dangling(const std::string &text, std::string_view view)
{
    USE_POINTER(&text);
    USE_POINTER(view.data() + view.size());
}

template <typename... Types> CALLED int v_pack(int first, Types... rest)
{
    return (first + ... + rest);
}

struct Base {
    virtual ~Base() = default;
};

struct v_Server : virtual Base {
    CALLED explicit v_Server(int port) : port(port) {}
    CALLED int handle(int request) const
    {
        USE_POINTER(this);
        return port + request;
    }
    CALLED static int lone(int request)
    {
        return request + 1;
    }
    int port;
};

struct Proxy : v_Server {
    Proxy() : v_Server(81) {}
};

int main()
{
    USE(v_strings("short", "too long to lie in the object", std::string_view("a\0b-", 3), 1));
    //= v_strings(by_reference="short", by_value="too long to lie in the object", view="a\x00b", after=1) = 38
    USE(v_returns_string(3, 'x').size());
    //= v_returns_string(count=3, letter=120) = "xxx"
    USE(v_returns_view("(view)").size());
    //= v_returns_view(text="(view)") = "view"
    USE(v_classes(1, 2, 3, {4}, {}, 5));
    //= v_classes(plain={id=1}, counted={id=2}, copied={id=3}, holder={counted={id=4}}, arg5={}, after=5) = 15
    USE(v_returns_class(6).id);
    //= v_returns_class(id=6) = {id=6}
    v_returns_empty(6);
    //= v_returns_empty(id=6) = {}
    USE((int)v_derived({7, Mode::Safe}));
    //= v_derived(derived={id=7, mode=Safe}) = Safe
    USE(v_references(8, 0.5, {"name", 9}));
    //= v_references(number=8, real=0.5, named={name="name", size=9}) = 8
    USE(v_standard({1, 2}, std::chrono::seconds(3), nullptr));
    //= v_standard(pair={first=1, second=2}, time=3, owner=NULL) = 6
    const std::string *volatile nowhere = reinterpret_cast<std::string *>(0x10000);
    v_dangling(*nowhere, {reinterpret_cast<char *>(0x10000), 4});
    //= v_dangling(text=<unknown>, view=<unknown>)
    USE(v_pack(1, 2, 3));
    //= v_pack<int, int>(first=1, REST=2, REST=3) = 6
    v_Server server(80);
    //= v_Server::v_Server(this=ADDRESS, port=80)
    USE(server.handle(1));
    //= v_Server::handle(this=ADDRESS, request=1) = 81
    USE(v_Server::lone(1));
    //= v_Server::lone(request=1) = 2
    Proxy proxy;
    //= v_Server::v_Server(this=ADDRESS, VTT=ADDRESS, port=81)
    USE_POINTER(&proxy);
    return 0;
}
