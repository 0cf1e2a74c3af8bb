"""What robots remember of each push, and what they measure of it."""

from collections.abc import Mapping

from robots.behaviour.definitions import PushMeasure, PushRule
from robots.scenario.realtime_spec import PushSpec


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
            delay=spec.delay,
            during=frozenset(spec.during),
            until=frozenset(spec.until),
        )
        for name, spec in specs.items()
        if spec.every or spec.sequence or spec.delay
    }
