"""Decides, for each field that players sent, how a robot gets its value."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from robots.recording.players.accounts import IDENTITY, Accounts
from robots.recording.players.bodies import ABSENT, Path, is_distinctive, last_name, leaves, words
from robots.recording.players.carrying import Picked, Use, find_source, in_text
from robots.recording.players.choices import go_together, stand_in, weighted
from robots.recording.players.clocks import find_clock
from robots.recording.players.copies import Copies
from robots.recording.players.login import Frame
from robots.recording.players.secrets import NAMES, Secrets, is_an_address_or_version, is_unnamed
from robots.recording.players.sessions import Form, Kind, Origin, Received, Session, Step, spread
from robots.recording.players.values import (
    BuiltIn,
    Carried,
    Choice,
    Draw,
    Fixed,
    InText,
    Pick,
    carried_in,
)

_MOST_TESTED = 200
_LONGEST_LIST, _MOST_FIELDS, _MAX_DEPTH = 8, 100, 12


@dataclass
class Plan:
    """How robots make the body of one kind of step."""

    template: Any = None
    # What they draw first, by a name such as "hero#3".
    draws: dict[str, Draw] = field(default_factory=dict)

    @property
    def reads(self) -> list[Carried]:
        lists = [draw.source for draw in self.draws.values() if isinstance(draw, Pick)]
        choices = [draw.values for draw in self.draws.values() if isinstance(draw, Choice)]
        return list(carried_in([lists, choices, self.template]))


class Explainer:
    """Kinds are explained in the order of their first use, since a later one may repeat an earlier choice."""

    def __init__(self, sessions: list[Session], frame: Frame, barred: list[Origin]) -> None:
        """`barred` are pushes that must not be the source of a value."""
        for session in sessions:
            session.received = {k: v for k, v in session.received.items() if k.role not in ("draw", "copy")}
        self.accounts, self.copies = Accounts(), Copies(sessions, barred)
        self.plans: dict[Kind, Plan] = {}
        self.unexplained: list[str] = []
        self._opening = opening = frame.only_opening
        self._lasting = {Origin(role, kind) for kind in frame.opening for role in ("reply", "response")}
        self.secrets = Secrets(sessions, opening, self.accounts)
        self._draws = 0
        self._players_differ = _players_differ(sessions, opening)
        self._steps: list[Step] = []
        self._kind = frame.opening[0]

    def explain(self, kind: Kind, steps: list[Step]) -> None:
        """What the server refused shows nothing about what it accepts."""
        self._kind, self._steps = kind, [step for step in steps if step.error is None] or steps
        self.plans[kind] = plan = Plan()
        loose: dict[Path, list[Use]] = {}
        template = self._template((), [Use(step, step.body) for step in self._steps], loose)
        plan.template = _filled(template, self._draw_loose(loose))
        self._find_single_use(plan)

    def _find_single_use(self, plan: Plan) -> None:
        """Players who chose again from one list, and never the same item, use its items up."""
        picks = {name: draw for name, draw in plan.draws.items() if isinstance(draw, Pick)}
        for source in {pick.source for pick in picks.values()}:
            names = [name for name, pick in picks.items() if pick.source == source]
            chosen = [
                (step.session, step.session.count(source.origin, step.order), repr(item.body))
                for step in self._steps
                for name in names
                if (item := step.session.between(Origin("draw", name), step.order - 0.2, step.order))
            ]
            is_once = len(set(chosen)) == len(chosen) > len({each[:2] for each in chosen})
            for name in names:
                picks[name].once = is_once

    def _template(self, path: Path, uses: list[Use], loose: dict[Path, list[Use]]) -> Any:
        """A field that has no source is left in `loose`, since several may have been chosen together."""
        if (keys := _common_keys([value for _, value in uses])) is not None and len(path) < _MAX_DEPTH:
            kind = dict if isinstance(keys, dict) else list
            having = [use for use in uses if isinstance(use.value, kind)]
            parts = {key: self._template((*path, key), _under(having, key), loose) for key in list(keys)}
            return parts if kind is dict else list(parts.values())
        if (value := self._source(path, uses)) is not None:
            return value
        # Chat may quote a password, and JSON inside text may hold a token.
        safe = [Use(use.step, self.secrets.without(use)) for use in uses]
        safe = [
            new for new, old in zip(safe, uses, strict=True) if new.value is not None or old.value is None
        ]
        is_secret = not safe or self.secrets.is_field(self._kind, path, uses)
        if is_secret or self._is_the_players_own(path, safe):
            if is_secret and not (self._kind in self._opening and _may_be_a_password(path)):
                self._note(
                    path, "may be a secret, and has no recorded source. Robots send their account's value."
                )
            return self.accounts.add(path, uses, is_secret)
        if _is_one(safe):
            return safe[0].value if isinstance(safe[0].value, InText) else Fixed(safe[0].value)
        loose[path] = safe
        return _Loose(path)

    def _source(self, path: Path, uses: list[Use]) -> Any:
        values = [value for _, value in uses]
        if not all(type(value) in (str, int, float, bytes) for value in values) or not any(values):
            return None
        is_telling = not _is_one(uses) or isinstance(values[0], str) or is_distinctive(values[0])
        found = (is_telling and self.accounts.find(uses)) or self._from_earlier(path, uses) or _clock(uses)
        for source in carried_in(found):
            self.secrets.note_source(path, source, uses)
        return found

    def _from_earlier(self, path: Path, uses: list[Use]) -> Any:
        tested = spread([use for use in uses if use.step.session.has_start] or uses, _MOST_TESTED)
        can_pick = self._kind.form in (Form.MESSAGE, Form.HTTP)
        found = find_source(tested, path, self._lasting, self.copies, can_pick)
        if not isinstance(found, Picked):
            return found
        items = [Use(use.step, found.item_for(use)) for use in uses]
        drawn = self._draw(path, found.pick, [use for use in items if use.value is not ABSENT])
        return in_text(Carried(drawn, found.inside), found.around)

    def _is_the_players_own(self, path: Path, uses: list[Use]) -> bool:
        is_one = _is_one(uses)
        by_session: dict[Session, list[Any]] = defaultdict(list)
        for step, value in uses:
            by_session[step.session].append(value)
        if self._kind in self._opening:
            if not is_one:
                return len(by_session) > 1
            is_text = isinstance(uses[0].value, str) and not is_an_address_or_version(path)
            is_name = IDENTITY.fullmatch(last_name(path)) or (is_text and is_unnamed(path))
            return bool(is_name) and not self._players_differ and type(uses[0].value) in (str, int)
        repeats = sum(len(values) - 1 for values in by_session.values())
        is_steady = all(values.count(values[0]) == len(values) for values in by_session.values())
        return not is_one and is_steady and repeats >= 8

    def _draw_loose(self, loose: dict[Path, list[Use]]) -> dict[Path, Carried]:
        together = [path for path, uses in loose.items() if len(uses) == len(self._steps)]
        combined = [[loose[path][index].value for path in together] for index in range(len(self._steps))]
        filled = {}
        if len(together) > 1 and go_together(combined):
            uses = list(map(Use, self._steps, combined))
            drawn = self._draw(("choice",), weighted(combined), uses)
            filled = {path: Carried(drawn, (place,)) for place, path in enumerate(together)}
        for path, uses in loose.items():
            if path not in filled:
                draw, doubt = stand_in([value for _, value in uses])
                if doubt:
                    self._note(path, doubt)
                filled[path] = Carried(self._draw(path, draw, uses), ())
        return filled

    def _draw(self, path: Path, draw: Draw, uses: list[Use]) -> Origin:
        """Later fields can now be explained by this draw, as by a reply."""
        own = [word for word in words(last_name(path)) if word != "args"]
        stem = "_".join(own[:-1] if len(own) > 1 and own[-1] == "id" else own) or "value"
        self._draws += 1
        name = f"{stem}#{self._draws}"
        self.plans[self._kind].draws[name] = draw
        origin = Origin("draw", name)
        for step, value in uses if self._kind.form is not Form.BEAT else ():
            step.session.received.setdefault(origin, []).append(Received(step.order - 0.1, step.time, value))
        return origin

    def _note(self, path: Path, doubt: str) -> None:
        where = f"`{'.'.join(map(str, path))}`" if path else "the body"
        where = f"item {where}" if path and isinstance(path[0], int) else where
        self.unexplained.append(f"{self._kind.name}: {where} {doubt}")


@dataclass(frozen=True)
class _Loose:
    path: Path


def _filled(template: Any, values: dict[Path, Carried]) -> Any:
    if isinstance(template, dict):
        return {key: _filled(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, values) for item in template]
    return values[template.path] if isinstance(template, _Loose) else template


def _common_keys(values: list[Any]) -> dict[Any, None] | range | None:
    """The keys or places of a body's parts. None if it has to be treated as one value."""
    if all(isinstance(value, dict) for value in values):
        counts = Counter(key for value in values for key in value)
        usual = dict.fromkeys(key for key, count in counts.items() if count * 2 >= len(values))
        return usual if (usual or not counts) and len(usual) <= _MOST_FIELDS else None
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return range(len(values[0])) if len(values[0]) <= _LONGEST_LIST else None
    return None


