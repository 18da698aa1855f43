"""A client of the control protocol that tries every request in every state, and then misbehaves.

It is run by tests/system/sessions/session_protocol.sh, in a folder that has the programs which it needs.
"""
import contextlib
import csv
import fcntl
import os
import pathlib
import random
import socket
import subprocess
import sys
import time
import unittest
import urllib.parse

NAME = sys.argv.pop(1)
STATES = ["READY", "INITIALIZED", "STARTING", "STARTED", "STOPPING", "STOPPED", "TERMINATING"]
OK = None
NOT_INITIALIZED, TERMINATING = ("NOT_INITIALIZED", 1), ("TERMINATING", 4)
ALREADY_STARTED, STOPPING, NOT_STARTED = ("ALREADY_STARTED", 2), ("STOPPING", 3), ("NOT_STARTED", 2)
BAD = ("BAD_REQUEST", 0)
OUTCOMES = {  # for each of STATES
    "initialize output=other.fxt": [OK] + [BAD] * 6,
    "start": [NOT_INITIALIZED, OK, ALREADY_STARTED, ALREADY_STARTED, STOPPING, OK, TERMINATING],
    "stop": [NOT_INITIALIZED, NOT_STARTED, OK, OK, NOT_STARTED, NOT_STARTED, NOT_STARTED],
    "snapshot output=snapshot.fxt": [NOT_INITIALIZED] + [OK] * 5 + [TERMINATING],
    "terminate": [OK] * 7,
    "watch_alert": [NOT_INITIALIZED] + [TERMINATING] * 6,  # no alert comes before the end
    "status": [OK] * 7,
    "providers": [OK] * 7,
    "categories": [OK] * 7,
    "recent": [NOT_INITIALIZED] + [OK] * 6,
}


class Client:
    def __init__(self, handshake=b"control 1\n"):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(30)
        self.socket.connect(f"\0fxtprof/{os.geteuid()}/name/{NAME}")
        self.lines = self.socket.makefile("rb")
        self.socket.sendall(handshake)
        self.events, self.items, self.answers = [], [], []

    def close(self):
        self.lines.close()
        self.socket.close()

    def send(self, line):
        self.socket.sendall(line.encode() + b"\n")

    def read(self):
        word, *fields = self.lines.readline().decode().split()
        pairs = (field.split("=") for field in fields)
        message = {key: urllib.parse.unquote(value.strip('"')) for key, value in pairs}
        if word == "event":
            assert STATES.index(message["state"]) + 1 == int(message["state_code"])
            self.events.append(message["state"])
        else:
            (self.answers if word in ("ok", "error") else self.items).append(message)

    def answer(self, request):
        while True:
            for message in self.answers:
                if message.get("request") == request.split()[0]:
                    self.answers.remove(message)
                    return message
            self.read()

    def ask(self, request):
        self.send(request)
        return self.answer(request)

    def await_state(self, state):
        while self.events[-1:] != [state]:
            self.read()

    def is_hung_up(self):
        with contextlib.suppress(ConnectionResetError):
            self.lines.read()
        return True


def error_of(answer):
    return (answer["error"], int(answer["code"])) if "error" in answer else None


def traced(*command, **options):
    environment = dict(os.environ, FXTPROF_SESSION=NAME, LD_PRELOAD=os.environ["LIBRARY"])
    return subprocess.Popen(command, env=environment, **options)


def rows(*command):
    text = subprocess.check_output(["fxtprof", *command, "--format", "csv"], text=True,
                                   stderr=subprocess.DEVNULL)
    return list(csv.DictReader(text.splitlines()))


