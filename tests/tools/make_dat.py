#!/usr/bin/env python3
"""Writes a small kernel trace in trace.dat version 6, with the options that the tests ask for.

Recording one takes privileges that tests do not have. trace-cmd judges what this writes, and
turns it into version 7."""
import argparse
import struct
import sys

PAGE = 4096
COMMON = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
          ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]
EVENTS = {
    "ftrace": {
        "funcgraph_entry": [("unsigned long func", "Q"), ("int depth", "i")],
        "funcgraph_exit": [("unsigned long func", "Q"), ("int depth", "i"),
                           ("unsigned int overrun", "I"), ("u64 calltime", "Q"),
                           ("u64 rettime", "Q")],
    },
    "sched": {
        "sched_switch": [("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"),
                         ("int prev_prio", "i"), ("long prev_state", "q"),
                         ("char next_comm[16]", "16s"), ("pid_t next_pid", "i"),
                         ("int next_prio", "i")],
    },
    "irq": {
        "softirq_entry": [("unsigned int vec", "I")],
        "softirq_exit": [("unsigned int vec", "I")],
    },
    "disk": {
        "request": [("int error", "i"), ("char device[8]", "8s"), ("u16 sectors[2]", "4s"),
                    ("void * function", "Q")],
    },
}
IDS = {name: number for number, name in
       enumerate((name for system in EVENTS.values() for name in system), 1)}
OPTIONS = {"date": 1, "buffer": 3, "clock": 4, "uname": 5, "offset": 7, "shift": 12, "tsc": 14}
SYMBOLS = b"ffffffff81000000 T vfs_read\nffffffff81000100 t ext4_read\nffffffff81000200 T end\n"
VFS_READ, EXT4_READ = 0xffffffff81000000, 0xffffffff81000100

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--start", type=int, default=1000 * 10**9)
parser.add_argument("--clock", default="mono")
parser.add_argument("--host", default="alpha")
parser.add_argument("--offset", help="nanoseconds")
parser.add_argument("--date", help="microseconds")
parser.add_argument("--tsc", type=int, nargs=2, metavar=("MULTIPLIER", "SHIFT"))
parser.add_argument("--shift", type=int, help="TIME_SHIFT, in nanoseconds")
parser.add_argument("--instance", metavar="CLOCK")
parser.add_argument("--latency", action="store_true")
parser.add_argument("--lost", type=int, default=0)
parser.add_argument("--big-endian", action="store_true")
wanted = parser.parse_args()


def pack(layout, *values):
    return struct.pack((">" if wanted.big_endian else "<") + layout, *values)


def sized(width, data):
    return pack(width, len(data)) + data


def event_format(name, fields):
    text, offset = f"name: {name}\nID: {IDS[name]}\nformat:\n", 0
    for group in (COMMON, fields):
        for declaration, code in group:
            size = struct.calcsize(code)
            text += (f"\tfield:{declaration};\toffset:{offset};\tsize:{size};"
                     f"\tsigned:{int(code in 'iq')};\n")
            offset += size
        text += "\n"
    return sized("Q", f'{text}print fmt: "%d", REC->common_pid\n'.encode())


def formats(system):
    return pack("I", len(EVENTS[system])) + b"".join(
        event_format(*event) for event in EVENTS[system].items())


def page(events, lost=0):
    body, before = b"", 0
    for time, tid, name, *values in events:
        fields = next(system[name] for system in EVENTS.values() if name in system)
        data = pack("".join(code for _, code in COMMON + fields), IDS[name], 0, 0, tid, *values)
        words, delta = len(data) // 4, time - before
        body += pack("I", words << 27 | delta if wanted.big_endian else words | delta << 5) + data
        before = time
    commit = len(body) | (3 << 30 if lost else 0)
    return (pack("QQ", wanted.start, commit) + body + pack("Q", lost)).ljust(PAGE, b"\0")


def option(name, data):
    return pack("H", OPTIONS[name]) + sized("I", data)


def options(instance_offset):
    data = option("clock", b"") + option("uname", f"Linux {wanted.host} 6.1 x86_64\0".encode())
    for name in ("offset", "date"):
        if getattr(wanted, name):
            data += option(name, getattr(wanted, name).encode() + b"\0")
    if wanted.tsc:
        data += option("tsc", pack("IIQ", *wanted.tsc, 0))
    if wanted.shift:
        one_cpu = pack("IQqQ", 1, 0, wanted.shift, 1)
        data += option("shift", pack("QII", 1, 0, 2) + 2 * one_cpu + pack("QQ", 0, 0))
    if wanted.instance:
        data += option("buffer", pack("Q", instance_offset) + b"second\0")
    return b"options  \0" + data + pack("H", 0)


def add_buffer(out, clock, pages):
    start = (len(out) // PAGE + 2) * PAGE
    out += b"flyrecord\0"
    for cpu, data in enumerate(pages):
        out += pack("QQ", start + cpu * PAGE, len(data))
    return (out + sized("Q", f"counter [{clock}]\n".encode())).ljust(start, b"\0") + b"".join(pages)


def whole_file(instance_offset):
    header_page = (b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                   b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
                   b"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                   b"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n")
    others = [system for system in EVENTS if system != "ftrace"]
    out = (b"\x17\x08\x44tracing6\0" + pack("BBI", wanted.big_endian, 8, PAGE) +
           b"header_page\0" + sized("Q", header_page) + b"header_event\0" + sized("Q", b"\n") +
           formats("ftrace") + pack("I", len(others)) +
           b"".join(system.encode() + b"\0" + formats(system) for system in others) +
           sized("I", SYMBOLS) + sized("I", b"") + sized("Q", b"101 reader\n300 flusher\n") +
           pack("I", 2) + options(instance_offset))
    if wanted.latency:
        return out + b"latency  \0# tracer: irqsoff\n"
    return add_buffer(out, wanted.clock, [
        page([(1000, 0, "sched_switch", b"swapper/0", 0, 120, 0, b"reader", 101, 120),
              (4100, 101, "funcgraph_entry", VFS_READ, 0),
              (4200, 101, "funcgraph_entry", EXT4_READ, 1),
              (4300, 101, "funcgraph_exit", EXT4_READ, 1, 0, 50, 149),
              (4400, 101, "funcgraph_exit", VFS_READ, 0, 0, 10, 300),
              (9500, 101, "sched_switch", b"reader", 101, 120, 2, b"swapper/0", 0, 120)]),
        page([(2000, 300, "funcgraph_exit", VFS_READ, 0, 0, 100, 600),
              (2100, 0, "softirq_entry", 1),
              (2200, 0, "softirq_exit", 1),
              (2300, 300, "request", -5, b"sda", pack("HH", 1, 2), EXT4_READ)], wanted.lost)])


result = whole_file(len(whole_file(0)))
if wanted.instance:
    result = add_buffer(result, wanted.instance,
                        [page([(3000, 300, "request", 0, b"sdb", b"", 0)]), b""])
sys.stdout.buffer.write(result)
