"""Every series that Sparring serves. Counters and histograms add up over all the runs of a process."""

from collections.abc import Callable

from robots.metrics.slice import Slice
from robots.runs.outputs.prometheus.families import (
    Counter,
    CountGauge,
    Durations,
    Family,
    Gauge,
    SecondsCounter,
)


class Series:
    def __init__(self) -> None:
        self.requests = Counter("requests_total", "Requests, failed ones included.", "name")
        self.failures = Counter("request_failures_total", "Requests that failed.", "name")
        self.latency = Durations("request_duration_seconds", "The latency of requests.", "name")
        self.errors = Counter("errors_total", "Errors of requests and of rows.", "kind", "name")
        self.sends = Counter("sends_total", "One-way messages sent.", "name")
        self.connects = Counter("connects_total", "Connections made.")
        self.connect_times = Durations("connect_duration_seconds", "The time to connect.")

        self.players_started = Counter("players_started_total", "Robots that have begun to play.")
        self.players = Gauge("players", "Robots that are playing now.")
        self.online = Gauge("players_online", "Robots that are logged in now.")
        self.drops = Counter("player_drops_total", "Times that a player was cut off.")
        self.played = SecondsCounter("played_seconds_total", "The time that all players have played.")
        self.blocked = SecondsCounter("blocked_seconds_total", "The part of that spent blocked.", "cause")
        self.availability = Gauge("availability_ratio", "The availability of this run so far.")
        self.arrivals = Counter("arrivals_started_total", "Arrivals that started.")
        self.dropped_arrivals = Counter("arrivals_dropped_total", "Arrivals that did not.", "reason")

        self.gate_requests = Counter("gate_requests_total", "Requests, by the robot's gate.", "gate")
        self.gate_failures = Counter("gate_request_failures_total", "Those of them that failed.", "gate")
        self.gate_latency = Durations("gate_request_duration_seconds", "Their latency.", "gate")
        self.gate_played = SecondsCounter("gate_played_seconds_total", "The time played on a gate.", "gate")
        self.gate_blocked = SecondsCounter("gate_blocked_seconds_total", "The blocked part of that.", "gate")

        self.pushes = Counter("pushes_total", "Pushes received.", "name")
        self.numbered = Counter("pushes_numbered_total", "Distinct pushes with a sequence number.", "name")
        self.lost = CountGauge("pushes_lost", "Pushes that are missing from their sequence.", "name")
        self.reordered = Counter("pushes_reordered_total", "Pushes that came out of order.", "name")
        self.duplicated = Counter("pushes_duplicated_total", "Pushes that came again.", "name")
        self.gaps = Durations("push_gap_seconds", "The time between two pushes.", "name")
        self.delays = Durations("push_delay_seconds", "The time from an input to its push.", "name")

        self.sent = Counter("sent_bytes_total", "Bytes that robots wrote.")
        self.received = Counter("received_bytes_total", "Bytes that robots read.")
        self.sent_by_name = Counter("message_sent_bytes_total", "Bytes written, by message.", "name")
        self.received_by_name = Counter("message_received_bytes_total", "Bytes read, by message.", "name")
        self.datagrams = Counter("datagrams_received_total", "Datagrams read.")

        self.timers = Durations("timer_duration_seconds", "The scenario's timers.", "name")
        self.counters = Gauge("scenario_counters", "The scenario's counters.", "name")
        self.rate_samples = Counter("rate_samples_total", "Samples of the scenario's rates.", "name")
        self.rate_hits = Counter("rate_hits_total", "Those of them that were hits.", "name")

        self.processes = Gauge("generator_processes", "Load processes that are reporting.")
        self.cpu = Counter("generator_cpu_seconds_total", "The CPU time of all load processes.")
        self.cpu_share = Gauge("generator_cpu_max_ratio", "The share of a core that the busiest one uses.")
        self.lag = Gauge("generator_lag_max_seconds", "The longest loop lag in their latest reports.")
        self.memory = Gauge("generator_resident_memory_bytes", "The memory of all load processes.")
        self.overloaded = Counter("generator_overloaded_seconds_total", "The worst one's time overloaded.")
        self.paused = Counter("generator_paused_seconds_total", "The worst one's time paused.")
        self.own_drops = Counter("generator_dropped_datagrams_total", "Datagrams that they dropped.")

        self.runs = Counter("runs_total", "Runs begun.")
        self.info = Gauge("run_info", "The latest run. Always 1.", "scenario", "kind", "seed", "folder")
        self.active = Gauge("run_active", "1 until the run has its last figures, then 0.")
        self.warming_up = Gauge("run_warming_up", "1 during the warm-up, then 0.")
        self.elapsed = Gauge("run_elapsed_seconds", "How long the latest run has lasted.")

        # So that what has no label is there from the start, at 0.
        self.add(Slice())
        for counter in (self.runs, self.cpu, self.overloaded, self.paused):
            counter.add(0)
        self.rest()

    def families(self) -> list[Family]:
        return list(vars(self).values())

    def rest(self) -> None:
        """No run is going on."""
        for gauge in (self.active, self.warming_up, self.players, self.online, self.processes):
            gauge.set(0)
        for gauge in (self.cpu_share, self.lag, self.memory):
            gauge.set(None)

    def add(self, measured: Slice, pause: Callable[[], None] = lambda: None) -> None:
        for name, tally in measured.requests.items():
            self.requests.add(tally.count, name)
            self.failures.add(tally.failures, name)
            self.latency.add(tally.latency, name)
            pause()
        for group in measured.errors.values():
            self.errors.add(group.count, group.kind, group.name)
        self.sends.add_each(measured.sends)
        self.connects.add(measured.connections())
        self.connect_times.add(measured.connects)
        self._add_players(measured)
        self._add_gates(measured)
        self._add_pushes(measured)
        self._add_traffic(measured)
        for name, times in measured.timers.items():
            self.timers.add(times, name)
            pause()
        self.counters.add_each(measured.counters)
        for name, rate in measured.rates.items():
            self.rate_samples.add(rate.count, name)
            self.rate_hits.add(rate.hits, name)

    def _add_players(self, measured: Slice) -> None:
        players, arrivals = measured.players, measured.arrivals
        self.players_started.add(players.robots)
        self.drops.add(players.drops)
        self.played.add(players.played_ns)
        self.blocked.add_each(players.blocked_ns)
        self.arrivals.add(arrivals.started)
        self.dropped_arrivals.add_each({"no_room": arrivals.no_room, "late": arrivals.late})

    def _add_gates(self, measured: Slice) -> None:
        for name, gate in measured.gates.items():
            self.gate_requests.add(gate.request_count, name)
            self.gate_failures.add(gate.failure_count, name)
            self.gate_latency.add(gate.latency, name)
            self.gate_played.add(gate.played_ns, name)
            self.gate_blocked.add(sum(gate.blocked_ns.values()), name)

    def _add_pushes(self, measured: Slice) -> None:
        self.pushes.add_each(measured.pushes)
        for name, feel in measured.feel.items():
            if feel.numbered or feel.lost or feel.reordered or feel.duplicated:
                self.numbered.add(feel.numbered, name)
                self.lost.add(feel.lost, name)
                self.reordered.add(feel.reordered, name)
                self.duplicated.add(feel.duplicated, name)
            for family, times in ((self.gaps, feel.gap), (self.delays, feel.delay)):
                if times.count:
                    family.add(times, name)

    def _add_traffic(self, measured: Slice) -> None:
        traffic = measured.traffic
        self.sent.add(traffic.sent.total)
        self.received.add(traffic.received.total)
        self.sent_by_name.add_each(traffic.sent.by_name)
        self.received_by_name.add_each(traffic.received.by_name)
        self.datagrams.add(traffic.datagrams)
        self.own_drops.add(traffic.own_drops)
