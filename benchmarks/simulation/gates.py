"""Families of servers with several gates, each with the gates that must be named."""

import _socket
import random
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.simulation.clock import clock
from benchmarks.simulation.server import Client, Server
from benchmarks.simulation.stage import Case

Rule = Callable[[Client, dict], object]


class Gates:
    """A healthy game, for a family to change."""

    def __init__(self, rng: random.Random) -> None:
        self.random, users = rng, rng.randint(60, 120)
        shares = {f"big{number}": rng.uniform(1, 2) for number in range(rng.randint(1, 4))}
        weights = {name: share / sum(shares.values()) * (users - 6.5) for name, share in shares.items()}
        weights["small"] = 6.5
        self.servers = {name: Server(rng) for name in weights}
        self.small, self.median_s = self.servers["small"], 10 ** rng.uniform(-2.7, -2)
        for server in self.servers.values():
            server.latency = lambda: self.median_s * rng.lognormvariate(0, 0.4)
        gates = {
            name: {"url": f"tcp://127.0.0.1:{port}", "weight": weight}
            for port, (name, weight) in enumerate(weights.items(), 1)
        }
        states = {"look": (4, [("call", ["look"])]), "buy": (1, [("call", ["buy"])])}
        self.case = Case(
            self.servers["big0"], users, 30, states, target={"url": "", "gates": gates, "timeout": "3s"}
        )
        self.case.load["spawn_rate"] = 100
        kind = {
            "login": "login",
            "interval": "0.5s..1s",
            "states": {name: {"weight": weight, "path": f"{name}.0"} for name, (weight, _) in states.items()},
        }
        self.case.top["robots"] = {"bot": kind, "shopper": kind | {"weight": 0.5}}
        self._accounts: dict[Client, int] = {}

    @property
    def accept(self) -> Callable[..., _socket.socket]:
        """In place of `Connector.open_socket`."""

        def accept(connector, address: tuple[str, int], _request: object) -> _socket.socket:
            server = list(self.servers.values())[address[1] - 1]
            end = server.accept()
            self._accounts[server.clients[-1]] = connector.source.index
            return end

        return accept

    def account(self, client: Client) -> int:
        return self._accounts[client]

    def limit(self, target: str, *texts: str) -> None:
        self.case.top.setdefault("thresholds", {})[target] = list(texts)

    def everywhere(self, change: Callable[..., None], *arguments: object) -> None:
        for server in self.servers.values():
            change(server, *arguments)

    def by_chance(self, share: float, name: str = "") -> Rule:
        return lambda _, message: message["op"] == (name or message["op"]) and self.random.random() < share

    def of_accounts(self, count: int, size: int = 1) -> Rule:
        """So many accounts, or parties of this size, wherever they play."""
        bad = set(self.random.sample(range(self.case.users // size), count))
        return lambda client, message: message["op"] != "login" and self.account(client) // size in bad

    def close(self) -> None:
        self.everywhere(Server.close)


def refuse(server: Server, rule: Rule) -> None:
    server.handle = lambda client, message: server.answer(
        client, message, err="no" if rule(client, message) else None
    )


def ignore(server: Server, rule: Rule) -> None:
    server.handle = lambda client, message: rule(client, message) or server.answer(client, message)


def cut(server: Server, rule: Rule) -> None:
    server.handle = lambda client, message: (
        client.cut() if rule(client, message) else server.answer(client, message)
    )


def delay(server: Server, rule: Rule, by_s: float) -> None:
    server.handle = lambda client, message: server.later(
        by_s if rule(client, message) else 0, server.answer, client, message
    )


@dataclass(frozen=True)
class Family:
    change: Callable[[Gates], object]
    # None where the pooled figures may go either way.
    verdict: str | None
    told: str
    named: dict[str, str]


FAMILIES: dict[str, Family] = {}


def family(verdict: str | None, told: str = "", **named: str) -> Callable[[Callable], None]:
    return lambda change: FAMILIES.update({change.__name__: Family(change, verdict, told, named)})


@family("fail", "never reached", small="sick")
def dead(gates):
    gates.small.is_listening = False


@family("fail", "could not be reached", small="sick")
def dies(gates):
    gates.small.at(gates.random.uniform(5, 25), gates.small.go_down, 100)


@family("pass", small="worse")
def restarts_as_allowed(gates):
    gates.small.at(10, gates.small.go_down, 4)
    gates.case.load["restarts"] = 1
    gates.limit("*", "availability >= 70%")


@family("fail", "dropped", small="sick")
def drops(gates):
    cut(gates.small, gates.by_chance(0.08, "look"))


@family("fail", "no reply", small="sick")
def answers_nothing(gates):
    ignore(gates.small, gates.by_chance(1))


@family("fail", small="sick")
def times_out(gates):
    ignore(gates.small, gates.by_chance(0.1))


@family("fail", "on buy", small="sick")
def refuses_one_message(gates):
    refuse(gates.small, gates.by_chance(0.4, "buy"))


@family("pass", "failed", small="worse")
def refuses_within_the_stated_rate(gates):
    refuse(gates.small, gates.by_chance(0.15, "look"))
    gates.limit("*", "error_rate < 30%")


@family("fail", "missed p90 < 50ms", small="sick")
def misses_a_limit_that_the_pool_holds(gates):
    delay(gates.small, gates.by_chance(0.4), 0.1)
    gates.limit("*", "p90 < 50ms")


@family("fail", "on buy", small="sick")
def misses_the_limit_of_one_message(gates):
    delay(gates.small, gates.by_chance(1, "buy"), 0.1)
    gates.limit("buy", "mean < 50ms")


@family("pass", "slower", small="worse")
def slow(gates):
    delay(gates.small, gates.by_chance(1), 0.04)


@family("pass", "waiting", small="worse")
def freezes(gates):
    gates.case.target["timeout"] = "10s"
    gates.small.at(10, gates.small.freeze, 4)


@family("fail", small="sick", big0="sick")
def two_refuse(gates):
    gates.servers["spare"] = Server(gates.random)
    gates.case.target["gates"]["spare"] = {"url": f"tcp://127.0.0.1:{len(gates.servers)}", "weight": 30}
    gates.case.users += 30
    gates.servers["spare"].latency = gates.small.latency
    for name in ("small", "big0"):
        refuse(gates.servers[name], gates.by_chance(0.3, "look"))


@family("pass")
def cold_in_the_warm_up(gates):
    gates.case.load["warmup"] = "10s"
    refuse(gates.small, lambda _, message: message["op"] != "login" and gates.small.time_s < 8)


@family("pass")
def all_well_under_a_tight_limit(gates):
    gates.limit("each", f"p90 < {gates.median_s * 2100:.2f}ms")


@family(None)
def all_refuse_now_and_then(gates):
    gates.everywhere(refuse, gates.by_chance(gates.random.choice((0.008, 0.05))))


@family(None)
def all_lose_a_reply_now_and_then(gates):
    gates.everywhere(ignore, gates.by_chance(0.002))


@family(None)
def all_drop_now_and_then(gates):
    gates.everywhere(cut, gates.by_chance(0.003))


@family(None)
def a_few_accounts_are_refused(gates):
    gates.everywhere(refuse, gates.of_accounts(gates.random.randint(1, 6)))


@family(None)
def a_few_accounts_are_slow(gates):
    gates.everywhere(delay, gates.of_accounts(gates.random.randint(1, 6)), 0.2)
    gates.limit("*", "p90 < 50ms")


@family(None)
def one_party_is_refused(gates):
    gates.case.top["robots"] = {"bot": gates.case.top["robots"]["bot"] | {"party": {"size": 5}}}
    gates.everywhere(refuse, gates.of_accounts(1, size=5))


@family(None)
def the_generator_pauses(gates):
    gates.limit("*", "p99 < 60ms")
    for _ in range(3):
        gates.small.at(gates.random.uniform(2, 28), clock.hold, gates.random.uniform(0.1, 1.5))
