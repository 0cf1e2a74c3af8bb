"""Values that several replies or pushes renew, such as a game's state or a token that changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, takewhile

from robots.recording.players.bodies import ABSENT, Path, at, last_name
from robots.recording.players.sessions import Origin, Session
from robots.recording.players.values import Carried


class Copies:
    """A copy is one variable that holds the same part of whichever of its sources came last."""

    def __init__(self, sessions: list[Session], barred: list[Origin]) -> None:
        self._sessions, self._numbers = sessions, count()
        self._offered: dict[frozenset[Carried], Origin] = {}
        self.sources: dict[Origin, list[Carried]] = {}
        # A push has one rule, which keeps either all of it or the part that a copy takes.
        self._pushes: dict[Origin, Origin | None] = dict.fromkeys(barred)

    def offer(self, found: Iterable[Carried]) -> Iterator[Carried]:
        """Joins the sources whose paths end alike. Such a copy lasts only if it is taken."""
        groups: dict[str, list[Carried]] = defaultdict(list)
        for source in found:
            if source.origin.role in ("reply", "push") and source.path and isinstance(source.path[-1], str):
                groups[source.path[-1]].append(source)
        for group in groups.values():
            # The first path of each origin, and then every other reply that has one of those paths.
            paths = {each.origin: each.path for each in reversed(group)}
            paths = {**dict(self._others_with(set(paths.values()))), **paths}
            if len(paths) > 1:
                ends = zip(*(reversed(path) for path in paths.values()), strict=False)
                shared = len(list(takewhile(lambda keys: len(set(keys)) == 1, ends)))
                parts = frozenset(Carried(origin, path[:-shared]) for origin, path in paths.items())
                yield Carried(self._copy(parts), group[0].path[-shared:])

    def is_free(self, origin: Origin) -> bool:
        return all(self._pushes.get(push, origin) == origin for push in self._pushes_of(origin))

    def is_read(self, push: Origin) -> bool:
        return self._pushes.get(push) is not None

    def take(self, origin: Origin) -> None:
        self._pushes.update(dict.fromkeys(self._pushes_of(origin), origin))
        if origin.role == "copy":
            self.sources[origin] = self._parts(origin)

    def drop_offers(self) -> None:
        for parts, origin in list(self._offered.items()):
            if origin not in self.sources:
                del self._offered[parts]
                for session in self._sessions:
                    del session.received[origin]

    def _parts(self, origin: Origin) -> list[Carried]:
        return sorted(next(parts for parts, each in self._offered.items() if each == origin), key=repr)

    def _pushes_of(self, origin: Origin) -> list[Origin]:
        origins = [each.origin for each in self._parts(origin)] if origin.role == "copy" else [origin]
        return [each for each in origins if each.role == "push"]

    def _others_with(self, paths: set[Path]) -> Iterator[tuple[Origin, Path]]:
        for session in self._sessions:
            for origin, received in session.received.items():
                if origin.role == "reply":
                    yield from ((origin, path) for path in paths if at(received[0].body, path) is not ABSENT)

    def _copy(self, parts: frozenset[Carried]) -> Origin:
        if parts not in self._offered:
            names = sorted({last_name(each.path) for each in parts} - {"", "args"})
            name = f"{names[0] if names else 'latest'}#{next(self._numbers)}"
            origin = self._offered[parts] = Origin("copy", name)
            for session in self._sessions:
                copied = (
                    received._replace(body=body)
                    for part in parts
                    for received in session.received.get(part.origin, ())
                    if (body := at(received.body, part.path)) is not ABSENT
                )
                session.received[origin] = sorted(copied, key=lambda each: each.order)
        return self._offered[parts]
