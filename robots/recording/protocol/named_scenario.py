"""The protocol of a scenario that the user names, with all that a new project needs to use it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robots.files import InputError, Location, Problems, load_yaml, validate
from robots.recording.protocol.project_files import ProjectFiles
from robots.scenario.encodings import Encodings
from robots.scenario.filling import fill_settings
from robots.scenario.finding import find_scenario
from robots.scenario.importing import import_plugins
from robots.scenario.source import Source
from robots.scenario.spec import ScenarioSpec, TargetSpec
from robots.wire import Protocol, build_protocol

_TAKEN = ("protocol", "socketio", "websocket", "tls", "kcp")
_VARIABLE = re.compile(r"\$\{?vars\.(\w+)")
_PLUGIN_KINDS = ("codec", "transform")


@dataclass
class NamedScenario:
    path: Path
    target: TargetSpec
    protocol: Protocol
    variables: dict[str, Any]
    # As they are written, with `$env` and `$vars` not filled in.
    settings: dict[str, Any]
    top_level: dict[str, Any]
    files: dict[str, Path]


def load_named_scenario(given: Path) -> NamedScenario:
    """Only what the protocol needs is read, so the scenario may have no robots yet. Raises InputError."""
    path, problems = find_scenario(given), Problems()
    document = load_yaml(path, problems)
    if not isinstance(document.get("target"), dict):
        raise InputError.at(Location(path), "a scenario needs a `target` to give a protocol.")
    written = {key: document.get(key) for key in ("vars", "plugins", "encoding") if document.get(key)}
    settings = {key: value for key, value in document.get("target").items() if key in _TAKEN}
    more = {key: value for key, value in document.get("target").items() if key in ("url", "heartbeat")}
    if document.get("target", "transport"):
        message = "recorded traffic cannot be read through a `transport` plug-in."
        raise InputError.at(document.locate("target", "transport"), message)
    needed = set(_VARIABLE.findall(str((settings, more, written.get("plugins")))))
    has_plugins = any(document.get("target", "protocol", key) for key in ("codec", "transforms"))
    # A plug-in may read any of them.
    variables = written.pop("vars", {})
    variables = {key: variables[key] for key in variables if has_plugins or key in needed}
    kept = {**written, "vars": variables, "target": {"url": "", **more, **settings}}
    source = Source(document.with_value((), kept), path.parent, problems)
    fill_settings(source)
    target = validate(TargetSpec, source.document, problems, "target")
    problems.raise_if_any()
    assert target is not None
    spec = source.salvage(ScenarioSpec)
    plugins = _protocol_plugins(spec.plugins if has_plugins else (), target, source)
    imported = import_plugins(plugins, source)
    problems.raise_if_any()
    encodings = (
        Encodings(by_file=spec.encoding)
        if isinstance(spec.encoding, dict)
        else Encodings(shared=spec.encoding)
    )
    protocol = build_protocol(
        target.protocol,
        tls=target.tls,
        websocket=target.websocket,
        folder=path.parent,
        encoding_of=encodings.of,
        codecs=imported.plugins.of("codec"),
        transforms=imported.plugins.of("transform"),
        locate=lambda *keys: source.locate("target", *keys),
    )
    moves = ProjectFiles(path.parent, [*source.files, *protocol.files])
    top_level = {
        "vars": variables,
        "secrets": document.get("secrets"),
        "plugins": [moves.name_of(name) if name.endswith(".py") else name for name in plugins],
        "encoding": moves.encoding(written.get("encoding")),
    }
    top_level = {key: value for key, value in top_level.items() if value}
    return NamedScenario(path, target, protocol, spec.vars, moves.settings(settings), top_level, moves.files)


def _protocol_plugins(names: tuple[str, ...], target: TargetSpec, source: Source) -> tuple[str, ...]:
    """The others have ops and push handlers, which belong to the old scenario's rows."""
    wanted = {target.protocol.codec, *target.protocol.transforms}

    def defined(name: str) -> Iterator[str]:
        alone = Source(source.document, source.folder, source.problems)
        plugins = import_plugins((name,), alone).plugins
        return (each for kind in _PLUGIN_KINDS for each in plugins.of(kind))

    return tuple(name for name in names if not wanted.isdisjoint(defined(name)))
