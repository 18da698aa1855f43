// Ordinary modern C++, in which nearly every call is to a template that the compiler inlines away:
// an order book, on containers, algorithms, strings and smart pointers.
// usage: templates ROUNDS
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

struct Order {
    unsigned price, quantity;
    std::string owner;
};

using Orders = std::vector<std::unique_ptr<Order>>;

Orders make_orders(unsigned seed)
{
    Orders orders;
    for (unsigned i = 0; i < 1000; i++) {
        seed = seed * 1664525 + 1013904223;
        orders.push_back(std::make_unique<Order>(
            Order{seed >> 22, i % 17 + 1, "trader" + std::to_string((seed >> 8) % 97)}));
    }
    return orders;
}

void sort_by_price(Orders &orders)
{
    std::stable_sort(orders.begin(), orders.end(),
                     [](const auto &a, const auto &b) { return a->price < b->price; });
}

template <typename Map, typename Key> unsigned long total_by(const Orders &orders, Key key)
{
    Map totals;
    for (const auto &order : orders)
        totals[std::invoke(key, *order)] += order->quantity;
    return std::accumulate(totals.begin(), totals.end(), totals.size(),
                           [](auto sum, const auto &row) { return sum + row.second * row.second; });
}

unsigned long trade(unsigned round)
{
    Orders orders = make_orders(round);
    sort_by_price(orders);
    return orders[orders.size() / 2]->price +
           total_by<std::map<unsigned, unsigned long>>(orders, &Order::price) +
           total_by<std::unordered_map<std::string, unsigned long>>(orders, &Order::owner);
}

} // namespace

int main(int argc, char **argv)
{
    const unsigned long rounds = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 10;
    unsigned long sum = 0;

    for (unsigned round = 0; round < rounds; round++)
        sum += trade(round);
    std::printf("sum %lu\n", sum);
    return 0;
}