def _is_one(uses: list[Use]) -> bool:
    return all(type(value) is type(uses[0].value) and value == uses[0].value for _, value in uses)


def _may_be_a_password(path: Path) -> bool:
    """A token would have expired by the time that robots use it."""
    name = last_name(path).lower()
    return "token" not in name and (NAMES.may_hold_a_word(name) or not NAMES.is_secret(name))


def _under(uses: list[Use], key: Any) -> list[Use]:
    return [Use(step, value[key]) for step, value in uses if isinstance(value, list) or key in value]


def _clock(uses: list[Use]) -> BuiltIn | InText | None:
    is_text = all(isinstance(value, str) and re.fullmatch(r"[0-9]{1,19}", value) for _, value in uses)
    name = find_clock([Use(step, int(value)) for step, value in uses] if is_text else uses)
    return None if name is None else InText("", BuiltIn(name), "") if is_text else BuiltIn(name)


def _players_differ(sessions: list[Session], opening: set[Kind]) -> bool:
    """Whether the recording has several players, so that what they share is no part of an account."""
    seen: dict[tuple[Kind, Path], set[str]] = defaultdict(set)
    for step in (step for session in sessions for step in session.steps if step.kind in opening):
        for path, value in leaves(step.body):
            if step.error is None and IDENTITY.fullmatch(last_name(path)):
                seen[step.kind, path].add(repr(value))
    return any(len(values) > 1 for values in seen.values())
