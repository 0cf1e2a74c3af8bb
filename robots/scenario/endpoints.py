"""The target and the other connections."""

import re
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from robots.behaviour.definitions import MAIN, Endpoint, Facts, Gate, Reconnect
from robots.behaviour.values import getter
from robots.client.requests import Heartbeat
from robots.files import quote, suggest
from robots.scenario.filling import KNOWN_AT_LOAD, StandIn, references_at, why_unknown
from robots.scenario.gates import WrittenUrl, target_urls
from robots.scenario.heartbeats import answer_body, build_heartbeat, with_heartbeat
from robots.scenario.kcp_enet import with_kcp_and_enet
from robots.scenario.links import Links
from robots.scenario.source_addresses import build_sources
from robots.scenario.spec import ConnectionSpec, TargetSpec
from robots.system.ports import DEFAULT_PORTS
from robots.wire import Protocol, build_protocol
from robots.wire.build import MAX_BODY_SEQ
from robots.wire.protocol import SCHEMES, scheme_of
from robots.wire.socketio import SocketIoProtocol, SocketIoSpec

# The free ports that a launch hands out.
LAUNCH_PORT = re.compile(r"\$(?:\w+_)?port\b|\$\{(?:\w+_)?port\}")
_WIRE_KEYS = ("protocol", "tls", "websocket", "socketio")
_SETTING = re.compile(r"\$\$|\$\{?((?:env|vars)\.\w+)")


def build_endpoints(target: TargetSpec, variables: Mapping[str, Any], links: Links) -> dict[str, Endpoint]:
    """Those that have no mistake in their protocol."""
    source = links.source
    specs: dict[str, tuple[ConnectionSpec, tuple[Any, ...]]] = {MAIN: (target, ("target",))}
    for name in source.names("connections"):
        keys = ("connections", name)
        if name == MAIN:
            source.error(keys, f'"{MAIN}" is the name of the target. Choose another.')
            continue
        own = source.salvage(ConnectionSpec, *keys)
        inherited = {"timeout", *_WIRE_KEYS} - own.model_fields_set
        if "protocol" in own.model_fields_set:
            inherited.discard("socketio")
        elif own.socketio and not target.socketio:
            inherited.discard("protocol")
        specs[str(name)] = own.model_copy(update={key: getattr(target, key) for key in inherited}), keys
    _note_launch(links)
    endpoints = {name: _endpoint(name, spec, keys, variables, links) for name, (spec, keys) in specs.items()}
    return {name: endpoint for name, endpoint in endpoints.items() if endpoint}


def _note_launch(links: Links) -> None:
    """A launch fills its own values. Those that come from the user must exist."""
    for keys in (("target", "launch"), ("target", "metrics", "url")):
        found = _SETTING.findall(str(links.source.document.get(*keys)))
        links.value([f"${name}" for name in found if name], *keys)


def _endpoint(
    name: str, spec: ConnectionSpec, keys: tuple[Any, ...], variables: Mapping[str, Any], links: Links
) -> Endpoint | None:
    written, sources = [] if spec.url is None else [WrittenUrl(spec.url, (*keys, "url"))], None
    if isinstance(spec, TargetSpec):
        written = target_urls(spec, links.source)
        sources = build_sources(spec.source_addresses, variables, links.source)
        spec = spec.model_copy(update={"url": written[0].url if written else None})
    locate = links.routine(spec.locate, *keys, "locate")
    handshake = links.routine(spec.handshake, *keys, "handshake")
    beat_keys = (*keys, "heartbeat")
    heartbeat = build_heartbeat(name, spec.heartbeat, beat_keys, links) if spec.heartbeat else None
    links.value(spec.websocket.headers, *keys, "websocket", "headers")
    protocol = _protocol(spec, keys, links)
    if spec.transport and spec.socketio:
        links.source.error(
            (*keys, "transport"), "`transport` has no effect: Socket.IO runs over a WebSocket."
        )
    elif protocol and spec.transport:
        protocol = _with_layer(protocol, spec.transport, (*keys, "transport"), links)
    if protocol:
        protocol = with_kcp_and_enet(protocol, spec, keys, links)
    if protocol and spec.heartbeat:
        protocol = with_heartbeat(protocol, spec.heartbeat, beat_keys, links)
    if spec.socketio:
        # Its handshake says for how long the server may be silent.
        heartbeat = heartbeat or Heartbeat()
    urls = [_url(each.url, protocol, each.keys, variables, links) for each in written]
    if protocol is None or not urls:
        return None
    for url in {scheme_of(url): url for url in urls}.values():
        _check_transport(spec, url, protocol, keys, links)
    return Endpoint(
        name=name,
        url=urls[0],
        protocol=protocol,
        timeout_s=spec.timeout,
        locate=locate,
        handshake=handshake,
        heartbeat=heartbeat,
        reconnect=Reconnect(spec.reconnect.limit, spec.reconnect.backoff, spec.reconnect.on_timeout),
        server_closes=spec.server_closes,
        gates=tuple(
            Gate(each.gate, url, each.weight, each.keys)
            for each, url in zip(written, urls, strict=True)
            if each.gate
        ),
        sources=sources,
    )


