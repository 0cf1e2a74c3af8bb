"""A small owner whose leaves do as a test tells them, and keep a diary."""

from dataclasses import dataclass, field

from robots.ai import FAILURE, RUNNING, Leaves, Mind

leaves = Leaves()


@dataclass
class Guard:
    facts: set = field(default_factory=set)
    needs: dict = field(default_factory=dict)
    diary: list = field(default_factory=list)


@leaves.condition
def sees(guard, thing: str):
    return thing in guard.facts


@leaves.action
def say(guard, word: str, times: int = 1):
    guard.diary += [word] * times


@leaves.action
def botch(guard, word: str):
    guard.diary.append(word)
    return FAILURE


@leaves.action
def walk(guard, to: str, ticks: int = 2, arrives: bool = True):
    try:
        for _ in range(ticks - 1):
            guard.diary.append(f"to {to}")
            yield
    except GeneratorExit:
        guard.diary.append(f"stop {to}")
        raise
    guard.diary.append(f"at {to}")
    return arrives


@leaves.action(on_halt=lambda guard: guard.diary.append("wake"))
def sleep(guard):
    return RUNNING


@leaves.action
def echo(guard, *, mind: Mind):
    guard.diary.append((mind.event, mind.now))


@leaves.score
def need(guard, of: str):
    return guard.needs.get(of, 0)
