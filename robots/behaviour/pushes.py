"""Takes in a robot's pushes: rules and handlers first, so that a waiting row wakes to fresh values."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Condition, Endpoint, PushRule
from robots.behaviour.errors import MissingValue, Retire
from robots.behaviour.event_types import PUSH
from robots.behaviour.feel import PushMeter
from robots.behaviour.values import dig
from robots.client.errors import ScriptError, UnreadableBody
from robots.metrics.sequence import COPY, NEWEST, OLD, STALE
from robots.metrics.slice import PUSH_HANDLER, UNREADABLE
from robots.wire.message import Message, Unreadable, plain

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

_ABSENT = object()
_OUTDATED = (STALE, OLD)
_NO_METERS: dict[str, PushMeter] = {}


class PushReader:
    __slots__ = (
        "_awaited", "_context", "_handlers", "_history", "_inbox", "_recorder", "_rhythm_ends", "_robot",
        "_rules", "_runtime", "_takeable", "is_in_handler",
    )  # fmt: skip

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._context = runtime.context
        self._history = runtime.history
        self._inbox = runtime.inbox
        self._recorder = runtime.recorder
        self._robot = runtime.robot
        self._rules = self._context.playbook.push_rules
        self._handlers = self._context.playbook.push_handlers
        self._rhythm_ends = self._context.rhythm_ends
        # The pushes that a row may take; None if any.
        self._takeable = None if self._context.open_ended else self._context.awaited
        # A handler runs outside the robot's own turn.
        self.is_in_handler = False
        # The names of which a row is waiting for the very next push, and the name of that wait.
        self._awaited: tuple[Sequence[str], str] | None = None

    def set_awaited(self, awaited: tuple[Sequence[str], str] | None) -> None:
        self._awaited = awaited

    def new_meters(self, endpoint: Endpoint, opened_at: float) -> dict[str, PushMeter]:
        """For a new connection."""
        return {
            name: PushMeter(self._runtime, name, measure, endpoint, opened_at)
            for name, measure in self._context.playbook.push_measures.items()
        } or _NO_METERS

    def note_passed(self, name: str, now: float) -> None:
        """A message was sent or received, which may end a rhythm."""
        if name in self._rhythm_ends:
            self._runtime.real_time.rhythms.passed(name, now)  # type: ignore[union-attr]

    def outside_turn(self, condition: Condition) -> bool:
        """Ask a condition from a timer, where the user's Python may not wait."""
        self.is_in_handler = True
        try:
            return condition(self._robot)
        except MissingValue:
            return False
        finally:
            self.is_in_handler = False

    def is_read(self, name: str) -> bool:
        """Whether the scenario has any use for pushes of this name."""
        context = self._context
        tables = context.awaited, self._rules, self._handlers, context.playbook.push_measures
        return context.open_ended or any(name in table for table in tables)

    def receive_unreadable(self, push: Unreadable, read_at: float) -> None:
        """It is counted here. A row that takes it fails with the same error, and does not also time out."""
        name, counted_as = push.name, UNREADABLE
        if self._awaited and name in self._awaited[0]:
            counted_as, self._awaited = self._awaited[1], None
        error = UnreadableBody(f'in "{name}", {push.reason}' if name else push.reason)
        self._runtime.accounting.fail(error, counted_as)
        if name and (self._takeable is None or name in self._takeable):
            self._inbox.add(name, None, read_at, 0, error)

    def receive(self, push: Message, read_at: float, meters: dict[str, PushMeter]) -> None:
        name, body = push.name, push.body
        if not push.known:
            self._recorder.unknown(name)
            return
        is_outdated, meter = False, None
        if meters:
            meter = meters.get(name)
            if meter is not None and (kind := meter.add(push, read_at)) != NEWEST:
                if kind == COPY:
                    return
                is_outdated = kind in _OUTDATED
            self.note_passed(name, read_at)
        self._recorder.push(name)
        if meter is not None and meter.has_rhythm:
            self._history.note_repeated(PUSH, name, body, push.size, read_at)
        else:
            self._history.note_message(PUSH, name, body, push.size, read_at)
        try:
            # What is kept must not go back in time.
            if name in self._rules and not is_outdated:
                _apply_rule(self._rules[name], body, self._robot.kept)
            if name in self._handlers:
                self.is_in_handler = True
                for handler in self._handlers[name]:
                    handler(self._robot, body)
        except Retire:
            pass
        except (Exception, SystemExit) as error:
            self._runtime.accounting.blame_outside_path(error, PUSH_HANDLER + name)
        finally:
            self.is_in_handler = False
        if self._takeable is None or name in self._takeable:
            self._inbox.add(name, body, read_at, push.size, push.error)


def _apply_rule(rule: PushRule, body: Any, kept: MutableMapping[str, Any]) -> None:
    value = body if rule.source is None else dig(body, rule.source.split("."))
    if value is None:
        # Servers leave out what did not change.
        return
    if rule.keep:
        kept[rule.keep] = value
    if rule.merge:
        # A new mapping, since the old one may also be a saved reply or a push in the inbox.
        merged = _by_key(plain(kept.get(rule.merge)) or {}, rule.key)
        for key, item in _by_key(plain(value), rule.key).items():
            known = merged.get(key)
            updates_item = rule.key and isinstance(known, dict) and isinstance(item, dict)
            merged[key] = {**merged[key], **item} if updates_item else item
        kept[rule.merge] = merged


def _by_key(value: Any, key: str | None) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return {value[key]: value} if key and key in value else dict(value)
    if not isinstance(value, list) or key is None:
        raise ScriptError("merge needs a mapping, or a list together with `key`.")
    if key.isdecimal() and not isinstance(dig(value, [key], []), (list, Mapping)):
        # One item that is itself an array.
        value = [value]
    items = {_key_of(item, key): item for item in value}
    if _ABSENT in items:
        raise ScriptError(f'an item to merge has no "{key}".')
    return items


def _key_of(item: Any, key: str) -> Any:
    return dig(item, [key], _ABSENT) if isinstance(item, (list, Mapping)) else _ABSENT
