"""Messages per generator CPU-second under each of several loads, with the rivals side by side.

A fixed rate must fit on one core for all who run together. Ratios of contenders that run one at a time
also hold the machine's changes of speed, so check them with fewer robots in pairs.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median

from generator import pushes
from generator.bench import (
    PUSH_HZ,
    SPAWN_RATE,
    TCP,
    WS,
    Bench,
    Contender,
    Spell,
    Wire,
    await_users,
    meter,
    open_bench,
    paced,
)

STARVED_UNDER = 0.95
FULL_CORE = 0.9
MOST_ROBOTS = 15_000
MOST_METERED_S = 400


@dataclass(frozen=True)
class Load:
    scenario: str
    wire: Wire
    robots: int = 200
    hz: float = 0  # A robot's messages a second; 0 for as many as it can.
    ramp: bool = False  # Meter the logins, and not what follows.
    together: str = "all"
    flags: Sequence[str] = ()
    warm_up_s: float = 2
    pure: bool = False
    locust: bool = False
    c_client: bool = False
    k6: Sequence[tuple[int, str]] = ()  # Its VUs, and one of the PLAYS in k6.js.

    @property
    def intended_per_s(self) -> float:
        return SPAWN_RATE if self.ramp else self.robots * self.hz


K6_ECHO = [(1, "echo"), (10, "echo"), (200, "echo")]
K6_INPUTS = [(1, "inputs"), (50, "inputs"), (1, "bursts"), (50, "bursts")]
K6_RAMP = [(1, "idle"), (50, "idle")]
LOADS = {
    "tcp": Load("tcp", TCP, pure=True, locust=True),
    "ws": Load("websocket", WS, pure=True, locust=True, k6=K6_ECHO),
    "inputs": Load("inputs", WS, 1000, hz=20, together="alone", k6=K6_INPUTS),
    "stream": Load("real_time", Wire("udp"), 1000, hz=20, flags=["--set=pushes={}"], c_client=True),
    "ramp": Load("idle", WS, 5000, ramp=True, together="alone", k6=K6_RAMP),
    "pushes": Load("pushes", Wire("ws", push=pushes.MOVED), 1000, hz=PUSH_HZ),
    "protobuf-pushes": Load("protobuf_pushes", Wire("ws", push=pushes.SNAPSHOT), 500, hz=PUSH_HZ),
    "paced": Load("tcp", TCP, 5000, hz=1 / 5, flags=paced("4s..6s"), warm_up_s=6),
    "header": Load("header", Wire(header_bytes=8)),
    "tls": Load("tcp", Wire("tls")),
    "protobuf": Load("protobuf", Wire(header_bytes=8)),
    "op": Load("op", TCP),
    "errors": Load("tcp", TCP, flags=["--set=target.protocol.fields.error=item"]),  # Every request fails.
    "codec": Load("codec", TCP),
    "transform": Load("transform", Wire(header_bytes=8)),
}

Entrant = Callable[[Bench], Contender]


@dataclass
class Score:
    title: str
    spells: list[Spell] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def per_cpu_s(self) -> float:
        return median(spell.per_cpu_s for spell in self.spells)

    @property
    def per_s(self) -> float:
        return sum(spell.messages for spell in self.spells) / sum(spell.wall_s for spell in self.spells)


def entrants(load: Load, options: argparse.Namespace) -> list[Entrant]:
    """Sparring, then its rivals."""

    def sparring(bench: Bench, **how: object) -> Contender:
        return bench.sparring(load.scenario, load.wire, load.robots, *load.flags, **how)

    found: list[Entrant] = [sparring]
    if options.only_sparring:
        return found
    if load.pure:
        found.append(partial(sparring, title="Sparring, pure", env={"SPARRING_PURE_PYTHON": "1"}))
    if load.c_client:
        return [*found, partial(Bench.c_client, wire=load.wire, users=load.robots)]
    if options.against:
        found.append(partial(sparring, title="Sparring, earlier", python=options.against))
    if load.locust:
        found.append(partial(Bench.locust, wire=load.wire, users=load.robots))
    if shutil.which("k6"):
        found += [partial(Bench.k6, users=load.robots, vus=vus, play=play) for vus, play in load.k6]
    return found


def heat(load: Load, group: Sequence[Entrant], options: argparse.Namespace) -> list[Score]:
    """Run a group of contenders at the same time."""
    with open_bench() as bench:
        contenders = [start(bench) for start in group]
        if options.only_sparring:
            print(f"  Sparring's pid is {contenders[0].child.pid}.", flush=True)
        if not load.ramp:
            await_users(contenders)
            time.sleep(load.warm_up_s)
            if options.only_sparring:
                print("  Metering from now.", flush=True)
        if load.ramp:
            rounds = [[meter_ramp(contenders[0])]]
        else:
            rounds = [meter(contenders, options.seconds) for _ in range(options.spells)]
        crowding = full_cores(load, rounds)
        return [
            Score(contender.title, list(spells), crowding + own_errors(contender))
            for contender, spells in zip(contenders, zip(*rounds, strict=True), strict=True)
        ]


def meter_ramp(contender: Contender) -> Spell:
    """The first tenth of the logins is left out, and with it the start of the process."""
    contender.await_messages(max(1, contender.users // 10))
    before = contender.so_far()
    contender.await_messages(contender.users)
    return contender.so_far().since(before)


def full_cores(load: Load, rounds: list[list[Spell]]) -> list[str]:
    contenders = median(sum(spell.cpu_s / spell.wall_s for spell in spells) for spells in rounds)
    servers = median(sum(spell.server_cpu_s / spell.wall_s for spell in spells) for spells in rounds)
    warnings = []
    if servers > FULL_CORE:
        warnings.append("The servers filled their core, so they may have been the limit.")
    if load.intended_per_s and contenders > FULL_CORE:
        warnings.append("The contenders' core was full, so their work may have batched up and look cheaper.")
    return warnings


def own_errors(contender: Contender) -> list[str]:
    """End a Sparring and read its report, since a robot that fails may cost less than one that plays."""
    if not contender.title.startswith("Sparring"):
        return []
    contender.child.stop(60)
    errors = contender.summary()["errors"]
    return [f"{contender.title} had ERRORS: {str(errors)[:300]}"] if errors else []


def compare(load: Load, options: argparse.Namespace) -> list[tuple[Score, Score]]:
    """Each contender's score, with the score of Sparring to hold it against. Sparring's own is first."""
    ours, *rivals = everyone = entrants(load, options)
    if load.ramp:
        # A ramp is one spell. Contenders take turns, as their ramps would not begin together.
        turns = [[heat(load, [each], options)[0] for each in everyone] for _ in range(options.spells)]
        scores = [joined(ramps) for ramps in zip(*turns, strict=True)]
    elif load.together == "alone":
        scores = [heat(load, [each], options)[0] for each in everyone]
    elif load.together == "pairs" and rivals:
        pairs = [heat(load, [ours, rival], options) for rival in rivals]
        overall = joined([own for own, _ in pairs])
        return [(overall, overall), *((rival, own) for own, rival in pairs)]
    else:
        scores = heat(load, everyone, options)
    return [(score, scores[0]) for score in scores]


def joined(scores: Sequence[Score]) -> Score:
    spells = [spell for score in scores for spell in score.spells]
    return Score(scores[0].title, spells, [warning for score in scores for warning in score.warnings])


def report(load: Load, results: list[tuple[Score, Score]]) -> None:
    def starved(score: Score) -> bool:
        return score.per_s < STARVED_UNDER * load.intended_per_s

    def ratios(score: Score, ours: Score) -> list[float]:
        return [own.per_cpu_s / its.per_cpu_s for own, its in zip(ours.spells, score.spells, strict=True)]

    k6s = [pair for pair in results if pair[0].title.startswith("k6")]
    fastest, _ = min(k6s, key=lambda pair: (starved(pair[0]), median(ratios(*pair))), default=(None, None))
    print(f"  {'':20}{'a CPU-second':>12}{'µs each':>9}{'a second':>10}{'core':>6}  Sparring does")
    for score, ours in results:
        line = f"  {score.title:20}{score.per_cpu_s:12,.0f}{1e6 / score.per_cpu_s:9.1f}{score.per_s:10,.0f}"
        line += f"{median(spell.cpu_s / spell.wall_s for spell in score.spells):6.0%}"
        if score is not ours:
            times = ratios(score, ours)
            line += f"  {median(times):.2f} times that ({min(times):.2f} to {max(times):.2f})"
        if score is fastest:
            line += "  <- k6's fastest"
        if starved(score):
            line += f"  STARVED: {score.per_s / load.intended_per_s:.1%} of the intended rate"
        print(line)
    if any(starved(score) for pair in results for score in pair):
        print("  ! A starved generator looks cheaper. Use fewer --robots, or --together pairs or alone.")
    for warning in dict.fromkeys(warning for score, _ in results for warning in score.warnings):
        print(f"  ! {warning}")


def source_of(python: str) -> str:
    """Which Sparring an interpreter runs, away from the working directory."""
    command = [python, "-c", "import robots; print(*robots.__path__)"]
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.check_output(command, cwd=folder, text=True).strip()


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=f"by default all: {', '.join(LOADS)}")
    parser.add_argument("--against", metavar="PY", help="the Python of an earlier Sparring")
    parser.add_argument("--spells", type=int, default=5, metavar="N", help="samples of each contender")
    parser.add_argument("--seconds", type=float, default=4, metavar="S", help="the length of a spell")
    parser.add_argument("--only-sparring", action="store_true", help="no rivals; print the pid, for perf")
    parser.add_argument("--robots", type=int, metavar="N", help="in place of the load's own number")
    parser.add_argument("--together", choices=["all", "pairs", "alone"], help="who runs at the same time")
    options = parser.parse_args()
    if unknown := [name for name in options.loads if name not in LOADS]:
        parser.error(f"no load is called {unknown[0]}; there are {', '.join(LOADS)}")
    if options.spells < 1 or not 0 < options.spells * options.seconds <= MOST_METERED_S:
        parser.error(f"the spells must add up to more than 0 and at most {MOST_METERED_S} seconds")
    if options.robots is not None and not 100 <= options.robots <= MOST_ROBOTS:
        parser.error(f"--robots must be from 100 to {MOST_ROBOTS}")
    if options.against:
        if not (python := shutil.which(options.against)):
            parser.error(f"{options.against} is not a program")
        options.against = str(Path(python).absolute())  # Not resolved: that would leave its venv.
    return options


def main() -> None:
    options = read_options()
    print(f"Sparring is {source_of(sys.executable)}.")
    if options.against:
        print(f"The earlier one is {source_of(options.against)}.")
    if not shutil.which("k6"):
        print("k6 is not on PATH, so it is left out.")
    for name in options.loads or LOADS:
        load = LOADS[name]
        together = "alone" if load.ramp else options.together or load.together
        load = replace(load, robots=options.robots or load.robots, together=together)
        pace = f"{load.intended_per_s:,.0f} a second" if load.intended_per_s else "no pauses"
        company = {"all": "all at once", "pairs": "in pairs", "alone": "one at a time"}[together]
        print(f"\n{name}: {load.robots:,} robots, {pace}, contenders {company}", flush=True)
        report(load, compare(load, options))


if __name__ == "__main__":
    main()
