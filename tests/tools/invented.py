#!/usr/bin/env python3
"""invented.py WHOLE PART [FROM TO]: prints what Perfetto sees in a part that is not in the whole.

Both files are from `views` in tests/perfetto/lib.sh. FROM and TO are the times that the part was
clipped to.
"""
import sys

NEVER = 2**64
start, end = (int(time) for time in sys.argv[3:5]) if len(sys.argv) > 3 else (0, NEVER)


def read(path):
    with open(path, encoding="utf-8", errors="replace") as rows:
        return [tuple(line.rstrip("\n").split("\t")) for line in rows]


def clip(thread, name, time, duration):
    begin = max(int(time), start)
    length = -1 if duration == "-1" else min(int(time) + int(duration), end) - begin
    return thread, name, str(begin), str(length)


def clipped(row):
    if row[0] == "slice":
        return row[0], *clip(*row[1:5])
    if row[0] == "arrow":
        return row[0], *clip(*row[1:5]), *clip(*row[5:9])
    return row


def finish(state):
    return NEVER if state[4] == "-1" else int(state[3]) + int(state[4])


def is_true_state(row, ends):
    """Where the records end, a thread is left blocked, which is drawn blank, or marked as stopped."""
    if row[4] == "-1" and row[2] == "T":
        return True
    true_end = ends.get(row[:4], -1)
    return true_end >= 0 and (min(finish(row), end) <= true_end or (row[4] == "-1" and row[2] in "SXZ"))


whole = read(sys.argv[1])
known = {clipped(row) for row in whole}
state_ends = {}
for row in whole:
    if row[0] == "state":
        state_ends[row[:4]] = max(finish(row), state_ends.get(row[:4], 0))
for row in read(sys.argv[2]):
    if row[0] == "state":
        is_true = is_true_state(row, state_ends)
    else:
        is_true = row[0] != "problem" and (row[:5] if row[0] == "slice" else row) in known
    if not is_true:
        print(*row)
