"""Reads the values of one document: checked at once, or left open where they hold `$params`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from robots.ai.binding import Filler
from robots.ai.params import OpenValue, references, substitute, uses_params, why_unknown
from robots.files import Document, Problems, Spec, validate

Keys = tuple[Any, ...]

# Any chance, time, weight or count may be 1, so it stands in while the rest of a mapping is checked.
_STAND_IN = 1


class Reader:
    """Each mistake is added to `problems`, and its value comes back as None."""

    def __init__(self, document: Document, problems: Problems, params: Mapping[str, Any] | None) -> None:
        self.document = document
        self.problems = problems
        # None where the file declares no `params`. There, a dollar is plain text.
        self._params = None if params is None else dict(params)

    def raw(self, keys: Keys) -> Any:
        return self.document.get(*keys)

    def refuse(self, keys: Keys, message: str) -> None:
        self.problems.add(self.document.locate(*keys), message)

    def check(self, annotation: Any, keys: Keys) -> Any:
        return validate(annotation, self.document, self.problems, *keys)

    def name(self, keys: Keys) -> str | None:
        """An event's name, which is the same for every owner."""
        return None if self._refuses_params(keys) else self.check(str, keys)

    def value(self, annotation: Any, keys: Keys, written: Any = None) -> Any:
        """A checked value or an OpenValue. `written` replaces what stands at `keys`."""
        written = self.raw(keys) if written is None else written
        if self._params is None:
            return self._undeclared(annotation, keys)
        used = list(references(written))
        if not used:
            document = self.document.with_value(keys, substitute(written, {}))
            return validate(annotation, document, self.problems, *keys)
        if mistakes := [why for each in used if (why := why_unknown(each, self._params))]:
            for mistake in mistakes:
                self.refuse(keys, mistake)
            return None
        key = next((key for key in reversed(keys) if isinstance(key, str)), "value")
        value = OpenValue(written, annotation, key, self.document.locate(*keys), self._params)
        # A wrong default is found now, though no owner may ever need it.
        with_defaults = Problems()
        Filler({}, with_defaults).value(value)
        for problem in with_defaults.errors:
            self.refuse(keys, problem.message)
        return None if with_defaults.errors else value

    def settings(self, spec: Any, keys: Keys) -> Any:
        """A mapping as a Spec, whose numbers may be OpenValues. Its nodes are the caller's to read."""
        document, opens = self.document, {}
        for name, field in spec.model_fields.items():
            place = (*keys, name)
            if field.annotation is Any or not list(references(self.raw(place))):
                continue
            if field.annotation in (str | None, str | list[str] | None):
                self._refuses_params(place)
            else:
                opens[name] = self.value(field.rebuild_annotation(), place)
                document = document.with_value(place, _STAND_IN)
        checked: Spec | None = validate(spec, document, self.problems, *keys)
        if checked is None or None in opens.values():
            return None
        return checked.model_copy(update=opens) if opens else checked

    def _undeclared(self, annotation: Any, keys: Keys) -> Any:
        if not uses_params(self.raw(keys)):
            return self.check(annotation, keys)
        as_text = Problems()
        value = validate(annotation, self.document, as_text, *keys)
        if as_text.errors:
            self.refuse(keys, "to use $params, list the names under `params:` at the top of the file.")
        return value

    def _refuses_params(self, keys: Keys) -> bool:
        if refused := self._params is not None and uses_params(self.raw(keys)):
            self.refuse(keys, f"`{keys[-1]}` is the same for every owner, so it cannot use $params.")
        return refused