def _protocol(spec: ConnectionSpec, keys: tuple[Any, ...], links: Links) -> Protocol | None:
    source, plugins = links.source, links.imported.plugins

    def owner(key: str) -> tuple[Any, ...]:
        return keys if key in source.names(*keys) else ("target",)

    needs_plugins = spec.protocol.codec or spec.protocol.transforms
    if not all(source.is_sound(*owner(key), key) for key in _WIRE_KEYS) or (
        needs_plugins and not links.imported.is_complete
    ):
        return None
    with source.problems.collecting():
        protocol = build_protocol(
            spec.protocol,
            tls=spec.tls,
            websocket=spec.websocket,
            folder=source.folder,
            encoding_of=source.encodings.of,
            codecs=plugins.of("codec"),
            transforms=plugins.of("transform"),
            locate=lambda key, *below: source.locate(*owner(key), key, *below),
        )
        source.files.extend(protocol.files)
        if spec.socketio:
            protocol = _socketio(protocol, spec.socketio, (*owner("socketio"), "socketio"), links)
        for (key, *below), mistake in protocol.check_settings():
            source.error((*owner(key), key, *below), mistake)
        for location, message in protocol.warnings:
            source.problems.warn(location, message)
        return protocol
    return None


def _with_layer(protocol: Protocol, name: str, keys: tuple[Any, ...], links: Links) -> Protocol:
    layers = links.imported.plugins.of("transport")
    if name not in layers and links.imported.is_complete:
        hint = (
            suggest(name, layers)
            or " Mark a subclass of `Transport` with `@transport`, in a file of `plugins`."
        )
        links.source.error(keys, f"no plug-in defines the transport {quote(name)}.{hint}")
    return replace(protocol, layer=layers.get(name))


def _socketio(declared: Protocol, spec: SocketIoSpec, keys: tuple[Any, ...], links: Links) -> Protocol:
    """Raises InputError."""
    location = links.source.locate(*keys, "auth")
    links.uses.append((location, Facts(reads=references_at(location, spec.auth))))
    acks = {name: answer_body(body, (*keys, "acks", name), links) for name, body in spec.acks.items()}
    shared = {each.name: getattr(declared, each.name) for each in fields(declared)}
    protocol = SocketIoProtocol(
        **{**shared, "max_seq": MAX_BODY_SEQ, "warnings": ()},
        socketio=spec,
        fill_auth=getter(spec.auth),
        fill_acks={name: fill for name, fill in acks.items() if fill},
    )
    for name in (*spec.acks, *spec.manual_acks):
        for mistake in protocol.check_incoming(name):
            links.source.error(keys, mistake)
    return protocol


def _check_transport(
    spec: ConnectionSpec, url: str, protocol: Protocol, keys: tuple[Any, ...], links: Links
) -> None:
    """Settings that need a WebSocket."""
    if scheme_of(url) not in SCHEMES or scheme_of(url) in ("ws", "wss"):
        return
    if spec.websocket.compression and "websocket" in links.source.names(*keys):
        reason = "`compression` is for ws:// and wss://. Elsewhere, use `transforms: [zlib]`."
        links.source.error((*keys, "websocket", "compression"), reason)
    if spec.heartbeat and spec.heartbeat.bare and protocol.sending.layout.position("id") is not None:
        reason = "`bare` needs a WebSocket here, since every frame's header has an id."
        links.source.error((*keys, "heartbeat", "bare"), reason)


def _url(
    url: str, protocol: Protocol | None, keys: tuple[Any, ...], variables: Mapping[str, Any], links: Links
) -> str:
    """Check a URL as far as it is known. One that needs nothing but `$vars` comes back filled."""
    source = links.source
    refuse = partial(source.error, keys)
    if LAUNCH_PORT.search(url) and source.document.get("target", "launch") is None:
        refuse(f"{quote(url)} uses a port that only `launch` gives. Write the port's number.")
    preview = LAUNCH_PORT.sub("1", url)
    links.value(preview, *keys)
    with source.problems.collecting():
        found = references_at(source.locate(*keys), preview)
        is_known = all(each[0] in KNOWN_AT_LOAD and not why_unknown(each, variables) for each in found)
        if is_known:
            preview = str(StandIn(variables).fill(preview))
            if found and all(each[0] == "vars" for each in found) and not LAUNCH_PORT.search(url):
                url = preview
        mistakes = protocol.check_url(preview) if protocol and (is_known or preview[0] != "$") else []
        if is_known and not mistakes:
            mistakes = _address_mistakes(LAUNCH_PORT.sub("1", preview))
        for mistake in mistakes:
            refuse(f"{quote(url)}: {mistake}")
    if keys == ("target", "url"):
        return url
    # Only robots fill in this URL, and inside text they read only names in braces.
    return LAUNCH_PORT.sub(lambda port: f"${{{port[0].strip('${}')}}}", url)


def _address_mistakes(url: str) -> list[str]:
    try:
        parts = urlsplit(url)
        if "$" in parts.netloc:
            return ["inside text, a value is written ${like.this}."]
        if not parts.hostname:
            return ["the URL needs a host, as in tcp://127.0.0.1:7000."]
        if not parts.port and parts.scheme in SCHEMES and parts.scheme not in DEFAULT_PORTS:
            return [f"the URL needs a port, as in {parts.scheme}://127.0.0.1:7000."]
    except ValueError as error:
        return [f"this is not an address ({error})."]
    return []
