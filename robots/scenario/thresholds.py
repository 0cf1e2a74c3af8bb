"""A scenario's thresholds, each checked against what its robots can measure."""

from collections.abc import Sequence

from robots.behaviour.definitions import Playbook, PushMeasure, Row
from robots.files import quote, suggest
from robots.metrics.plan import Threshold
from robots.metrics.slice import CONNECTION_FAULTS, UNREADABLE
from robots.scenario.links import Links
from robots.verdict.thresholds import ALL_TRAFFIC, AS_SHARE, parse_threshold, split_metric

# For each figure of a push: the key under `pushes` that measures it, and an example of its value.
_MEASURED_BY = {
    "gap": ("every", "50ms"),
    "delay": ("delay", "FIELD"),
    **dict.fromkeys(("loss", "lost", "reordered", "duplicated"), ("sequence", "FIELD")),
}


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
            if mistake := _why_unmeasured(threshold, playbook, links):
                source.error(keys, f"{quote(threshold.text)} cannot be judged: {mistake}")
            elif (
                links.is_all_read
                and name not in named
                and (mistake := _why_unseen(threshold, playbook, links))
            ):
                report(keys, f"the threshold on {quote(target)} cannot be judged: {mistake}")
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
    _check_required_drifts(playbook, links)
    return thresholds


def _check_required_drifts(playbook: Playbook, links: Links) -> None:
    required = links.source.document.get("soak", "require")
    for index, check in enumerate(
        required if isinstance(required, list) and links.source.is_sound("pushes") else ()
    ):
        key, example = _MEASURED_BY.get(str(check).removesuffix("_drift"), ("", ""))
        if (
            key
            and str(check).endswith("_drift")
            and not any(_has(each, key) for each in playbook.push_measures.values())
        ):
            advice = f"Add `{key}: {example}` to one under `pushes`."
            links.source.error(
                ("soak", "require", index), f"{check} is required, but no push has `{key}`. {advice}"
            )


def _has(measure: PushMeasure, key: str) -> bool:
    return bool({"every": measure.every_s, "delay": measure.delay, "sequence": measure.sequence}[key])


def _why_unmeasured(threshold: Threshold, playbook: Playbook, links: Links) -> str | None:
    figure = split_metric(threshold.metric)[0] or threshold.metric.removesuffix(AS_SHARE)
    if threshold.scope != "push" or figure not in _MEASURED_BY or not links.source.is_sound("pushes"):
        return None
    name, (key, example) = threshold.name, _MEASURED_BY[figure]
    if (measure := playbook.push_measures.get(name)) is None:
        advice = (
            suggest(name, playbook.push_measures) or f" Add `{name}: {{{key}: {example}}}` under `pushes`."
        )
        return f"nothing is measured of the push {quote(name)}.{advice}"
    if _has(measure, key):
        return None
    return f"the push {quote(name)} has no `{key}`. Add `{key}: {example}` to it under `pushes`."


def _why_unseen(threshold: Threshold, playbook: Playbook, links: Links) -> str | None:
    """Why the push, or the message whose bytes are meant, is unknown, if it is."""
    name, scope = threshold.name, threshold.scope
    if scope not in ("push", "traffic") or (scope, name) == ("traffic", ALL_TRAFFIC):
        return None
    if not links.source.is_sound("pushes"):
        return None
    known = {*playbook.push_rules, *playbook.push_measures, *playbook.push_handlers}
    protocols = [endpoint.protocol for endpoint in playbook.endpoints.values()]
    for facts in (*(row.facts for row in playbook.rows.values()), *(facts for _, facts in links.uses)):
        known.update(facts.awaited)
        if scope == "traffic":
            known.update(facts.requests, (sent for _, sent, _ in facts.messages))
    # A protocol that lists its messages refuses an empty name, and so vouches for any that it accepts.
    if name in known or any(each.check_incoming("") and not each.check_incoming(name) for each in protocols):
        return None
    what = "push" if scope == "push" else "message"
    advice = suggest(name, known) or " If the server pushes it, name it under `pushes`."
    return f"the scenario knows no {what} {quote(name)}.{advice}"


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
