"""Checks of what rows, guards and pushes refer to, against the scenario as a whole."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain

from robots.behaviour import RESERVED_ROOTS
from robots.behaviour.definitions import MAIN, Facts, Playbook, Row
from robots.behaviour.values import Reference
from robots.behaviour.walking import POSITION
from robots.files import Location, quote, suggest
from robots.scenario.accounts import column_names
from robots.scenario.endpoints import LAUNCH_PORT
from robots.scenario.filling import StandIn, why_unknown
from robots.scenario.links import Links


def check_references(playbook: Playbook, named: frozenset[str], links: Links) -> None:
    checker = _Checker(playbook, named, links)
    for row, written in links.tables.written.items():
        for column, target in (("next", written.spec.next), ("on_error", written.spec.on_error)):
            if target is not None and links.lacks_row(target):
                checker.refuse_exit(row, target, written.locate(column))
    for row, bound in playbook.rows.items():
        locate = partial(links.tables.written[row].locate, "param")
        for target in filter(links.lacks_row, (*bound.facts.jumps, *bound.facts.subpaths)):
            checker.refuse_exit(row, target, locate())
        checker.check_facts(bound.facts, locate, row)
    for location, facts in links.uses:
        checker.check_facts(facts, partial(replace, location))
    for name in {**playbook.push_rules, **playbook.push_measures}:
        checker.check_push(name, links.source.locate("pushes", name))
    for name in playbook.push_handlers:
        checker.check_push(name, links.source.locate("plugins"))


def used_columns(rows: Mapping[str, Row], links: Links) -> list[str]:
    """Each COLUMN of `$account.COLUMN`."""
    reads = (read for facts in _all_facts(rows, links) for read in facts.reads)
    return list(dict.fromkeys(read[1] for read in reads if read[0] == "account" and len(read) > 1))


def _all_facts(rows: Mapping[str, Row], links: Links) -> list[Facts]:
    return [*(row.facts for row in rows.values()), *(facts for _, facts in links.uses)]


class _Checker:
    def __init__(self, playbook: Playbook, named: frozenset[str], links: Links) -> None:
        self._playbook = playbook
        self._links = links
        self._source = source = links.source
        self._connections = [MAIN, *map(str, source.names("connections"))]
        self._stored = {name for facts in _all_facts(playbook.rows, links) for name in facts.writes}
        self._stored |= {rule.keep or rule.merge or "" for rule in playbook.push_rules.values()}
        if playbook.walking:
            self._stored.add(POSITION)
        self._called = {name for facts in _all_facts(playbook.rows, links) for name in facts.calls}
        self._named = named
        self._known = StandIn(playbook.vars).known
        # Many rows read the same values, and a suggestion is slow to find.
        self._why_unreadable = cache(self._find_why_unreadable)
        self._suggest_stored = cache(lambda root: suggest(root, chain(self._stored, RESERVED_ROOTS)))

    def refuse_exit(self, row: str, target: str, location: Location) -> None:
        advice = suggest(target, filter(row.__ne__, self._links.tables.written))
        advice = " 0 ends a path." if target.lower() in ("end", "stop") else advice
        message = f"row {quote(row)} goes to {quote(target)}, which does not exist.{advice}"
        self._source.problems.add(location, message)

    def check_facts(self, facts: Facts, locate: Callable[[], Location], row: str | None = None) -> None:
        if facts.files:
            self._source.files.extend(self._source.folder / name for name in facts.files)
        for report, message in self._findings(facts):
            report(locate(), message if row is None else f"row {quote(row)}: {message}")

    def check_push(self, name: str, location: Location) -> None:
        for mistake in self._why_never_received(name):
            self._source.problems.add(location, mistake)

    def _findings(self, facts: Facts) -> Iterator[tuple[Callable[[Location, str], None], str]]:
        problems = self._source.problems
        late = [mistake for check in facts.late_checks for mistake in check(self._known)]
        for mistake in (*self._wire_mistakes(facts), *map(self._why_unreadable, facts.reads), *late):
            if mistake:
                yield problems.add, mistake
        for doubt in (*facts.doubts, *self._double_counts(facts), *self._misdirected(facts)):
            yield problems.warn, doubt
        for reference in facts.reads:
            if reason := self._why_never_stored(reference):
                # Python can keep a value under a name that stands nowhere.
                yield problems.warn if self._links.imported.literals else problems.add, reason

    def _why_never_stored(self, reference: Reference) -> str | None:
        root, source = reference[0], self._source
        if root in RESERVED_ROOTS or root in self._stored or root in self._named:
            return None
        is_port = LAUNCH_PORT.fullmatch(f"${root}") and source.document.get("target", "launch")
        if is_port or not self._links.is_all_read or not source.is_sound("pushes"):
            return None
        advice = self._suggest_stored(root)
        return f"${'.'.join(reference)} is read, but nothing saves or keeps {quote(root)}.{advice}"

    def _double_counts(self, facts: Facts) -> Iterator[str]:
        for name in self._called.intersection(facts.measures):
            yield f"{quote(name)} is also a call, so the two would be mixed. Give the measure another name."

    def _misdirected(self, facts: Facts) -> Iterator[str]:
        """A connection that lists no messages takes any name, even one that is meant for another."""
        endpoints = self._playbook.endpoints
        for connection, name, _ in facts.messages:
            owners = [each.name for each in endpoints.values() if name in each.protocol.sending.table.ids]
            if owners and connection in endpoints and not endpoints[connection].protocol.sending.table.ids:
                yield (
                    f"{quote(name)} is sent on {quote(connection)}, but only {quote(owners[0])} lists it. "
                    f"Is `connection: {owners[0]}` missing?"
                )

    def _wire_mistakes(self, facts: Facts) -> Iterator[str]:
        for name in facts.connections:
            if name not in self._connections:
                yield f"there is no connection {quote(name)}.{suggest(name, self._connections)}"
        for connection, name, body in facts.messages:
            if endpoint := self._playbook.endpoints.get(connection):
                yield from endpoint.protocol.check_message(name, body)
        for connection, name, reply, code in facts.allowed:
            if endpoint := self._playbook.endpoints.get(connection):
                yield from endpoint.protocol.check_allowed(reply or endpoint.protocol.reply_name(name), code)
        for name in facts.awaited:
            yield from self._why_never_received(name)

    def _why_never_received(self, name: str) -> list[str]:
        """A push may come on any connection."""
        endpoints = self._playbook.endpoints.values()
        reasons = [endpoint.protocol.check_incoming(name) for endpoint in endpoints]
        return reasons[0] if len(endpoints) == len(self._connections) and all(reasons) else []

    def _find_why_unreadable(self, reference: Reference) -> str | None:
        root, *keys = reference
        written = f"${'.'.join(reference)}"
        accounts = self._playbook.accounts
        if root == "account" and "accounts" not in self._source.names():
            return f"{written} needs `accounts` in the scenario."
        if root == "account" and accounts and keys and keys[0] not in (columns := column_names(accounts)):
            # The headings are not listed: in a table that lacks its header they are a name and a password.
            advice = suggest(keys[0], columns) or " A table's first row names its columns."
            return f"the accounts have no column {quote(keys[0])}.{advice}"
        return why_unknown(reference, self._playbook.vars)
