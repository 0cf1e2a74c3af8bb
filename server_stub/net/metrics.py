"""The Prometheus page. Figures are read when it is asked for, so requests pay nothing for them."""

from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from server_stub.net.game import Game
from server_stub.net.gate import Gate


class _GameCollector(Collector):
    def __init__(self, game: Game, gate: Gate) -> None:
        self._game, self._gate = game, gate

    def collect(self) -> Iterator[Metric]:
        game, gate, battles = self._game, self._gate, self._game.battles
        # The connection that asks for this page is left out.
        yield GaugeMetricFamily("game_connections", "Open connections.", len(gate.links) - 1)
        yield GaugeMetricFamily("game_sessions", "Agents, online or within their grace.", len(game.agents))
        yield GaugeMetricFamily("game_battles", "Battles under way.", len(battles))
        yield GaugeMetricFamily("game_battle_keys", "Keys held in the pool.", battles.pool.keys)
        yield GaugeMetricFamily("game_battle_seats", "Players' places in battles.", len(battles.seats))
        yield GaugeMetricFamily("game_battle_services", "Battle services running.", battles.pool.services)
        yield GaugeMetricFamily("game_match_queue", "Players waiting for a match.", len(game.matchmaker))
        yield _counter("game_requests", "Requests received.", "op", game.requests)
        yield _counter("game_kicks", "Connections dropped by the server.", "reason", gate.kicks)
        yield _counter("game_battles_ended", "Battles ended.", "how", battles.ended)
        yield CounterMetricFamily("game_ticks", "Battle timers run.", battles.ticks["run"])
        yield CounterMetricFamily("game_late_ticks", "Battle timers run a tick late.", battles.ticks["late"])


def _counter(name: str, description: str, label: str, counts: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(name, description, labels=[label])
    for value, count in sorted(counts.items()):
        family.add_metric([value], count)
    return family


def metrics_page(game: Game, gate: Gate) -> str:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_GameCollector(game, gate))
    return generate_latest(registry).decode()
