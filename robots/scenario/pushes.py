"""What robots remember of each push, and what they measure of it."""

from collections.abc import Mapping
from dataclasses import replace

from robots.behaviour.definitions import Endpoint, Playbook, PushMeasure, PushRule
from robots.files import quote, suggest
from robots.scenario.delays import build_delay
from robots.scenario.links import Links
from robots.scenario.realtime_spec import PushSpec
from robots.wire import Protocol


def build_push_rules(specs: Mapping[str, PushSpec]) -> dict[str, PushRule]:
    return {
        name: PushRule(spec.keep, spec.merge, spec.source, spec.key)
        for name, spec in specs.items()
        if spec.keep or spec.merge
    }


def build_push_measures(specs: Mapping[str, PushSpec]) -> dict[str, PushMeasure]:
    return {
        name: PushMeasure(
            every_s=spec.every,
            sequence=spec.sequence.field if spec.sequence else None,
            step=spec.sequence.step if spec.sequence else None,
            wrap=spec.sequence.wrap if spec.sequence else None,
            delay=build_delay(spec.delay),
            during=frozenset(spec.during),
            until=frozenset(spec.until),
        )
        for name, spec in specs.items()
        if spec.every or spec.sequence or spec.delay
    }


def with_rhythms(endpoints: dict[str, Endpoint], measures: Mapping[str, PushMeasure]) -> dict[str, Endpoint]:
    rhythms = frozenset(push for push, each in measures.items() if each.every_s or each.sequence)
    return {
        name: replace(each, protocol=replace(each.protocol, rhythms=rhythms)) if rhythms else each
        for name, each in endpoints.items()
    }


def check_push_measures(playbook: Playbook, links: Links) -> None:
    source = links.source
    # After another mistake, a name may only seem to be missing.
    if source.problems.errors:
        return
    states = {name for kind in playbook.types.values() for name in kind.states}
    protocols = [endpoint.protocol for endpoint in playbook.endpoints.values()]
    facts = [*(row.facts for row in playbook.rows.values()), *(each for _, each in links.uses)]
    sent = {name for each in facts for _, name, _ in each.messages}
    sent |= {name for protocol in protocols for name in protocol.sending.table.ids}
    listed = {name for protocol in protocols for name in protocol.receiving.table.ids}
    listed |= {name for each in facts for name in each.awaited}
    for push, measure in playbook.push_measures.items():
        for state in sorted(measure.during - states):
            source.error(
                ("pushes", push, "during"), f"{quote(state)} is not a state.{suggest(state, states)}"
            )
        for name in sorted(measure.until - sent):
            if all(reasons := [protocol.check_incoming(name) for protocol in protocols]):
                source.error(("pushes", push, "until"), f"no row sends {quote(name)}, and {reasons[0][0]}")
            elif name not in listed and (advice := suggest(name, sent | listed)):
                source.warn(("pushes", push, "until"), f"no row or table names {quote(name)}.{advice}")
        if (
            any(each.receiving.table.ids for each in protocols)
            and push not in listed
            and (advice := suggest(push, listed))
        ):
            source.warn(("pushes", push), f"no row or table names {quote(push)}.{advice}")
        if measure.sequence and (
            reason := _why_no_sequence(push, measure.sequence, playbook.protocols_of(push))
        ):
            source.error(("pushes", push, "sequence"), reason)
        if push in measure.until:
            source.error(("pushes", push, "until"), "a push cannot end its own rhythm.")


def _why_no_sequence(push: str, field: str, protocols: list[Protocol]) -> str:
    """Empty if it may be one on any connection that the push can come on."""
    reasons = []
    for protocol in protocols:
        found = protocol.field_type("receive", push, field)
        if found is None or found.kind in ("integer", "float", "text") or protocol.is_seq(field):
            return ""
        if found.kind == "missing" and protocol.receiving.layout.position(field) is not None:
            reasons.append(f'only a header field that is named "seq" can number a push, not {quote(field)}.')
        else:
            reasons.append(found.text if found.kind == "missing" else f"{quote(field)} is not a number.")
    return reasons[0] if reasons else ""
