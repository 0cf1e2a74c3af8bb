"""The `kcp` and `enet` keys of a connection. Another connection does not inherit them."""

from dataclasses import replace
from typing import Any

from robots.behaviour.definitions import MAIN, Playbook
from robots.behaviour.values import getter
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


def check_enet_messages(playbook: Playbook, links: Links) -> None:
    """Each must be one that the connection sends."""
    facts = [*(row.facts for row in playbook.rows.values()), *(each for _, each in links.uses)]
    for connection, endpoint in playbook.endpoints.items():
        protocol = endpoint.protocol
        if not protocol.enet.messages:
            continue
        keys = ("target",) if connection == MAIN else ("connections", connection)
        sent = {name for each in facts for on, name, _ in each.messages if on == connection}
        # Python may send a name that stands nowhere, but only one that has an id, if there are ids.
        is_open_ended = bool(playbook.plugin_files or playbook.open_ended)
        ids = protocol.sending.table.ids
        possible = sent | ({*ids, *links.unchecked_words()} if is_open_ended else set())
        for name in protocol.enet.messages.keys() - possible:
            report = links.source.problems.warn if is_open_ended and not ids else links.source.problems.add
            report(
                links.source.locate(*keys, "enet", "messages", name),
                f"this has no effect: nothing sends {quote(name)} on this connection.{suggest(name, sent)}",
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
