"""Spells learned values as the `$values` of a scenario."""

import re
from collections import Counter
from typing import Any
from urllib.parse import quote

from robots.behaviour.draws import parse_draw
from robots.behaviour.values import RESERVED_ROOTS
from robots.recording.players.learning import Players
from robots.recording.players.sessions import Form, Kind, Origin
from robots.recording.players.values import (
    Between,
    BuiltIn,
    Carried,
    Choice,
    Draw,
    Fixed,
    InText,
    NewId,
    carried_in,
)
from robots.recording.project.names import Names, identifier, short_name

_OTHER_ROOTS = ("message", "port", "position", "python", "scratch")
_SIMPLE_CHOICE = re.compile(r"[\w.-]{1,30}", re.ASCII)


class Speller:
    def __init__(self, players: Players, body_format: str | None) -> None:
        self._players, self._body_format = players, body_format
        # Set once recorded bytes had to be written as text that is not the same.
        self.has_lost_bytes = False
        self.names = Names((*RESERVED_ROOTS, *_OTHER_ROOTS))
        self._inline: dict[Origin, BuiltIn] = {}
        # What the scenario must have under `vars`.
        self.vars: dict[str, Any] = {}
        actions = players.actions.values()
        reads = Counter(
            each.origin for it in actions for each in carried_in([it.plan.template, it.cost, list(it.flags)])
        )
        reads.update(needed := [each.origin for it in actions for each in it.needs])
        # Draws that only their own message reads can all have the same name.
        self._short_lived: set[Origin] = set()
        for action in actions:
            stems = {name.partition("#")[0]: Origin("draw", name) for name in action.plan.draws}
            if action.kind.form in (Form.MESSAGE, Form.HTTP):
                self._short_lived |= set(stems.values()).difference(needed)
            for name, draw in action.plan.draws.items():
                origin, text = Origin("draw", name), random_text(draw)
                # A timer and a URL have no rows before them in which to draw.
                is_shared = reads[origin] > 1 or any(
                    isinstance(it, InText) for it in getattr(draw, "values", ())
                )
                if action.kind.form is Form.BEAT and isinstance(draw, Choice) and is_shared:
                    continue
                if action.kind.form in (Form.BEAT, Form.CONNECT):
                    if isinstance(draw, Choice) and not text:
                        self.vars[var := self.variable(origin)] = self.recorded(draw.values)
                        text = f"random.choice($vars.{var})"
                    self._inline[origin] = BuiltIn(str(text))
                elif text and reads[origin] == 1:
                    self._inline[origin] = BuiltIn(text)
        reads.update(part.origin for parts in players.copies.values() for part in parts)
        replies = (Origin("reply", kind) for kind in players.frame.opening)
        if first := next((each for each in replies if reads[each] or self._starts_stock(each)), None):
            self.names.of(first, "me")

    def _starts_stock(self, origin: Origin) -> bool:
        return self._players.stock is not None and self._players.stock.start.origin == origin

    def is_inline(self, origin: Origin) -> bool:
        return origin in self._inline

    def variable(self, origin: Origin) -> str:
        if origin.role in ("draw", "copy"):
            stem = identifier(str(origin.of).partition("#")[0])
            return self.names.of(stem if origin in self._short_lived else origin, stem)
        name = short_name(origin.of) if isinstance(origin.of, Kind) else identifier(origin.of)
        return self.names.of(origin, f"{name}_response" if origin.role == "response" else name)

    @property
    def stock(self) -> str:
        return self.names.of("the stock", "stock")

    def streaming(self, name: str) -> str:
        return self.names.of(("streaming", name), f"sending_{identifier(name)}")

    def value(self, template: Any, answering: str | None = None) -> Any:
        """`answering` is the server's heartbeat, which an answer reads as `$message`."""
        if isinstance(template, dict):
            return {self.value(key): self.value(item, answering) for key, item in template.items()}
        if isinstance(template, list):
            return [self.value(item, answering) for item in template]
        if isinstance(template, Carried) and template.origin in self._inline:
            return self.value(self._inline[template.origin])
        if isinstance(template, Carried | BuiltIn):
            return f"${self._reference(template, answering)}"
        if isinstance(template, InText):
            return self.text(template)
        return self.recorded(template.value if isinstance(template, Fixed) else template)

    def recorded(self, value: Any) -> Any:
        """So written that it is sent as it was recorded."""
        if isinstance(value, dict):
            return {self.recorded(key): self.recorded(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.recorded(item) for item in value]
        if isinstance(value, InText):
            return self.text(value)
        if not isinstance(value, bytes):
            return literal(value)
        if self._body_format in ("struct", "raw"):
            return {"hex": value.hex(" ")}
        text = value.decode(errors="replace")
        self.has_lost_bytes |= self._body_format != "protobuf" or text.encode() != value
        return literal(text)

    def text(self, value: Any, is_in_query: bool = False) -> str:
        """As a part of a longer text."""
        if isinstance(value, Carried) and value.origin in self._inline:
            return self.text(self._inline[value.origin], is_in_query)
        if isinstance(value, InText):
            parts = (Fixed(value.before), value.value, Fixed(value.after))
            return "".join(self.text(part, is_in_query) for part in parts)
        if isinstance(value, Carried | BuiltIn):
            return f"${{{self._reference(value, None)}}}"
        text = str(value.value)
        return quote(text, safe="", errors="replace") if is_in_query else text.replace("$", "$$")

    def path_and_query(self, parts: dict[str, Any]) -> str:
        steps, query = parts["path"], parts["query"]
        if isinstance(steps, Fixed):
            steps = list(map(Fixed, steps.value))
        path = "".join(f"/{self.text(each)}" for each in steps) if isinstance(steps, list) else "/"
        pairs = query.items() if isinstance(query, dict) else ()
        spelled = "&".join(f"{self.text(Fixed(key), True)}={self.text(item, True)}" for key, item in pairs)
        return f"{path}?{spelled}" if spelled else path

    def _reference(self, value: Carried | BuiltIn, answering: str | None) -> str:
        if isinstance(value, BuiltIn):
            return value.name
        is_asked = value.origin == Origin("push", answering or "")
        return ".".join(map(str, ("message" if is_asked else self.variable(value.origin), *value.path)))


def literal(value: Any) -> Any:
    """Text in which a dollar sign is only that."""
    return value.replace("$", "$$") if isinstance(value, str) else value


def random_text(draw: Draw) -> str | None:
    """The `$random` value that makes this draw, if there is one."""
    if isinstance(draw, NewId):
        return "random.uuid"
    if isinstance(draw, Between):
        if isinstance(draw.low, int) and isinstance(draw.high, int):
            return f"random.int({draw.low}..{draw.high})"
        low, high = (f"{end:.4f}".rstrip("0").rstrip(".") for end in (draw.low, draw.high))
        return f"random.float({low}..{high})"
    if isinstance(draw, Choice) and len(draw.values) > 1:
        spelled = [str(each).lower() if isinstance(each, bool) else str(each) for each in draw.values]
        if all(map(_SIMPLE_CHOICE.fullmatch, spelled)):
            text = f"choice({'|'.join(spelled)})"
            if repr(parse_draw(text).arguments) == repr(draw.values):
                return f"random.{text}"
    return None
