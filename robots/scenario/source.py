"""A scenario file while it is being checked."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from robots.files import Document, InputError, Location, Problems, Spec, quote, validate
from robots.files.disk import suggest_file
from robots.files.problems import closest
from robots.files.specs import known_keys
from robots.scenario.encodings import Encodings

S = TypeVar("S", bound=Spec)


@dataclass
class Source:
    """One mistake must not hide the next, nor be reported again as its own consequences.

    So the checks go on with whatever is valid, and hold back where `is_sound` says that a part is not.
    """

    document: Document
    folder: Path
    problems: Problems
    files: list[Path] = field(default_factory=list)
    encodings: Encodings = field(default_factory=Encodings)
    _flawed: set[tuple[Any, ...]] = field(default_factory=set)

    def locate(self, *keys: Any) -> Location:
        return self.document.locate(*keys)

    def error(self, keys: tuple[Any, ...], message: str) -> None:
        self.problems.add(self.locate(*keys), message)

    def warn(self, keys: tuple[Any, ...], message: str) -> None:
        self.problems.warn(self.locate(*keys), message)

    def need_file(self, name: str, what: str, *keys: Any) -> Path:
        """The file that the scenario names under `keys`. Raises InputError."""
        path = self.folder / name
        if not path.is_file():
            raise InputError.at(self.locate(*keys), f"there is no {what} {quote(name)}.{suggest_file(path)}")
        self.files.append(path)
        return path

    def names(self, *keys: Any) -> list[Any]:
        """The keys of the mapping under `keys`, as they are written."""
        mapping = self.document.get(*keys)
        return list(mapping) if isinstance(mapping, dict) else []

    def salvage(self, model: type[S], *keys: Any) -> S:
        """The part under `keys`, with the default (or None) for each field that has a mistake."""
        if (whole := validate(model, self.document, _Unheard(), *keys)) is not None:
            return whole
        self._flawed.add(keys)
        written = self.names(*keys)
        known = known_keys(model)
        misspelt = {closest(key, known) for key in written if key not in known}
        values: dict[str, Any] = {}
        for (name, about), key in zip(model.model_fields.items(), known, strict=True):
            if key in written:
                values[name] = validate(about.rebuild_annotation(), self.document, _Unheard(), *keys, key)
            if values.get(name) is None:
                values[name] = None if about.is_required() else about.get_default(call_default_factory=True)
                if key in written or key in misspelt or about.is_required():
                    self._flawed.add((*keys, key))
        return model.model_construct(set(written), **values)

    def is_sound(self, *keys: Any) -> bool:
        """Whether `salvage` found this part, or this field of a part, free of mistakes."""
        return keys not in self._flawed


class _Unheard(Problems):
    """For a second look at what has been reported already."""

    def add(self, location: Location, message: str) -> None:
        pass
