"""Finds where a player got a value: in an earlier reply or push, or as an item of a list in one."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf, log, prod
from statistics import fmean
from typing import Any, NamedTuple

from robots.recording.players.bodies import (
    ABSENT,
    Path,
    at,
    can_be_named,
    is_distinctive,
    items_of,
    last_name,
    leaves,
    words,
)
from robots.recording.players.copies import Copies
from robots.recording.players.filters import MOST_LABELS, find_filter
from robots.recording.players.pauses import SLOWEST_CLIENT_S
from robots.recording.players.sessions import Origin, Step, spread
from robots.recording.players.values import Carried, InText, Pick

# Sources are looked for at a few steps, and then tested at many.
_PROBES, _MOST_LEAVES, _MOST_CANDIDATES = 7, 30_000, 60
_MISSES_ALLOWED, _NEARLY_ALWAYS = 0.1, 0.7
# What chance would give less often than this is taken to have a cause.
UNLIKELY = 0.005
# A step with its reply and a push is about four events.
_JUST_NOW_EVENTS, _RECENT_EVENTS = 4, 12


class Use(NamedTuple):
    """One value that a player sent."""

    step: Step
    value: Any


class _Candidate(NamedTuple):
    source: Carried
    # For an item of the list at `source`: where the value is in the item.
    inside: Path | None
    # The text around the value, if it was sent as a part of a text.
    around: tuple[str, str] | None


@dataclass
class Picked:
    pick: Pick
    inside: Path
    around: tuple[str, str] | None

    def item_for(self, use: Use) -> Any:
        items = offered(use.step, self.pick.source)
        return next((it for it in items if _gives(at(it, self.inside), self.around, use.value)), ABSENT)


def value_for(step: Step, source: Carried) -> Any:
    received = step.session.latest(source.origin, step.order)
    return at(received.body, source.path) if received else ABSENT


def offered(step: Step, source: Carried) -> list[Any]:
    return items_of(value_for(step, source))


def in_text(value: Carried, around: tuple[str, str] | None) -> Carried | InText:
    return value if around is None else InText(around[0], value, around[1])


def find_source(
    uses: Sequence[Use], path: Path, lasting: Collection[Origin], copies: Copies, can_pick: bool
) -> Carried | InText | Picked | None:
    """`path` is the field's own. `lasting` are the origins that every robot has from its login."""
    found = Counter(each for use in spread(uses, _PROBES) for each in set(_candidates(use)))
    likely = sorted(found, key=lambda each: (-found[each], len(repr(each)), repr(each)))[:_MOST_CANDIDATES]
    likely = [each for each in likely if can_pick or each.inside is None]

    def ranked(candidates: list[_Candidate]) -> list[tuple[tuple[float, ...], _Candidate]]:
        free = (each for each in candidates if copies.is_free(each.source.origin))
        return [(rank, each) for each in free if (rank := _rank(each, uses, path, lasting))]

    ranks = ranked(likely)
    if (hits := max((rank[0] for rank, _ in ranks), default=0)) < len(uses):
        ranks += [pair for pair in ranked(list(_joined(likely, copies))) if pair[0][0] > hits]
    if ranks:
        source, inside, around = max(ranks, key=lambda pair: pair[0])[1]
        copies.take(source.origin)
    copies.drop_offers()
    if not ranks:
        return None
    if inside is None:
        return in_text(source, around)
    picked = Picked(Pick(source), inside, around)
    chosen = [(use.step, item) for use in uses if (item := picked.item_for(use)) is not ABSENT]
    items, lists = [item for _, item in chosen], [offered(step, source) for step, _ in chosen]
    picked.pick.where = find_filter(items, lists, inside)
    values = {at(item, inside) for item in items}
    on_offer = [{repr(at(item, inside)) for item in each} for each in lists]
    is_fixed = len(values) <= MOST_LABELS and all(
        fmean(repr(value) in each for each in on_offer) >= _NEARLY_ALWAYS for value in values
    )
    # Where the same few are always on offer, a list that nobody has just asked for tells nothing.
    is_old = source.origin in lasting or not all(_is_just_given(step, source) for step, _ in chosen)
    return None if is_fixed and is_old and not any(map(is_distinctive, values)) else picked


def _is_just_given(step: Step, source: Carried) -> bool:
    """By the step before, or in the same action."""
    received = step.session.latest(source.origin, step.order)
    return received is not None and (
        step.order - received.order <= _JUST_NOW_EVENTS or step.time - received.time <= SLOWEST_CLIENT_S
    )


def _age(step: Step, source: Carried) -> float:
    """How many events ago the source came."""
    received = step.session.latest(source.origin, step.order)
    return step.order - received.order if received else inf


def _joined(candidates: list[_Candidate], copies: Copies) -> Iterator[_Candidate]:
    for inside, around in dict.fromkeys((each.inside, each.around) for each in candidates):
        alike = [each.source for each in candidates if (each.inside, each.around) == (inside, around)]
        yield from (_Candidate(copy, inside, around) for copy in copies.offer(alike))


