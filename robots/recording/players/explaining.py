"""Decides, for each field that players sent, how a robot gets its value."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite, prod
from typing import Any

from robots.recording.players.accounts import IDENTITY, Accounts
from robots.recording.players.bodies import ABSENT, Path, is_distinctive, is_number, last_name, leaves, words
from robots.recording.players.carrying import Picked, Use, find_source, in_text
from robots.recording.players.clocks import find_clock
from robots.recording.players.copies import Copies
from robots.recording.players.login import Frame
from robots.recording.players.sessions import Form, Kind, Origin, Received, Session, Step, spread
from robots.recording.players.values import (
    Between,
    BuiltIn,
    Carried,
    Choice,
    Draw,
    Fixed,
    InText,
    NewId,
    Pick,
    carried_in,
)
from robots.system.secret_names import RANDOM_WORD, SecretNames
from robots.system.secret_search import Search

_MOST_TESTED = 200
_MOST_CHOICES, _LONGEST_LIST, _MOST_FIELDS, _MAX_DEPTH = 12, 8, 100, 12
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ID = re.compile(r"[\w+/=-]{6,}", re.ASCII)
_SECRET_NAMES = SecretNames()


@dataclass
class Plan:
    """How robots make the body of one kind of step."""

    template: Any = None
    # What they draw first, by a name such as "hero#3".
    draws: dict[str, Draw] = field(default_factory=dict)

    @property
    def reads(self) -> list[Carried]:
        lists = [draw.source for draw in self.draws.values() if isinstance(draw, Pick)]
        return list(carried_in([lists, self.template]))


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
        self._secrets = _secrets_in(sessions, opening)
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

    def _template(self, path: Path, uses: list[Use], loose: dict[Path, list[Use]]) -> Any:
        """A field that has no source is left in `loose`, since several may have been chosen together."""
        if (keys := _common_keys([value for _, value in uses])) is not None and len(path) < _MAX_DEPTH:
            kind = dict if isinstance(keys, dict) else list
            having = [use for use in uses if isinstance(use.value, kind)]
            parts = {key: self._template((*path, key), _under(having, key), loose) for key in list(keys)}
            return parts if kind is dict else list(parts.values())
        if (value := self._value(path, uses)) is None:
            loose[path] = uses
            return _Loose(path)
        return value

    def _value(self, path: Path, uses: list[Use]) -> Any:
        values = [value for _, value in uses]
        is_one = all(type(value) is type(values[0]) and value == values[0] for value in values)
        is_secret = self._is_secret(path, values)
        if all(type(value) in (str, int, float, bytes) for value in values) and any(values):
            if (is_secret or not is_one or isinstance(values[0], str)) and (own := self.accounts.find(uses)):
                return own
            if found := self._from_earlier(path, uses) or _clock(uses):
                return found
        if is_secret or self._is_the_players_own(path, uses, is_one):
            if is_secret and not _SECRET_NAMES.may_hold_a_word(last_name(path).lower().replace("token", "")):
                self._note(path, "may be a secret, and no recorded reply gave it", "their account's value")
            return self.accounts.add(path, uses, is_secret)
        return Fixed(values[0]) if is_one else None

    def _from_earlier(self, path: Path, uses: list[Use]) -> Any:
        tested = spread([use for use in uses if use.step.session.has_start] or uses, _MOST_TESTED)
        can_pick = self._kind.form in (Form.MESSAGE, Form.HTTP)
        found = find_source(tested, path, self._lasting, self.copies, can_pick)
        if not isinstance(found, Picked):
            return found
        items = [Use(use.step, found.item_for(use)) for use in uses]
        drawn = self._draw(path, found.pick, [use for use in items if use.value is not ABSENT])
        return in_text(Carried(drawn, found.inside), found.around)

    def _is_secret(self, path: Path, values: list[Any]) -> bool:
        found = [
            (last_name((*path, *inner)), value) for each in values[:500] for inner, value in leaves(each)
        ]
        for name, value in found:
            if value in ("", None) or type(value) is bool:
                continue
            if _SECRET_NAMES.is_secret(name) or str(value) in self._secrets:
                return True
            if isinstance(value, str) and any(
                each in self._secrets for each in re.split(r"[\s=&;:/]", value)
            ):
                return True
        if self._kind not in self._opening or _is_an_address_or_version(path):
            return False
        # A password may have no telling name. The first such value is the player's name.
        is_second = (
            _is_unnamed(path) and bool(self.accounts.columns) and not IDENTITY.fullmatch(last_name(path))
        )
        texts = [value for _, value in found if isinstance(value, str) and len(value) >= 4]
        is_key = any(
            len(text) >= 20 and RANDOM_WORD.fullmatch(text.encode(errors="replace")) for text in texts
        )
        return bool(texts) and (is_second or (is_key and not IDENTITY.fullmatch(last_name(path))))

    def _is_the_players_own(self, path: Path, uses: list[Use], is_one: bool) -> bool:
        by_session: dict[Session, list[Any]] = defaultdict(list)
        for step, value in uses:
            by_session[step.session].append(value)
        if self._kind in self._opening:
            if not is_one:
                return len(by_session) > 1
            is_text = isinstance(uses[0].value, str) and not _is_an_address_or_version(path)
            is_name = IDENTITY.fullmatch(last_name(path)) or (is_text and _is_unnamed(path))
            return bool(is_name) and not self._players_differ and type(uses[0].value) in (str, int)
        repeats = sum(len(values) - 1 for values in by_session.values())
        is_steady = all(values.count(values[0]) == len(values) for values in by_session.values())
        return not is_one and is_steady and repeats >= 8

    def _draw_loose(self, loose: dict[Path, list[Use]]) -> dict[Path, Carried]:
        together = [path for path, uses in loose.items() if len(uses) == len(self._steps)]
        combined = [[loose[path][index].value for path in together] for index in range(len(self._steps))]
        filled = {}
        if len(together) > 1 and self._kind.form is not Form.BEAT and _go_together(combined):
            uses = list(map(Use, self._steps, combined))
            drawn = self._draw(("choice",), _choice(combined), uses)
            filled = {path: Carried(drawn, (place,)) for place, path in enumerate(together)}
        for path, uses in loose.items():
            if path not in filled:
                filled[path] = Carried(self._draw(path, self._stand_in(path, uses), uses), ())
        return filled

    def _stand_in(self, path: Path, uses: list[Use]) -> Draw:
        values = [value for _, value in uses]
        if _are_few(values) and not any(map(is_distinctive, values)):
            return _choice(values)
        if all(isinstance(value, str) and _UUID.fullmatch(value) for value in values):
            if len(set(values)) < len(values):
                self._note(path, "is an id that no recorded reply gave", "a new one")
            return NewId()
        is_id = len(values) >= 5 and all(isinstance(value, str) and _ID.fullmatch(value) for value in values)
        if is_id and len(set(values)) == len(values) and len(set(map(len, values))) == 1:
            self._note(path, "is new in every message, like an id or a signature", "a random UUID")
            return NewId()
        if all(is_number(value) and isfinite(value) for value in values):
            self._note(path, "is a number that no recorded reply gave", "a random one in the recorded range")
            return Between(min(values), max(values))
        self._note(path, "has values that no recorded reply gave", "one of the recorded values")
        return Choice(list({repr(value): value for value in _choice(values).values}.values())[:_LONGEST_LIST])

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

    def _note(self, path: Path, why: str, sent: str) -> None:
        where = ".".join(map(str, path)) or "its body"
        self.unexplained.append(f"{self._kind.name}: {where} {why}. Robots send {sent}.")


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


def _is_unnamed(path: Path) -> bool:
    return len(last_name(path)) <= 2 or isinstance(path[-1], int)


def _is_an_address_or_version(path: Path) -> bool:
    return path[:1] in (("host",), ("path",)) or last_name(path).lower() in ("v", "os")


def _under(uses: list[Use], key: Any) -> list[Use]:
    return [Use(step, value[key]) for step, value in uses if isinstance(value, list) or key in value]


def _clock(uses: list[Use]) -> BuiltIn | InText | None:
    is_text = all(isinstance(value, str) and re.fullmatch(r"[0-9]{1,19}", value) for _, value in uses)
    name = find_clock([Use(step, int(value)) for step, value in uses] if is_text else uses)
    return None if name is None else InText("", BuiltIn(name), "") if is_text else BuiltIn(name)


def _are_few(values: Sequence[Any]) -> bool:
    """Whether players chose from a short list, of which the recording has probably shown all."""
    different = len(set(map(repr, values)))
    return different <= _MOST_CHOICES and different * 2 <= len(values)


def _go_together(combined: list[list[Any]]) -> bool:
    """Whether players sent only a few of the combinations that the fields' values allow."""
    possible = prod(len(set(map(repr, values))) for values in zip(*combined, strict=True))
    return _are_few(combined) and len(set(map(repr, combined))) < 0.75 * possible


