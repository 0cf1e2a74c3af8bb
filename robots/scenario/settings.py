"""`--set` and `--host`: changes to a scenario from the command line."""

from collections.abc import Sequence
from typing import Any

from robots.files import Document, InputError, Location, Problems, parse_yaml, quote, suggest
from robots.files.specs import known_keys
from robots.scenario.spec import ScenarioSpec

# The user names the entries of these, so a new name is a slip rather than a new entry.
_NAMED_BY_USER = ("robots", "states", "connections")
# What a setting takes the place of, since a scenario cannot have both.
_RIVALS = {
    "load.users": ("load.stages", "load.arrivals"),
    "load.stages": ("load.users", "load.spawn_rate", "load.duration", "load.arrivals"),
    "load.arrivals": ("load.users", "load.spawn_rate", "load.stages"),
    "load.arrivals.rate": ("load.arrivals.stages",),
    "load.arrivals.stages": ("load.arrivals.rate", "load.duration"),
}


def apply_settings(document: Document, settings: Sequence[str], problems: Problems) -> Document:
    for setting in settings:
        dotted, equals, text = setting.partition("=")
        origin = Location(f"--set {dotted}")
        with problems.collecting():
            if not equals:
                raise InputError.at(origin, "write it as KEY=VALUE, such as load.users=100.")
            keys = _resolve(dotted.strip(), document, origin)
            # A var that holds text stays text, so that `007` or `a: b` arrives as it was typed.
            is_text = keys[0] == "vars" and isinstance(document.get(*keys), str)
            document = _without_rivals(document, keys).with_value(
                keys, text if is_text else parse_yaml(text, origin), origin
            )
    return document


def apply_host(document: Document, host: str) -> Document:
    """Point the target at `host`, with no launch. A bare `name:port` keeps the scenario's scheme and path."""
    written = document.get("target", "url")
    if "://" not in host and isinstance(written, str) and "://" in written:
        scheme, _, rest = written.partition("://")
        _, slash, path = rest.partition("/")
        host = f"{scheme}://{host}" + ("" if "/" in host else slash + path)
    if host.lower().startswith(("ws://", "wss://")) and isinstance(written, str) and "?" not in host:
        # These say which service is meant and who the robot is, and not where the server is.
        address, mark, query = written.partition("?")
        _, slash, path = address.partition("://")[2].partition("/")
        host += ("" if host.count("/") > 2 else slash + path) + mark + query
    document = document.with_value(("target", "launch"), None)
    return document.with_value(("target", "url"), host, Location("--host"))


def _without_rivals(document: Document, keys: tuple[Any, ...]) -> Document:
    for length in range(len(keys)):
        for rival in _RIVALS.get(".".join(map(str, keys[: length + 1])), ()):
            *above, name = rival.split(".")
            if isinstance(parent := document.get(*above), dict) and name in parent:
                document = document.with_value(tuple(above), {k: v for k, v in parent.items() if k != name})
    return document


def _resolve(dotted: str, document: Document, origin: Location) -> tuple[Any, ...]:
    steps = dotted.split(".")
    if steps[0] not in known_keys(ScenarioSpec):
        if steps[0] not in _entries(document.get("vars")):
            advice = _advice(dotted, document)
            raise InputError.at(origin, f"{quote(steps[0])} is neither a scenario key nor in `vars`.{advice}")
        steps.insert(0, "vars")
    keys: tuple[Any, ...] = ()
    while steps:
        allowed = known_keys(ScenarioSpec, keys)
        value = document.get(*keys)
        entries = {**dict(zip(allowed, allowed, strict=True)), **_entries(value)}
        # A name may hold dots itself, as in thresholds.shop.buy.
        length = next((n for n in range(len(steps), 0, -1) if ".".join(steps[:n]) in entries), 0)
        if length:
            keys, steps = (*keys, entries[".".join(steps[:length])]), steps[length:]
        elif allowed or keys[0] == "vars" or keys[-1] in _NAMED_BY_USER or not isinstance(value, dict | None):
            parent = ".".join(map(str, keys))
            raise InputError.at(origin, f"{parent} has no {quote(steps[0])}.{suggest(steps[0], entries)}")
        else:
            return (*keys, ".".join(steps))
    return keys


def _entries(value: Any) -> dict[str, Any]:
    """The keys or indexes of a value, by how they are typed."""
    keys = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    return {str(key): key for key in keys}


def _advice(dotted: str, document: Document) -> str:
    sections = known_keys(ScenarioSpec)
    for section in sections:
        if dotted in known_keys(ScenarioSpec, [section]):
            return f' Did you mean "{section}.{dotted}"?'
    return suggest(dotted.partition(".")[0], [*_entries(document.get("vars")), *sections])
