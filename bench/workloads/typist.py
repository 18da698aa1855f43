"""typist.py TRACE [KEY...]: runs `fxtprof browse` on a terminal of 80 by 24. Prints the milliseconds
until its first screen, and then until the screen changes after each key."""
import os
import pty
import select
import sys
import time


def wait_for(terminal, start, text):
    seen = b""
    while not seen or text not in seen:
        if not select.select([terminal], [], [], 10)[0]:
            sys.exit("the screen did not change")
        seen += os.read(terminal, 65536)
    print(f"{(time.monotonic() - start) * 1000:.1f}")
    while select.select([terminal], [], [], 0.02)[0]:
        os.read(terminal, 65536)


def main():
    start = time.monotonic()
    pid, terminal = pty.fork()
    if pid == 0:
        os.environ.update(TERM="xterm-256color", LC_ALL="C.UTF-8")
        os.execvp("fxtprof", ["fxtprof", "browse", sys.argv[1]])
    wait_for(terminal, start, b"quit")
    for key in sys.argv[2:]:
        start = time.monotonic()
        os.write(terminal, key.encode())
        wait_for(terminal, start, b"")
    os.close(terminal)
    os.waitpid(pid, 0)


main()
