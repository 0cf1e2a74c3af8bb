"""A push's `delay`, and its checks against the protocol and what the scenario sends."""

from collections.abc import Iterator
from typing import Any

from robots.behaviour.definitions import Facts, KeyRule, Playbook
from robots.behaviour.fields import ABSENT, EACH, Field
from robots.files import quote, suggest
from robots.scenario.filling import references_at
from robots.scenario.links import Links
from robots.scenario.realtime_spec import KeyDelaySpec
from robots.wire import Protocol
from robots.wire.field_types import DeclaredField, is_position

# Each reading of these gives another value than the one that was sent.
_CHANGING = (("random",), ("run", "stamp"), ("run", "time"), ("run", "time_ms"))
# Unix time in microseconds, until 2041.
_STAMP_BITS = 51


def build_delay(spec: KeyDelaySpec | str | None) -> KeyRule | str | None:
    if not isinstance(spec, KeyDelaySpec):
        return spec
    pairs = spec.key.items() if isinstance(spec.key, dict) else zip(spec.key, spec.key, strict=True)
    return KeyRule(spec.source, tuple(pairs), spec.within)


def check_delays(playbook: Playbook, named: frozenset[str], links: Links) -> None:
    """It adds to `links.uses`, which are checked afterwards."""
    all_facts = [*(row.facts for row in playbook.rows.values()), *(facts for _, facts in links.uses)]
    for name, measure in playbook.push_measures.items():
        keys, rule = ("pushes", name, "delay"), measure.delay
        for mistake in _declared_mistakes(name, rule, playbook) if rule else ():
            links.source.error(keys, mistake)
        if not isinstance(rule, KeyRule):
            continue
        location = links.source.locate(*keys, "key")
        if value := next((seen for seen, _ in rule.fields if seen.startswith("$")), None):
            advice = f"Give the push's field for it, as in `key: {{id: {value}}}`."
            links.source.error((*keys, "key"), f"{value} is the sender's value. {advice}")
        with links.source.problems.collecting():
            reads = references_at(location, [sent for _, sent in rule.fields])
            links.uses.append((location, Facts(reads=reads)))
            if any(read[: len(each)] == each for read in reads for each in _CHANGING):
                advice = "Name the field of the body that holds it."
                links.source.error((*keys, "key"), f"a key cannot draw a value or read the time. {advice}")
        # The user's Python may send it, with any body.
        if rule.source in named or not links.is_all_read:
            continue
        bodies: list[Any] = [
            # With no `$value` in the row, None is no body. Otherwise it may be one that is not known yet.
            {} if body is None and not facts.reads else body
            for facts in all_facts
            for _, message, body in facts.messages
            if message == rule.source
        ]
        if bodies:
            for mistake in _lacking_fields(rule, bodies):
                links.source.error((*keys, "key"), mistake)
        elif links.source.is_sound("robots"):
            sent = {message for facts in all_facts for _, message, _ in facts.messages}
            report = links.source.warn if playbook.open_ended else links.source.error
            report((*keys, "from"), f"nothing sends {quote(rule.source)}.{suggest(rule.source, sent)}")


def _declared_mistakes(push: str, rule: KeyRule | str, playbook: Playbook) -> Iterator[str]:
    """Those that hold on every connection that the push can come on."""
    protocols = playbook.protocols_of(push)
    for field in [rule] if isinstance(rule, str) else [seen for seen, _ in rule.fields if "$" not in seen]:
        found = [_declared(protocol, push, field) for protocol in protocols]
        reasons = [each and _why_unfit(field, each, is_stamp=isinstance(rule, str)) for each in found]
        if reasons and all(reasons):
            yield str(reasons[0])


def _declared(protocol: Protocol, push: str, field: str) -> DeclaredField | None:
    """The first item of each list stands for all."""
    steps: list[str] = []
    for step in field.split("."):
        parent = protocol.field_type("receive", push, ".".join(steps)) if steps else None
        is_list = parent is not None and parent.kind == "list"
        if step == EACH and not is_list:
            return None
        steps += ["0"] * (is_list and not is_position(step)) + [step] * (step != EACH)
    return protocol.field_type("receive", push, ".".join(steps))


def _why_unfit(field: str, found: DeclaredField, is_stamp: bool) -> str:
    if found.kind == "missing":
        return found.text
    is_narrow = found.kind in ("integer", "float") and found.bits < _STAMP_BITS
    if is_stamp and (is_narrow or found.kind in ("bool", "record")):
        return f"{quote(field)} is {found.text}, but a stamp needs 64 bits. Time the push by a key instead."
    return ""


def _lacking_fields(rule: KeyRule, bodies: list[Any]) -> Iterator[str]:
    for _, sent in rule.fields:
        field = Field(sent)
        if "$" not in sent and all(set(map(id, field.read(body)[0])) == {id(ABSENT)} for body in bodies):
            yield (
                f"{quote(rule.source)} is sent without the field {field.describe_lack(bodies[0])} "
                "To pair other names, write `key: {FIELD_OF_THE_PUSH: FIELD_OR_$VALUE_OF_THE_SENDER}`."
            )
