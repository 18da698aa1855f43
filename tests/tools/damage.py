#!/usr/bin/env python3
"""damage.py TRACE SEED...: writes a damaged copy of the trace for each seed, as damaged-SEED.fxt.

It picks a kind of record first, so that the rare kinds are hit as often as calls are.
"""
import collections
import random
import sys

WORD = 8
EVENT, BLOB = 4, 5


def split(data):
    records, offset = [], 0
    while offset < len(data):
        size = (int.from_bytes(data[offset:offset + 2], "little") >> 4) * WORD
        records.append(data[offset:offset + size])
        offset += size
    return records


def kind_of(record):
    kind = record[0] & 15
    return kind, record[2] & 15 if kind == EVENT else record[6] if kind == BLOB else 0


def damage(records, dice):
    by_kind = collections.defaultdict(list)
    for index, record in enumerate(records):
        by_kind[kind_of(record)].append(index)
    index = dice.choice(dice.choice(list(by_kind.values())))
    record = bytearray(records[index])
    method = dice.choice(["bit", "bit", "bit", "header", "word", "remove", "repeat", "move"])
    if method in ("bit", "header"):
        record[dice.randrange(WORD if method == "header" else len(record))] ^= 1 << dice.randrange(8)
    elif method == "word":
        start = dice.randrange(0, len(record), WORD)
        record[start:start + WORD] = dice.choice([bytes(WORD), b"\xff" * WORD, dice.randbytes(WORD)])
    records[index] = bytes(record)
    if method in ("remove", "move") and index > 0:
        del records[index]
    if method in ("repeat", "move"):
        records.insert(dice.randrange(1, len(records)), bytes(record))


with open(sys.argv[1], "rb") as trace:
    original = split(trace.read())
for seed in sys.argv[2:]:
    dice, copy = random.Random(int(seed)), list(original)
    for _ in range(dice.choice([1, 1, 2, 8])):
        damage(copy, dice)
    with open(f"damaged-{seed}.fxt", "wb") as trace:
        trace.write(b"".join(copy))
