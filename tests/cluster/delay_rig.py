"""Load processes and their master's join, with every time passed in. Times count from the run's start."""

from types import SimpleNamespace

import msgspec

from robots.behaviour.definitions import PushMeasure
from robots.behaviour.delays import Delays
from robots.client.clock import SharedClock
from robots.cluster.delay_join import DelayJoin
from robots.metrics.recorder import Recorder
from robots.metrics.slice import Slice
from robots.metrics.timings import Timings

UNIX_S = 1_800_000_000.123456


def stamp(at):
    return round((UNIX_S + at) * 1e6)


class Process:
    def __init__(self, measures, error_s):
        self.recorder, self.clock, self.error_s = Recorder(), SharedClock(), error_s
        self.clock.set(UNIX_S)
        self.delays = Delays(measures, self.clock, self.recorder)
        self.delays.share(b"salt")

    def connect(self, at=0.0):
        """Gives a function that reads a push."""
        fail = lambda error, name: self.recorder.failure(error.kind, name, str(error), request=False)  # noqa: E731
        meter = self.delays.new_meter("seen", at, SimpleNamespace(fail=fail))
        return lambda at, is_measured=True, **body: meter.receive(body, at, is_measured)

    def send(self, at, robot=None, **body):
        for push in self.delays.keyed["move"]:
            push.note_sent(robot, body, at)

    def pause(self, began_at, ended_at, until=3.0):
        """Beats come every 10 ms, but for the pause."""
        self.recorder.pauses.beat(began_at - 0.01)
        for beat in range(round((until - ended_at) * 100)):
            self.recorder.pauses.beat(ended_at + beat / 100)


class Run:
    def __init__(self, delay, processes=1, error_s=0.0, every_s=None):
        measures = {"seen": PushMeasure(every_s, delay=delay)}
        self.processes = [Process(measures, error_s) for _ in range(processes)]
        self.connect, self.send = self.processes[0].connect, self.processes[0].send
        self.join = DelayJoin(measures, Recorder())
        self.totals = Slice()
        self.sent_to_master = b""

    def report(self, number, at):
        process = self.processes[number]
        data = msgspec.msgpack.encode(process.delays.take(at, process.error_s))
        self.sent_to_master += data
        self.join.add(str(number), msgspec.msgpack.decode(data, type=Timings))
        self.join.settle([str(each) for each in range(len(self.processes))])

    def finish(self, at=3.0):
        for number in range(len(self.processes)):
            self.report(number, at)
        self.join.finish()
        recorders = [self.join.recorder, *(process.recorder for process in self.processes)]
        self.delays_ms = sorted(round(each * 1000) for one in recorders for each in one.feel("seen").delays)
        self.untimed = sum(recorder.feel("seen").counts.untimed for recorder in recorders)
        for recorder in recorders:
            self.totals.merge(recorder.drain())
        self.errors = [group.message for group in self.totals.errors.values()]
        return self

    @property
    def longest_without_pauses_ms(self):
        return self.totals.without_pauses().feel["seen"].delay.max_s * 1000
