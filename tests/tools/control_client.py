"""Sends each line of standard input to a session's manager, and prints all that comes back.

usage: control_client.py NAME

It waits for the answer to each request before it sends the next. A line that starts with `!` is a
shell command to run between two requests. It exits with 1 if the last answer is an error.
"""
import os
import socket
import subprocess
import sys

with socket.socket(socket.AF_UNIX) as manager:
    manager.settimeout(30)
    manager.connect(f"\0fxtprof/{os.geteuid()}/name/{sys.argv[1]}")
    manager.sendall(b"control 1\n")
    replies, reply = manager.makefile(), ""
    for line in sys.stdin:
        if line.startswith("!"):
            subprocess.run(line[1:], shell=True, check=True, stdin=subprocess.DEVNULL)
            continue
        manager.sendall(line.encode())
        reply = ""
        while not reply.startswith(("ok ", "error ")):
            reply = replies.readline()
            if not reply:
                sys.exit(f"the manager hung up after: {line}")
            print(reply, end="", flush=True)
    sys.exit(reply.startswith("error "))
