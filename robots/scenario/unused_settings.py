"""Settings of a connection that nothing in the scenario can use.

A connection inherits the target's `protocol`, `tls` and `websocket`, so one use anywhere is enough.
"""

from itertools import product

from robots.behaviour.definitions import MAIN, Endpoint, Playbook
from robots.files import quote, suggest
from robots.scenario.kcp_enet import check_kcp_and_enet
from robots.scenario.links import Links
from robots.wire import TlsSpec, WebSocketSpec
from robots.wire.extras import EXTRA_SCHEMES
from robots.wire.names import Renaming
from robots.wire.protocol import SCHEMES

Keys = tuple[str, ...]


def check_unused_settings(playbook: Playbook, links: Links) -> None:
    source = links.source
    # After another mistake, a setting may only seem to have no use.
    if source.problems.errors:
        return
    has_python = bool(playbook.plugin_files)
    may_use_https = has_python or any(row.op == "http" for row in playbook.rows.values())
    for keys, users in _users_of("tls", playbook, links).items():
        is_used = _may_use(("tls", "wss"), users, links) or (may_use_https and keys[0] == "target")
        if users[0].protocol.tls != TlsSpec() and not is_used:
            source.error(keys, "`tls` has no effect: the URL is not tls:// or wss://.")
    for keys, users in _users_of("websocket", playbook, links).items():
        if users[0].protocol.websocket != WebSocketSpec() and not _may_use(("ws", "wss"), users, links):
            source.error(keys, "`websocket` has no effect: the URL is not ws:// or wss://.")
    for endpoint, scheme in product(playbook.endpoints.values(), EXTRA_SCHEMES):
        keys = _keys_of(endpoint.name)
        if scheme in source.names(*keys) and not _may_use((scheme,), [endpoint], links):
            source.error((*keys, scheme), f"`{scheme}` has no effect: the URL is not {scheme}://.")
    check_kcp_and_enet(playbook, links)
    if not (has_python or playbook.open_ended):
        for keys, users in _users_of("protocol", playbook, links).items():
            _check_replies(keys, users, playbook, links)


def _keys_of(connection: str) -> Keys:
    return ("target",) if connection == MAIN else ("connections", connection)


def _users_of(key: str, playbook: Playbook, links: Links) -> dict[Keys, list[Endpoint]]:
    """The connections, by the place where their value of this key is written."""
    users: dict[Keys, list[Endpoint]] = {}
    for name, endpoint in playbook.endpoints.items():
        owner = name if key in links.source.names(*_keys_of(name)) else MAIN
        users.setdefault((*_keys_of(owner), key), []).append(endpoint)
    return users


def _may_use(schemes: tuple[str, ...], users: list[Endpoint], links: Links) -> bool:
    """A URL from a `$value` or from the command line may have another scheme in another run."""
    for endpoint in users:
        for keys in [gate.keys for gate in endpoint.gates] or [(*_keys_of(endpoint.name), "url")]:
            scheme = str(links.source.document.get(*keys)).partition("://")[0].lower()
            if (
                scheme in schemes
                or scheme not in SCHEMES
                or str(links.source.locate(*keys).file).startswith("--")
            ):
                return True
    return False


def _check_replies(keys: Keys, users: list[Endpoint], playbook: Playbook, links: Links) -> None:
    """Against what rows send, unless the protocol lists its messages and was checked against those."""
    protocol, connections = users[0].protocol, {endpoint.name for endpoint in users}
    if protocol.sending.table.ids or protocol.spec.body == "protobuf":
        return
    facts = [*(row.facts for row in playbook.rows.values()), *(each for _, each in links.uses)]
    sent = {name for each in facts for connection, name, _ in each.messages if connection in connections}
    used = set(map(Renaming(protocol.spec.replies).rule_for, sent))
    for rule in protocol.spec.replies:
        if rule not in used:
            message = (
                f"this rule of `replies` has no effect: no row sends {quote(rule)}.{suggest(rule, sent)}"
            )
            links.source.error((*keys, "replies", rule), message)
