#!/usr/bin/env python3
"""random_trace.py SEED: prints the input of make_trace for a trace with every kind of event.

The clock is coarse, so that many events tie. With an odd seed, complete events are written when they
end, as most producers do. Some flows are left where Perfetto would misplace them.
"""
import itertools
import random
import sys

THREADS = [100, 101, 102, 200, 201]
CPUS = 2
STEPS = 900


class Trace:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.children_first = seed % 2 == 1
        self.numbers = itertools.count(1)
        self.time = 1000
        self.lines = [f"thread {tid} t{tid}" for tid in THREADS]
        self.stacks = {tid: [] for tid in THREADS}
        self.flows, self.spans = [], []
        self.running = [0] * CPUS
        self.blocked = set()

    def add(self, kind, tid, *words):
        self.lines.append(" ".join(map(str, (kind, tid, self.time, *words))))

    def name(self):
        return self.random.choice(["call", "slice"]) + str(next(self.numbers))

    def enter(self, tid):
        is_pair = self.random.random() < 0.3
        name = self.name()
        self.stacks[tid].append((name, self.time, is_pair, len(self.lines)))
        if is_pair:
            self.add("begin", tid, name)
        else:
            self.lines.append("")

    def leave(self, tid):
        if not self.stacks[tid]:
            return
        name, start, is_pair, place = self.stacks[tid].pop()
        line = f"slice {tid} {start} {self.time} {name}"
        if is_pair:
            self.add("end", tid)
        elif self.children_first:
            self.lines.append(line)
        else:
            self.lines[place] = line

    def instant(self, tid):
        self.add("instant", tid, self.name())

    def counter(self, tid):
        self.add("counter", tid, self.random.randrange(1000))

    def flow(self, tid):
        if self.flows and self.random.random() < 0.65:
            kind = self.random.choice(["flow-step", "flow-end", "flow-end"])
            number = self.flows[-1] if kind == "flow-step" else self.flows.pop()
        else:
            kind, number = "flow-begin", next(self.numbers)
            self.flows.append(number)
        self.add(kind, tid, number, self.name())

    def span(self, tid):
        if self.spans and self.random.random() < 0.55:
            self.add("async-end", *self.spans.pop(self.random.randrange(len(self.spans))))
        else:
            self.spans.append((tid, next(self.numbers), self.name()))
            self.add("async-begin", *self.spans[-1])

    def switch(self, tid):
        if tid in self.blocked:
            self.blocked.remove(tid)
            self.add("wakeup", tid)
            return
        cpu = self.random.randrange(CPUS)
        outgoing, incoming = self.running[cpu], 0 if tid in self.running else tid
        is_preempted = self.random.random() < 0.5
        if outgoing or incoming:
            self.add("switch", outgoing, incoming, cpu, "preempted" if is_preempted else "")
        if not is_preempted:
            self.blocked.add(outgoing)
        self.running[cpu] = incoming

    def generate(self):
        actions = [self.enter, self.leave, self.instant, self.counter, self.flow, self.span, self.switch]
        tid = THREADS[0]
        for _ in range(STEPS):
            self.time += self.random.choice([0, 0, 0, 1, 7, 40])
            if self.random.random() < 0.3:
                tid = self.random.choice(THREADS)
            self.random.choices(actions, [9, 8, 1, 1, 6, 1, 4])[0](tid)
        for tid in THREADS:
            while self.stacks[tid]:
                self.leave(tid)
        return self.lines


print("\n".join(Trace(int(sys.argv[1])).generate()))
