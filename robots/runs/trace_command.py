"""What `sparring trace` does with a server: follow a robot, or play one of an earlier run again."""

from robots.runs.command import EXIT_INVALID, open_scenario  # isort: skip (Locust patches first.)

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from robots.behaviour.gates import gate_of
from robots.behaviour.replay_loop import ReplayLoop
from robots.cluster.assignment import assignment_of
from robots.files import InputError, Location, Problem
from robots.metrics.plan import Invocation
from robots.metrics.slice import Example
from robots.render.text import command_line
from robots.reports import failures
from robots.runs.progress import say
from robots.runs.replay import StoredError
from robots.runs.trace_output import TraceOutput
from robots.runs.tracer import Traced, follow, party_of
from robots.scenario import Scenario
from robots.scenario.arrivals_spec import MAX_USERS
from robots.scenario.from_run import MustBeTyped, load_as_in_run, with_given
from robots.scenario.invocation import digests, masked_setting
from robots.system.chance import choose_seed
from robots.system.secrets import redact
from robots.system.signals import on_stop_signal
from robots.target.launch import LaunchError
from robots.target.server import running_server

# For a robot type that has no `rounds` of its own: enough to see, and few enough to read.
DEFAULT_ROUNDS = 5
DEFAULT_DURATION_S = 60.0
EXIT_FAILED = 1


@dataclass(frozen=True)
class TraceOptions:
    scenario: str | None
    host: str | None
    settings: Sequence[str]
    rounds: int | None
    duration_s: float | None
    with_hex: bool
    show: Callable[[str], None]


def trace(options: TraceOptions, index: int, seed: int | None) -> int:
    """Returns the exit code."""
    scenario = open_scenario(options.scenario, options.host, options.settings)
    traced = Traced(index, choose_seed(seed), _rounds(options, scenario))
    return _play(options, scenario, traced, options.duration_s or DEFAULT_DURATION_S)


def replay(options: TraceOptions, error: StoredError) -> int:
    """Returns the exit code."""
    example, plan = error.example, error.run.plan
    if example is None or not (example.robot.isdecimal() and len(example.robot) < 10):
        raise InputError.at(Location("--error"), f"the run kept no robot that met error {error.number}.")
    scenario = _load(options, error)
    options.show(failures.title(error.number, error.group))
    options.show(f"Met by {failures.who_and_when(example)}.")
    for line in _differences(options, scenario, error):
        options.show(line)
    users = None if plan.arrivals else plan.users
    traced = Traced(int(example.robot), plan.seed, _rounds(options, scenario), users, example.reuse)
    if example.round is not None:
        until = example if options.rounds is None else _ending_with(example, options.rounds)
        traced = replace(traced, replay=partial(ReplayLoop, until, error.history))
    # The robot thinks as long as it did, and the server may be slower.
    duration_s = options.duration_s or DEFAULT_DURATION_S + 2 * (example.at_s or 0.0)
    return _play(options, scenario, traced, duration_s, error)


def _ending_with(example: Example, rounds: int) -> Example:
    return msgspec.structs.replace(example, round=rounds, moment="state")


def _rounds(options: TraceOptions, scenario: Scenario) -> int | None:
    has_end = options.duration_s is not None or all(kind.rounds for kind in scenario.playbook.types.values())
    return options.rounds or (None if has_end else DEFAULT_ROUNDS)


def _load(options: TraceOptions, error: StoredError) -> Scenario:
    stored = error.run.plan.invocation
    if stored is None and options.scenario is None:
        raise InputError.at(Location("--from"), "this run did not keep the name of its scenario. Name it.")
    stored = stored or Invocation("")
    try:
        scenario = load_as_in_run(stored, options.scenario, options.host, options.settings)
    except MustBeTyped as reason:
        settings = with_given(stored.settings, [*map(masked_setting, options.settings)])
        host = redact(options.host) if options.host else stored.host
        command = error.command(options.scenario or stored.scenario, host, settings)
        lines = (str(reason), f"the whole command is: {command}")
        raise InputError(Problem(Location("--from"), line) for line in lines) from None
    for warning in scenario.warnings:
        say(str(warning))
    return scenario


def _differences(options: TraceOptions, scenario: Scenario, error: StoredError) -> Iterator[str]:
    """What the replay takes from the run, and what is not as it was."""
    stored = error.run.plan.invocation
    if stored is None:
        yield "The run kept neither its settings nor the error's round. Give --set and --rounds yourself."
        if error.run.plan.fingerprint not in ("", scenario.fingerprint):
            yield "The scenario or its settings have changed since the run."
        return
    if scenario.settings:
        yield f"Settings: {command_line([*map(masked_setting, scenario.settings)])}"
    if stored.host and not options.host:
        yield f"The run had --host {stored.host}. Without that flag, this plays on the scenario's own server."
    now = digests(scenario)
    if changed := [name for name in {**stored.files, **now} if stored.files.get(name) != now.get(name)]:
        yield f"Changed since the run: {', '.join(changed)}. The robot may choose differently."
    if error.history is None:
        yield "The run kept no history of this robot, so after a new session or a fault it may differ."


def _play(
    options: TraceOptions,
    scenario: Scenario,
    traced: Traced,
    duration_s: float,
    error: StoredError | None = None,
) -> int:
    playbook, show = scenario.playbook, options.show
    if traced.index >= MAX_USERS:
        raise InputError.at(Location("--robot"), f"must be below {MAX_USERS:,}.")
    if playbook.accounts is not None and traced.index >= len(playbook.accounts):
        last = len(playbook.accounts) - 1
        raise InputError.at(Location("--robot"), f"the accounts are for robots 0 to {last}.")
    playbook.own_sources()
    gate = f" Its gate: {found.name}." if (found := gate_of(playbook, traced.index)) else ""
    type_name = assignment_of(playbook.type_shares, traced.index).type
    partners = [f"robot {index}" for index in party_of(playbook, traced) if index != traced.index]
    signals: list[str] = []
    try:
        with on_stop_signal(signals.append), running_server(scenario) as server:
            party = f" Its partners: {', '.join(partners)}." if partners else ""
            show(f"Robot {traced.index} is a {type_name}; seed {traced.seed}.{gate}{party}")
            deadline, output = time.monotonic() + duration_s, TraceOutput(show, options.with_hex)
            totals, of_partners = follow(
                playbook, traced, server, output, lambda: bool(signals) or time.monotonic() > deadline
            )
    except LaunchError as failure:
        show(str(failure))
        return EXIT_INVALID
    states = sum(sum(counts.values()) for counts in totals.states.values())
    own, theirs = (sum(group.count for group in each.errors.values()) for each in (totals, of_partners))
    sends = f" Sends: {sum(totals.sends.values())}." if totals.sends else ""
    party = f" Its partners' failures: {theirs}." if partners else ""
    show(f"States: {states}. Requests: {totals.pooled().count}.{sends} Failures: {own}.{party}")
    for line in error.outcome(output.steps, output.failures) if error else ():
        show(line)
    if signals or not totals.made_contact():
        return EXIT_INVALID
    return EXIT_FAILED if own or theirs else 0
