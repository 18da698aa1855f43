#!/usr/bin/env python3
"""For the tests of `fxtprof top`.

recent_client.py ask NAME: for each file name on standard input, asks the session for its recent
profile, stores that as a trace and prints a line.
recent_client.py refuse NAME: passes for the manager of a release that lacks the request.
"""
import base64
import os
import socket
import struct
import sys
import urllib.parse

MAGIC = struct.pack("<Q", 0x0016547846040010)
BLOB_NAME = b"fxtprof.profile"
BLOB_BYTES = 16384


def padded(data):
    return data + bytes(-len(data) % 8)


def blob_record(payload):
    body = padded(BLOB_NAME) + padded(payload)
    header = 5 | (1 + len(body) // 8) << 4 | (0x8000 | len(BLOB_NAME)) << 16
    return struct.pack("<Q", header | len(payload) << 32 | 1 << 48) + body


def ask(connection):
    stream = connection.makefile("rw")
    stream.write("control 1\n")
    for path in sys.stdin:
        print("recent", file=stream, flush=True)
        profile = b""
        while not (line := stream.readline()).startswith("ok "):
            assert line.startswith(("profile ", "event ")), line
            if line.startswith("profile "):
                profile += base64.b64decode(urllib.parse.unquote(line.split('"')[1]))
        with open(path.strip(), "wb") as trace:
            trace.write(MAGIC)
            for start in range(0, len(profile), BLOB_BYTES):
                trace.write(blob_record(profile[start : start + BLOB_BYTES]))
        print("written", flush=True)


def refuse(listener):
    listener.listen()
    print("listening", flush=True)
    stream = listener.accept()[0].makefile("rw")
    assert [stream.readline(), stream.readline()] == ["control 1\n", "recent\n"]
    print('event state="STARTED" state_code=4', file=stream)
    print('error error="BAD_REQUEST" code=0 message="unknown%20request"', file=stream, flush=True)


def main():
    action, name = sys.argv[1:]
    address = f"\0fxtprof/{os.geteuid()}/name/{name}"
    with socket.socket(socket.AF_UNIX) as endpoint:
        endpoint.settimeout(30)
        (endpoint.connect if action == "ask" else endpoint.bind)(address)
        (ask if action == "ask" else refuse)(endpoint)


main()
