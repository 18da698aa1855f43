"""A loop of dictionary stores, string conversions, arithmetic and calls. usage: loop.py ROUNDS"""

import sys


def weight(text: str, index: int) -> int:
    return len(text) * 3 // 2 + (index & 1)


def run(rounds: int) -> int:
    table = {}
    total = 0
    for index in range(rounds):
        table[index & 1023] = str(index)
        total += weight(table[index & 1023], index)
    return total


print(run(int(sys.argv[1])))
