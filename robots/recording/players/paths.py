"""Cuts play at its pauses, and merges the pieces that begin alike into one branching path."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from robots.recording.players.actions import Action, Moment, chance_possible
from robots.recording.players.carrying import UNLIKELY
from robots.recording.players.pauses import gap_before
from robots.recording.players.sessions import Form, Kind, Step, spread
from robots.recording.players.stock import Stock
from robots.recording.players.values import Carried, Pick

Piece = list[Step]

_MOMENTS_TESTED = 200
# An action that is hardly ever possible would otherwise take all the weight.
LEAST_CHANCE = 0.1


@dataclass
class Way:
    """One way on from a step. To None ends the path."""

    to: Kind | None
    # The steps after which players went this way.
    taken_after: list[Step] = field(default_factory=list)
    weight: float = 0
    # Where robots go if this way is closed to them, as when they cannot pay.
    otherwise: Kind | None = None


@dataclass
class Fork:
    ways: list[Way]
    # If the server decides: the ways on by the push that comes.
    by_push: dict[str, list[Way]] = field(default_factory=dict)


@dataclass
class Path:
    first: Kind
    pieces: list[Piece]
    forks: dict[Kind, Fork]

    def always_passes(self, earlier: Kind, later: Kind) -> bool:
        """Whether a robot that reaches `later` has run `earlier` in the same path."""
        if earlier not in self.forks or earlier == later:
            return False
        reached, due = {earlier}, [self.first]
        while due:
            if (kind := due.pop()) not in reached:
                reached.add(kind)
                due += [way.to for way in self.forks[kind].ways if way.to]
        return later not in reached


def cut(play: list[list[Step]], actions: dict[Kind, Action], shortest_pause_s: float) -> list[list[Piece]]:
    """A pause ends a piece, unless what follows it belongs to the step before, as buying does to a list."""
    tied = _tied(play)
    sessions = []
    for steps in play:
        pieces: list[Piece] = []
        for step in steps:
            is_waiting = actions[step.kind].awaited(step) is not None
            is_tied = bool(pieces) and (pieces[-1][-1].kind, step.kind) in tied
            if pieces and (gap_before(step) < shortest_pause_s or is_waiting or is_tied):
                pieces[-1].append(step)
            else:
                pieces.append([step])
        sessions.append(pieces)
    return sessions


def _tied(play: list[list[Step]]) -> set[tuple[Kind, Kind]]:
    """Pairs whose second step comes only after the steps of one path, and not by chance."""
    totals = Counter(step.kind for steps in play for step in steps)
    leaders: dict[Kind, Counter[Kind | None]] = defaultdict(Counter)
    for steps in filter(None, play):
        leaders[steps[0].kind][None] += 1
        for earlier, later in pairwise(steps):
            leaders[later.kind][earlier.kind] += 1
    tied: set[tuple[Kind, Kind]] = set()
    roots: dict[Kind | None, Kind | None] = {}
    # In the order of first use, so a step is tied before those that follow it.
    for kind, counts in leaders.items():
        others = {roots.get(each, each) for each in counts if each != kind}
        if len(others) == 1 and not others & {None, kind}:
            by_chance = sum(totals[each] for each in counts if each) / totals.total()
            if by_chance ** counts.total() < UNLIKELY * 4 or kind.form is Form.STOP:
                tied |= {(each, kind) for each in counts if each}
                roots[kind] = others.pop()
    return tied


def merge(sessions: list[list[Piece]], actions: dict[Kind, Action], stock: Stock | None) -> list[Path]:
    """Each way gets the weight at which robots take it as often as players did."""
    alike: dict[Kind, list[Piece]] = defaultdict(list)
    for piece in (piece for pieces in sessions for piece in pieces):
        alike[piece[0].kind].append(piece)
    paths, lasts = [], {pieces[-1][-1] for pieces in sessions if pieces}
    for first, pieces in sorted(alike.items(), key=lambda pair: -len(pair[1])):
        ways: dict[Kind, dict[Kind | None, Way]] = defaultdict(dict)
        for piece in pieces:
            for step, following in zip(piece, [*(each.kind for each in piece[1:]), None], strict=True):
                ways[step.kind].setdefault(following, Way(following)).taken_after.append(step)
        _drop_false_ends(ways, lasts)
        forks = {kind: _fork(list(each.values()), actions, stock) for kind, each in ways.items()}
        _share_ways(forks, actions)
        paths.append(Path(first, pieces, forks))
    return paths


def _drop_false_ends(ways: dict[Kind, dict[Kind | None, Way]], lasts: set[Step]) -> None:
    """The end of a session is no end of a path, if every step still leads to another end."""
    ends = {
        kind: [s for s in each[None].taken_after if s not in lasts]
        for kind, each in ways.items()
        if None in each
    }
    can_end = {kind for kind, steps in ends.items() if steps}
    for _ in ways:
        can_end |= {kind for kind, each in ways.items() if can_end & each.keys()}
    for kind in can_end & ends.keys():
        ways[kind][None].taken_after = ends[kind]
        if not ends[kind]:
            del ways[kind][None]


def _share_ways(forks: dict[Kind, Fork], actions: dict[Kind, Action]) -> None:
    """What was seen at one place of a path can happen at the others that are like it."""
    for fork in forks.values():
        # A game may end during any wait for a turn.
        for other in forks.values():
            if fork.by_push and next(iter(fork.by_push)) == next(iter(other.by_push), None):
                fork.by_push |= {
                    name: ways for name, ways in other.by_push.items() if name not in fork.by_push
                }
        # With nothing to pick for one variant of a message, a player sends another.
        for way in fork.ways:
            if way.to and not way.otherwise and _picks_from(actions[way.to]):
                alike = (kind for kind in forks if kind != way.to and kind.name == way.to.name)
                lists = _picks_from(actions[way.to])
                way.otherwise = next((kind for kind in alike if _picks_from(actions[kind]) & lists), None)


def _picks_from(action: Action) -> set[Carried]:
    return {draw.source for draw in action.plan.draws.values() if isinstance(draw, Pick)}


def mean_chance(action: Action, stock: Stock | None, moments: list[Moment]) -> float:
    chances = [chance_possible(action, stock, moment) for moment in spread(moments, _MOMENTS_TESTED)]
    return max(fmean(chances), LEAST_CHANCE)


def _fork(ways: list[Way], actions: dict[Kind, Action], stock: Stock | None) -> Fork:
    ways.sort(key=lambda way: -len(way.taken_after))
    for way in ways:
        way.weight = len(way.taken_after)
    if by_push := _by_push(ways, actions):
        return Fork(ways, by_push)
    taken = spread([(way, step) for way in ways for step in way.taken_after], _MOMENTS_TESTED)
    fallbacks: set[Kind | None] = set()
    for way in ways:
        if way.to is None or way.weight <= 0:
            continue
        chances = [chance_possible(actions[way.to], stock, (s.session, s.ends_at)) for _, s in taken]
        instead = Counter(
            other.to
            for (other, _), chance in zip(taken, chances, strict=True)
            if not chance and other is not way
        )
        usual, count = instead.most_common(1)[0] if instead else (None, 0)
        # A fallback has none of its own, so that robots cannot go round in a circle.
        is_free = way.to not in fallbacks and not any(each.to == usual and each.otherwise for each in ways)
        if is_free and actions[way.to].cost and count >= max(2, 0.8 * instead.total()):
            way.otherwise = usual
            fallbacks.add(usual)
        # Robots that are turned away add to the other way, which so needs less weight of its own.
        turned_away = way.weight / max(fmean(chances), LEAST_CHANCE) - way.weight
        way.weight += turned_away
        for other in ways:
            if other.to == way.otherwise:
                other.weight = max(other.weight - turned_away, 0)
    return Fork(ways)


def _by_push(ways: list[Way], actions: dict[Kind, Action]) -> dict[str, list[Way]]:
    """Where players waited for their turn, another push told them that none would come."""
    by_push: dict[str, list[Way]] = defaultdict(list)
    others: list[Way] = []
    for way in ways:
        awaits = way.to and actions[way.to].awaits
        (by_push[awaits] if awaits else others).append(way)
    if not by_push:
        return {}
    waited = [step for way in next(iter(by_push.values())) for step in way.taken_after]
    usual = Counter(name for step in spread(waited, _MOMENTS_TESTED) for name in _pushes_after(step))
    for way in others:
        # A recording that ends in the middle of a wait shows nothing about what ends it.
        steps = spread([step for step in way.taken_after if step.after], _MOMENTS_TESTED)
        came = Counter(name for step in steps for name in _pushes_after(step) if name not in usual)
        if came and came.most_common(1)[0][1] >= 0.9 * len(steps):
            by_push[came.most_common(1)[0][0]].append(way)
        elif steps:
            return {}
    return dict(by_push)


def _pushes_after(step: Step) -> list[str]:
    return [name for name, _ in step.session.pushes_between(step.order, step.ends_at)]
