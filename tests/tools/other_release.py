"""Plays the side of a handshake that belongs to the first release.

    other_release.py library                      joins the session that this process runs in
    other_release.py manager LIBRARY COMMAND...   answers the command's attempt to join
"""
import os
import socket
import struct
import subprocess
import sys

LAYOUT_VERSION = 1
SECRET_BYTES = 32


def play_library() -> None:
    link = os.environ["FXTPROF_LINK"]
    with socket.socket(socket.AF_UNIX) as manager:
        manager.settimeout(20)
        manager.connect("\0" + link[2 * SECRET_BYTES:])
        manager.sendall(f"join {link[:SECRET_BYTES]} {LAYOUT_VERSION}\n".encode())
        _, accepted = struct.unpack_from("II", manager.recv(4096))
        assert not accepted


def play_manager(library: str, command: list) -> None:
    name = f"fxtprof-test/{os.getpid()}"
    link = "0" * 2 * SECRET_BYTES + name
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(20)
        listener.bind("\0" + name)
        listener.listen()
        program = subprocess.Popen(command, env={"LD_PRELOAD": library, "FXTPROF_LINK": link})
        with listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(struct.pack("I", LAYOUT_VERSION))
    assert program.wait(20) == 0


if sys.argv[1] == "library":
    play_library()
else:
    play_manager(sys.argv[2], sys.argv[3:])