def _choice(values: Sequence[Any]) -> Choice:
    samples = {repr(value): value for value in values}
    counts = Counter(map(repr, values)).most_common(_MOST_CHOICES)
    unit = max(counts[-1][1], sum(count for _, count in counts) / _MOST_CHOICES)
    return Choice([samples[key] for key, count in counts for _ in range(max(round(count / unit), 1))])


def _secrets_in(sessions: list[Session], opening: set[Kind]) -> set[str]:
    """So that a password is kept out of the paths also where it comes again under another name."""
    found: set[str] = set()
    search = Search(_SECRET_NAMES, found.add, takes_words=True)
    for step in (step for session in sessions for step in session.steps):
        search.under("", step.body)
        if step.kind in opening and step.reply:
            search.under("", step.reply.body)
    return {each for each in found if len(each) >= 4}


def _players_differ(sessions: list[Session], opening: set[Kind]) -> bool:
    """Whether the recording has several players, so that what they share is no part of an account."""
    seen: dict[tuple[Kind, Path], set[str]] = defaultdict(set)
    for step in (step for session in sessions for step in session.steps if step.kind in opening):
        for path, value in leaves(step.body):
            if step.error is None and IDENTITY.fullmatch(last_name(path)):
                seen[step.kind, path].add(repr(value))
    return any(len(values) > 1 for values in seen.values())