def _candidates(use: Use) -> Iterator[_Candidate]:
    step, wanted = use
    for origin in step.session.received:
        if received := step.session.latest(origin, step.order):
            for path, value in islice(leaves(received.body), _MOST_LEAVES):
                if value == wanted and (type(value) is bool) == (type(wanted) is bool):
                    yield from _readings(origin, received.body, path, None)
                elif isinstance(wanted, str) and type(value) in (str, int):
                    before, found, after = wanted.partition(str(value) or "\0")
                    if found and (is_distinctive(value) or not (before or after)):
                        yield from _readings(origin, received.body, path, (before, after))


def _readings(origin: Origin, body: Any, path: Path, around: tuple[str, str] | None) -> Iterator[_Candidate]:
    """A value in a list may have been taken by its place, or chosen among the items."""
    if can_be_named(path):
        yield _Candidate(Carried(origin, path), None, around)
    for depth, key in enumerate(path):
        outer, inner = path[:depth], path[depth + 1 :]
        holder = at(body, outer)
        if not can_be_named((*outer, *inner)):
            continue
        if isinstance(holder, list) and key == len(holder) - 1:
            yield _Candidate(Carried(origin, (*outer, -1, *inner)), None, around)
        # A mapping is a list if its keys are ids, and then its items are alike.
        if isinstance(holder, list) or (inner and str(at(holder[key], inner)) == str(key)):
            yield _Candidate(Carried(origin, outer), inner, around)


def _gives(value: Any, around: tuple[str, str] | None, wanted: Any) -> bool:
    return bool(_as_sent(value, around) == wanted)


def _as_sent(value: Any, around: tuple[str, str] | None) -> Any:
    return value if around is None else f"{around[0]}{value}{around[1]}"


def _rank(
    candidate: _Candidate, uses: Sequence[Use], path: Path, lasting: Collection[Origin]
) -> tuple[float, ...] | None:
    """None unless the source explains nearly every use, and chance does not."""
    source, inside, around = candidate
    counts = Counter(use.value for use in uses)
    hits, ages, sizes, by_chance = 0, [], [], []
    for step, wanted in uses:
        if inside is None:
            values = [value_for(step, source)]
        else:
            values = [at(item, inside) for item in offered(step, source)]
        if any(_gives(value, around, wanted) for value in values):
            hits += 1
            ages.append(_age(step, source))
            sizes.append(len(values) if inside is not None else _places(step, source))
            # How often another use's value would have fitted here.
            fitting = {_as_sent(value, around) for value in values if not isinstance(value, dict | list)}
            by_chance.append(sum(counts[value] for value in fitting) / len(uses))
    # A robot would wait for ever for a value that players had before this source came.
    early = {step.session for step, _ in uses if not step.session.count(source.origin, step.order)}
    if len(early) * 5 > len({step.session for step, _ in uses}):
        return None
    usual_share = counts.most_common(1)[0][1] / len(uses)
    if not hits or len(uses) - hits > _MISSES_ALLOWED * len(uses) * (1 - usual_share):
        return None
    is_sure = all(map(is_distinctive, counts)) or prod(by_chance) < UNLIKELY
    is_named = _share_a_word(path, (*source.path, *(inside or ())))
    is_drawn = source.origin.role == "draw" and _share_a_word(path, (source.origin.of, *source.path))
    # A price is sent beside its item, even if every recorded item had the same.
    is_beside = source.origin.role == "draw" and max(ages) < 1 and not counts.keys() <= {0, 1}
    is_repeated = is_beside or (is_drawn and max(ages) <= _RECENT_EVENTS)
    is_by_place = inside is None and any(isinstance(key, int) for key in source.path)
    always_same_place = prod(1 / size for size in sizes[1:])
    if inside is not None:
        # Small numbers are in many lists. One value that was always chosen is no choice.
        is_text = all(isinstance(value, str) for value in counts)
        is_just_listed = len(uses) == 1 and ages[0] <= _JUST_NOW_EVENTS
        is_one_value = len(counts) == 1 and (always_same_place < UNLIKELY or not (is_sure or is_just_listed))
        if is_one_value or not (is_sure or is_named or is_text or _is_id(inside)):
            return None
    elif not (is_sure or is_repeated or (is_named and _is_id(path) and not is_by_place)):
        return None
    is_exact = inside is None and (not is_by_place or always_same_place < UNLIKELY)
    is_own = is_exact and source.origin.role == "draw"
    is_lasting = is_exact and source.origin in lasting
    # The list that a player saw last is the one that it chose from. An id is best read where it began.
    freshness = fmean(ages) if is_lasting else -round(log(max(fmean(ages), 0.5)))
    return hits, is_exact, is_own, is_lasting, inside is not None, is_named, freshness, around is None


def _places(step: Step, source: Carried) -> int:
    """How many values there were at other places of the same lists."""
    depths = [depth for depth, key in enumerate(source.path) if isinstance(key, int)]
    return prod(max(len(offered(step, Carried(source.origin, source.path[:depth]))), 1) for depth in depths)


def _is_id(path: Path) -> bool:
    return last_name(path).lower().endswith(("id", "token", "key"))


def _share_a_word(field: Path, source: Path) -> bool:
    """`hero_id` fits `heroes.id`. `id` alone fits only `id`."""
    own = words(last_name(field))
    stems = [word[:4] for key in source[-3:] if isinstance(key, str) for word in words(key)]
    return bool(own) and all(word[:4] in stems for word in own)
