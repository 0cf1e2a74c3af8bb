"""An event loop for gevent whose clock jumps to the next timer whenever no socket is ready.

Computing takes no simulated time, so a run depends on its seed alone. Call `install` before importing
anything that reads the time or uses gevent.
"""

import heapq
import itertools
import select
import sys
import time
from collections import deque

_READ, _WRITE = 1, 2
# Taken now, since gevent removes it.
_epoll = select.epoll


class Clock:
    now = 1000.0
    cpu_s = 0.0

    def hold(self, seconds: float) -> None:
        """Let time pass with the loop standing still, as when an op computes."""
        self.now += seconds
        self.cpu_s += seconds


clock = Clock()


class _Watcher:
    """One that never fires, and the base of those that do."""

    def __init__(self, loop: "Loop") -> None:
        self.loop, self.callback, self.args, self.ref = loop, None, (), True

    @property
    def active(self) -> bool:
        return self.callback is not None

    pending = active

    def __bool__(self) -> bool:
        return True

    def start(self, callback, *args, **_) -> None:
        self.callback, self.args = callback, args

    def stop(self) -> None:
        self.callback, self.args = None, ()

    def close(self) -> None:
        self.stop()

    def __enter__(self):
        return self

    def __exit__(self, *_) -> None:
        self.close()

    def fire(self, once: bool) -> None:
        callback, args = self.callback, self.args
        if once:
            self.stop()
        try:
            if callback is not None:
                callback(*args)
        except BaseException:
            self.loop.error_handler.handle_error(self, *sys.exc_info())


class _Callback(_Watcher):
    def __bool__(self) -> bool:
        return self.active


class _Timer(_Watcher):
    def __init__(self, loop: "Loop", after_s: float) -> None:
        super().__init__(loop)
        self._after_s, self.serial = after_s, -1

    def start(self, callback, *args, **_) -> None:
        self.callback, self.args, self.serial = callback, args, next(self.loop.serials)
        # Never at once, or a wait for a time that rounding puts a hair ahead would never end.
        heapq.heappush(self.loop.timers, (clock.now + max(self._after_s, 1e-6), self.serial, self))


class _Io(_Watcher):
    def __init__(self, loop: "Loop", descriptor: int, events: int) -> None:
        super().__init__(loop)
        self._descriptor, self._events = descriptor, events

    def start(self, callback, *args, **_) -> None:
        self.callback, self.args = callback, args
        self.loop.watch(self._descriptor, self._events, self)

    def stop(self) -> None:
        if self.active:
            self.loop.watch(self._descriptor, self._events, None)
        super().stop()


class Loop:
    default = False
    approx_timer_resolution = 1e-6

    def __init__(self, **_) -> None:
        self.serials, self.timers, self.error_handler = itertools.count(), [], None
        self._callbacks, self._watched, self._poll = deque(), {}, _epoll()
        self._before_wait, self._after_wait = _Watcher(self), _Watcher(self)

    def timer(self, after, *_, **__) -> _Timer:
        return _Timer(self, after)

    def io(self, descriptor, events, *_, **__) -> _Io:
        return _Io(self, descriptor, events)

    def prepare(self, **_) -> _Watcher:
        return self._before_wait

    def check(self, **_) -> _Watcher:
        return self._after_wait

    def fork(self, **_) -> _Watcher:
        return _Watcher(self)

    async_ = fork

    def run_callback(self, callback, *args) -> _Callback:
        self._callbacks.append(queued := _Callback(self))
        queued.start(callback, *args)
        return queued

    def update_now(self) -> None:
        pass

    def closing_fd(self, _descriptor: int) -> bool:
        return False

    def watch(self, descriptor: int, events: int, watcher: _Io | None) -> None:
        if descriptor in self._watched:
            self._poll.unregister(descriptor)
        watchers = self._watched.pop(descriptor, {}) | {events: watcher}
        if watchers := {kind: each for kind, each in watchers.items() if each}:
            self._watched[descriptor] = watchers
            self._poll.register(
                descriptor, select.EPOLLIN * (_READ in watchers) | select.EPOLLOUT * (_WRITE in watchers)
            )

    def run(self) -> None:
        timers = self.timers
        while self._callbacks or timers:
            for _ in range(len(self._callbacks)):
                self._callbacks.popleft().fire(once=True)
            self._before_wait.fire(once=False)
            ready = self._poll.poll(0)
            if not ready and not self._callbacks:
                clock.now = max(clock.now, timers[0][0])
            self._after_wait.fire(once=False)
            for descriptor, _ in ready:
                for watcher in list(self._watched.get(descriptor, {}).values()):
                    watcher.fire(once=False)
            while timers and timers[0][0] <= clock.now:
                _, serial, timer = heapq.heappop(timers)
                if serial == timer.serial:
                    timer.fire(once=True)


def install() -> None:
    assert "robots" not in sys.modules and "gevent" not in sys.modules, "install the clock first"
    time.perf_counter = time.monotonic = lambda: clock.now
    time.process_time = lambda: clock.cpu_s
    import gevent

    gevent.config.loop = [Loop]
