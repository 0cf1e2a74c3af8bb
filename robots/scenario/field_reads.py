"""The fields that rows and push rules read, checked against the layouts of packed messages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from robots.behaviour.definitions import Facts, Playbook
from robots.files import Location, quote
from robots.scenario.links import Links
from robots.wire import Protocol

# The messages that a body may come from.
Origins = list[tuple[Protocol, str]]


def check_field_reads(playbook: Playbook, named: frozenset[str], links: Links) -> None:
    """A value is checked only if nothing but messages can be stored under its name."""
    source = links.source
    protocols = [endpoint.protocol for endpoint in playbook.endpoints.values()]
    if source.problems.errors or all(protocol.spec.body != "struct" for protocol in protocols):
        return

    def pushed(names: Iterable[str]) -> Origins:
        return [(each, name) for name in names for each in playbook.protocols_of(name)]

    uses: list[tuple[Location, str, Facts]] = [
        (links.tables.written[row].locate("param"), f"row {quote(row)}: ", bound.facts)
        for row, bound in playbook.rows.items()
    ]
    uses += [(location, "", facts) for location, facts in links.uses]
    stored: list[tuple[str, Origins]] = []
    writes = Counter(name for _, _, facts in uses for name in facts.writes)
    for push, rule in playbook.push_rules.items():
        writes.update(filter(None, (rule.keep, rule.merge)))
        if rule.source and (reason := _why_missing(pushed([push]), rule.source)):
            source.error(("pushes", push, "from"), reason)
        elif rule.keep and not rule.source and not rule.key:
            stored.append((rule.keep, pushed([push])))
    for _, _, facts in uses:
        stored += [(name, pushed(facts.expected)) for name in facts.writes if facts.expected]
        if facts.called is not None:
            connection, call, reply = facts.called
            origins = _replies(playbook.endpoints[connection].protocol, call, reply)
            stored += [(name, origins) for name in facts.writes if origins]
    origins_of: dict[str, Origins] = {}
    for name, origins in stored:
        writes[name] -= 1
        origins_of.setdefault(name, []).extend(origins)
    # Thousands of rows may store a reply under one name, and thousands read the same field of it.
    why_unread = cache(lambda root, field: _why_missing(origins_of[root], field))
    for location, lead, facts in uses:
        for root, *keys in facts.reads:
            is_known = keys and root in origins_of and not writes[root] and root not in named
            if is_known and (reason := why_unread(root, ".".join(keys))):
                source.problems.add(location, f"{lead}${'.'.join([root, *keys])}: {reason}")
        for key in facts.matched:
            if reason := _why_missing(pushed(facts.expected), key):
                source.problems.add(location, f"{lead}`where` never matches: {reason}")


def _replies(protocol: Protocol, call: str, reply: str | None) -> Origins:
    """A reply that is matched by its number may have any name."""
    usual = reply or protocol.reply_name(call)
    if not (protocol.max_seq and protocol.receiving.has_names):
        return [(protocol, usual)]
    return [(protocol, name) for name in sorted(protocol.receiving.table.ids, key=usual.__ne__)]


def _why_missing(origins: Sequence[tuple[Protocol, str]], field: str) -> str:
    reasons = []
    for protocol, name in origins:
        found = protocol.field_type("receive", name, field) if protocol.spec.body == "struct" else None
        if found is None or found.kind != "missing":
            return ""
        reasons.append(found.text)
    return next((reason for reason in reasons if reason.endswith("?")), reasons[0] if reasons else "")