class Protocol(unittest.TestCase):
    def client(self, *handshake):
        client = Client(*handshake)
        self.addCleanup(client.close)
        return client

    def listen(self):
        # A session that records nothing would refuse to replace an earlier test's trace.
        pathlib.Path("out.fxt").unlink(missing_ok=True)
        subprocess.run(["fxtprof", "session", "listen", NAME], check=True)
        self.addCleanup(subprocess.run, ["fxtprof", "session", "terminate", NAME],
                        capture_output=True, timeout=30)
        return self.client()

    def session(self, settings=""):
        owner = self.listen()
        self.assertIsNone(error_of(owner.ask(f"initialize output=out.fxt {settings}")))
        return owner

    def keep(self, process):
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        process.stdout.readline()
        return process

    def silent_provider(self):
        return self.keep(subprocess.Popen(["./mock_provider", NAME, "silent"],
                                          stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def full_pipe(self):
        """Its path, and a function that empties it and lets the writer go on."""
        reader, writer = os.pipe()
        size = fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)
        os.write(writer, bytes(size))
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        return f"/dev/fd/{writer}", lambda: os.read(reader, size)

    def reach(self, state):
        """Returns the session's owner, and a function that lets the session move on."""
        owner = self.listen()
        output, release = "out.fxt", lambda: None
        if state in ("STOPPING", "TERMINATING"):
            output, release = self.full_pipe()
        if state != "READY":
            owner.ask(f"initialize output={output} start_timeout_ms=60000 categories=function")
        if state == "STARTING":
            self.silent_provider()
        for request in ["start", "stop write_results=1", "terminate"][:{
                "STARTING": 1, "STARTED": 1, "STOPPING": 2, "STOPPED": 2, "TERMINATING": 3}.get(state, 0)]:
            owner.send(request)
        owner.await_state(state)
        return owner, release

    def test_every_request_in_every_state(self):
        for request, outcomes in OUTCOMES.items():
            for state, outcome in zip(STATES, outcomes):
                with self.subTest(request=request, state=state):
                    owner, release = self.reach(state)
                    client = self.client()
                    client.await_state(state)
                    client.send(request)
                    if request == "watch_alert":
                        client.send("terminate")
                    if request in ("terminate", "watch_alert"):
                        client.await_state("TERMINATING")
                        release()
                    answer = client.answer(request)
                    if request not in ("terminate", "watch_alert"):
                        release()
                    self.assertEqual(error_of(answer), outcome)
                self.doCleanups()

    def test_events(self):
        owner = self.session()
        for request in "start", "stop", "terminate":
            owner.ask(request)
        self.assertEqual(owner.events, STATES + ["READY"])

    def test_start_waits_for_a_provider_until_the_time_out(self):
        owner = self.session("start_timeout_ms=200")
        self.silent_provider()
        began = time.monotonic()
        self.assertEqual(owner.ask("start")["providers_late"], "1")
        self.assertGreaterEqual(time.monotonic() - began, 0.19)

    def test_results_that_cannot_be_written_abort_the_stop(self):
        owner = self.listen()
        owner.ask("initialize output=/dev/full")
        owner.ask("start")
        self.assertEqual(error_of(owner.ask("stop write_results=on")), ("ABORTED", 3))
        self.assertIsNone(error_of(owner.ask("start")))

    def test_fifo_versions(self):
        self.session().ask("start")
        for version, verdict in ("2", b"refused\n"), ("1", b"accepted\n"):
            self.assertEqual(subprocess.check_output(["./mock_provider", NAME, version]), verdict)

    def test_alerts_and_their_watchers_queue_in_order(self):
        owner = self.session("mode=circular snapshot_interval=1h")
        owner.ask("start")
        owner.send("watch_alert id=a\nwatch_alert id=b")
        owner.ask("status")
        traced("./alerting", "one", "two words", "three", "fourteen bytes at most").wait()
        owner.send("watch_alert id=c\nwatch_alert id=d")
        answers = [owner.answer("watch_alert") for _ in range(4)]
        self.assertEqual([(answer["id"], answer["alert"]) for answer in answers],
                         list(zip("abcd", ["one", "two words", "three", "fourteen bytes"])))
        owner.ask("terminate")
        self.assertEqual([os.path.exists(f"out.{n}.fxt") for n in (1, 2)], [True, False])

    def test_malformed_clients(self):
        owner = self.session()
        noise = random.Random(1).randbytes(4000)
        for text in [b"\n", b"launch\n", b"start disposition=maybe\n", b"start now\n", b"stop x=1\n",
                     b"status id=%zz\n", b"status id=%00\n", b"sta\0tus\n", b"snapshot\n",
                     b"stop write_results=perhaps\n", noise, b"x" * (1 << 20),
                     b"watch_alert\n" * 2000]:
            client = self.client()
            with contextlib.suppress(BrokenPipeError):
                client.socket.sendall(text)
            while not client.answers:
                client.read()
            self.assertEqual(error_of(client.answers[0]), BAD, text[:40])
            self.assertTrue(client.is_hung_up())
        for handshake in b"control 2\n", b"join\n", noise:
            self.assertTrue(self.client(handshake).is_hung_up())
        self.assertEqual(owner.ask("status")["state"], "INITIALIZED")

    def test_stalled_clients(self):
        owner = self.session()
        self.client(b"")
        self.client(b"control 1\nsta")
        deaf = self.client()
        with self.assertRaises((BrokenPipeError, ConnectionResetError)):
            for _ in range(1000):
                deaf.send("categories\n" * 100 + "status")
        stuck = self.client()
        stuck.send(f"snapshot output={self.full_pipe()[0]}")
        stuck.ask("status")
        for request in "start", "snapshot output=snapshot.fxt", "stop":
            self.assertIsNone(error_of(owner.ask(request)))
        stuck.close()
        self.assertIsNone(error_of(owner.ask("terminate")))

    def test_a_thousand_cycles_under_load(self):
        for mode in "streaming", "circular":
            with self.subTest(mode=mode):
                self.cycle(self.session(f"mode={mode} budget=10k buffer=128KiB categories=-sched,-cpu"))
            self.doCleanups()

    def cycle(self, owner):
        puppet = self.keep(traced("./puppet", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
        manager = owner.ask("status")["manager_pid"]

        def order(line):
            puppet.stdin.write(line)
            puppet.stdout.readline()

        def footprint(pid):
            with open(f"/proc/{pid}/status") as status:
                kib = next(int(line.split()[1]) for line in status if line.startswith("RssAnon"))
                return len(os.listdir(f"/proc/{pid}/fd")), 0 if "SANITIZED" in os.environ else kib

        order(b"worker 3\n")
        for cycle in range(1000):
            if cycle == 400:
                before = [footprint(pid) for pid in (manager, puppet.pid)]
            disposition = "clear" if cycle % 10 == 0 and cycle <= 700 else "retain"
            self.assertIsNone(error_of(owner.ask(f"start disposition={disposition}")))
            order(b"early 3\n")
            self.assertIsNone(error_of(owner.ask("stop")))
            order(b"late 1\n")
        for (fds, kib), pid in zip(before, (manager, puppet.pid)):
            self.assertEqual(footprint(pid)[0], fds)
            self.assertLess(footprint(pid)[1], kib + 2048)
        owner.ask("start")
        while owner.items[-1]["buffers_started"] != "4":
            order(b"late 0\n")
            owner.ask("providers")
        self.assertNotRegex(owner.ask("terminate")["message"], "lost|dropped")
        calls = {row["function"]: int(row["calls"]) for row in rows("report", "out.fxt")}
        self.assertEqual((calls["early"], calls.get("late")), (900, None))
        self.assertEqual(len(rows("report", "out.fxt", "--by", "thread")), 4)
        outermost = {row["function"] for row in rows("tree", "out.fxt") if row["depth"] == "0"}
        self.assertEqual(outermost, {"main", "worker"})


unittest.main()
