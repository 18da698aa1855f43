#!/usr/bin/env python3
"""expect_values.py SOURCE < REPLAY: compares the calls that `fxtprof tree --replay` lists with those
that the source announces (see tests/programs/values/use.h). Prints how many values were unknown."""
import re
import sys

# Compilers name these differently.
WILDCARDS = {"ADDRESS": "0x[0-9a-f]{5,}", "REST": r"(rest\S*?|arg\d)", "VTT": "(__vtt_parm|vtt)"}
VALUE = re.compile(r"(?<==) ?(\{.*?\}(?=, |\)|$)|[^,() ]+)")


def literal(text):
    return re.sub("|".join(WILDCARDS), lambda word: WILDCARDS[word[0]], re.escape(text))


def pattern(call, may_be_unknown):
    if not may_be_unknown:
        return literal(call)
    parts, end = [], 0
    for value in VALUE.finditer(call):
        if value.start(1) >= end:
            parts += [literal(call[end:value.start(1)]), f"({literal(value[1])}|<unknown>)"]
            end = value.end(1)
    return "".join(parts) + literal(call[end:])


def main():
    with open(sys.argv[1], encoding="utf-8") as source:
        expected = re.findall(r"^ *//([=?]) (.*)", source.read(), re.MULTILINE)
    shown = re.findall(r"^ *\d+\.\d{9} +\S+ \S+ +((?:\w+ )?v_.*)", sys.stdin.buffer.read().decode(), re.MULTILINE)
    if len(shown) != len(expected) or not expected:
        sys.exit(f"expected {len(expected)} calls, and got {len(shown)}")
    wrong = [
        f"expected {call}\n     got {actual}"
        for (mark, call), actual in zip(expected, shown)
        if not re.fullmatch(pattern(call, mark == "?"), actual)
    ]
    if wrong:
        sys.exit("\n".join(wrong))
    print(sum(call.count("<unknown>") for call in shown))


main()
