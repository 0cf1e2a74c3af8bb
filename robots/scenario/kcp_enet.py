"""The `kcp` and `enet` keys of a connection. Another connection does not inherit them."""

from dataclasses import replace
from typing import Any

from robots.behaviour.definitions import MAIN, Endpoint, Playbook, rows_from
from robots.behaviour.values import getter, references
from robots.files import quote, suggest
from robots.scenario.filling import KNOWN_AT_LOAD, StandIn, references_at, why_unknown
from robots.scenario.links import Links
from robots.scenario.spec import ConnectionSpec
from robots.wire import Protocol
from robots.wire.extras import EXTRA_SCHEMES, why_not_installed
from robots.wire.kcp_spec import as_u32

Keys = tuple[Any, ...]


def with_kcp_and_enet(protocol: Protocol, spec: ConnectionSpec, keys: Keys, links: Links) -> Protocol:
    source = links.source
    written = [key for key in EXTRA_SCHEMES if key in source.names(*keys)]
    if not written or not all(source.is_sound(*keys, key) for key in written):
        return protocol
    # A scheme that is known at load is checked with its URL.
    if spec.url and spec.url.startswith("$") and not spec.url.lstrip("${").startswith(("vars.", "env.")):
        for key in written:
            if reason := why_not_installed(key):
                source.error((*keys, key), reason)
    if spec.kcp.after_handshake and spec.handshake is None:
        reason = "`after_handshake` needs a `handshake`: the path that runs over plain UDP."
        source.error((*keys, "kcp", "after_handshake"), reason)
    if spec.kcp.stream and not protocol.codec and protocol.receiving.layout.length_at is None:
        reason = "with `stream`, the protocol needs a `header` with a length field, or a `codec`."
        source.error((*keys, "kcp", "stream"), reason)
    return replace(
        protocol,
        kcp=spec.kcp,
        enet=spec.enet,
        fill_conv=_filling(spec.kcp.conv, (*keys, "kcp", "conv"), links),
        fill_connect_data=_filling(spec.enet.connect_data, (*keys, "enet", "connect_data"), links),
    )


def check_kcp_and_enet(playbook: Playbook, links: Links) -> None:
    """What only the whole scenario shows."""
    for connection, endpoint in playbook.endpoints.items():
        keys = ("target",) if connection == MAIN else ("connections", connection)
        if endpoint.protocol.enet.messages:
            _check_messages(endpoint, (*keys, "enet", "messages"), playbook, links)
        if not endpoint.protocol.kcp.after_handshake:
            _check_conv_is_known(endpoint, (*keys, "kcp", "conv"), playbook, links)


def _check_messages(endpoint: Endpoint, keys: Keys, playbook: Playbook, links: Links) -> None:
    facts = [*(row.facts for row in playbook.rows.values()), *(each for _, each in links.uses)]
    sent = {name for each in facts for on, name, _ in each.messages if on == endpoint.name}
    # Python may send a name that stands nowhere, but only one that has an id, if there are ids.
    is_open_ended = bool(playbook.plugin_files or playbook.open_ended)
    ids = endpoint.protocol.sending.table.ids
    possible = sent | ({*ids, *links.unchecked_words()} if is_open_ended else set())
    report = links.source.problems.warn if is_open_ended and not ids else links.source.problems.add
    for name in endpoint.protocol.enet.messages:
        if name not in possible:
            reason = f"this has no effect: nothing sends {quote(name)} on this connection."
            report(links.source.locate(*keys, name), reason + suggest(name, sent))


def _check_conv_is_known(endpoint: Endpoint, keys: Keys, playbook: Playbook, links: Links) -> None:
    if not isinstance(endpoint.handshake, str):
        return
    own = {row.id for row in rows_from([endpoint.handshake], playbook.rows)}
    for root, *_ in references(endpoint.protocol.kcp.conv):
        writers = {row.id for row in playbook.rows.values() if root in row.facts.writes}
        if writers and writers <= own and root not in links.unchecked_words():
            links.source.error(
                keys,
                f"only the handshake keeps {quote(root)}, and KCP starts before it. "
                "If that runs over plain UDP, add `after_handshake: true`.",
            )


def _filling(value: int | str | None, keys: Keys, links: Links) -> Any:
    """What gives a robot the value, if there is one."""
    source = links.source
    if isinstance(value, str):
        links.value(value, *keys)
    with source.problems.collecting():
        found, variables = references_at(source.locate(*keys), value), source.document.get("vars") or {}
        if value and all(each[0] in KNOWN_AT_LOAD and not why_unknown(each, variables) for each in found):
            try:
                as_u32(StandIn(variables).fill(value))
            except ValueError as error:
                source.error(keys, f"{keys[-1]}: {error}.")
        return None if value is None else getter(value)
    return None
