"""A scenario's thresholds, each checked against what its robots can measure."""

from collections.abc import Sequence

from robots.behaviour.definitions import Playbook, Row
from robots.files import quote, suggest
from robots.metrics.plan import Threshold
from robots.metrics.slice import CONNECTION_FAULTS, UNREADABLE
from robots.scenario.links import Links
from robots.verdict.thresholds import parse_threshold


def build_thresholds(
    playbook: Playbook, rows: Sequence[Row], named: frozenset[str], links: Links
) -> list[Threshold]:
    """`rows` are those that can run, and `named` are the words that cannot be checked."""
    source = links.source
    possible = {
        "request": {*CONNECTION_FAULTS, UNREADABLE, *(name for row in rows for name in row.facts.requests)},
        "timer": {name for row in rows for name in row.facts.timers},
        "counter": {name for row in rows for name in row.facts.counters},
        "rate": {name for row in rows for name in row.facts.rates},
    }
    # Python can build a name that stands nowhere, so with it the check can only warn.
    report = source.warn if playbook.open_ended or playbook.push_handlers else source.error
    thresholds = []
    for target in source.names("thresholds"):
        keys = ("thresholds", target)
        for threshold in _parsed(keys, links):
            thresholds.append(threshold)
            scope, name = threshold.scope, threshold.name
            if links.is_all_read and scope in possible and name not in possible[scope] and name not in named:
                targets = [
                    each if kind == "request" else f"{kind}:{each}"
                    for kind in possible
                    for each in possible[kind]
                ]
                other_scope = next((each for each in targets if each.rpartition(":")[2] == name), None)
                advice = suggest(other_scope or target, [*targets, "each"])
                report(
                    keys,
                    f"the threshold on {quote(target)} cannot be judged: no row makes that {scope}.{advice}",
                )
    return thresholds


def _parsed(keys: tuple[str, object], links: Links) -> list[Threshold]:
    written = links.source.document.get(*keys)
    thresholds = []
    for index, text in enumerate(written if isinstance(written, list) else [written]):
        try:
            if isinstance(text, str):
                thresholds.append(parse_threshold(str(keys[-1]), text))
        except ValueError as error:
            links.source.error((*keys, index), str(error))
    return thresholds
