"""Whether the target is its `url` or its `gates`. The command line's choice replaces the file's."""

from typing import Any, NamedTuple

from robots.scenario.settings import apply_host
from robots.scenario.source import Source
from robots.scenario.spec import TargetSpec

_URL, _GATES = ("target", "url"), ("target", "gates")


class WrittenUrl(NamedTuple):
    url: str
    keys: tuple[Any, ...]
    # None for the target's own `url`.
    gate: str | None = None
    weight: float = 1.0


def target_urls(target: TargetSpec, source: Source) -> list[WrittenUrl]:
    """Those that robots play on. None after a mistake."""
    if not all(source.is_sound(*keys) for keys in (_URL, _GATES)):
        return []
    gates = [
        WrittenUrl(gate.url, _keys_of(place, source), name, gate.weight)
        for place, (name, gate) in enumerate((target.gates or {}).items())
        if gate.weight
    ]
    if target.url and gates:
        url_from, gates_from = (str(source.locate(*keys).file) for keys in (_URL, _GATES))
        if url_from == "--host":
            as_one = source.document.with_value(_URL, gates[0].url)
            return [WrittenUrl(apply_host(as_one, target.url).get(*_URL), _URL)]
        if url_from.startswith("--") == gates_from.startswith("--"):
            source.error(_GATES, 'give the target a "url" or "gates", not both.')
            return []
        return gates if gates_from.startswith("--") else [WrittenUrl(target.url, _URL)]
    if not (target.url or gates) and isinstance(source.document.get("target"), dict):
        source.error(("target",), 'target needs "url" or "gates".')
    return [WrittenUrl(target.url, _URL)] if target.url else gates


def _keys_of(place: int, source: Source) -> tuple[Any, ...]:
    names = source.names(*_GATES)
    keys = (*_GATES, names[place] if names else place)
    return (*keys, "url") if source.names(*keys) else keys
