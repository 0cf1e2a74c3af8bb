"""Applies a scenario's `pushes:` rules to what a robot knows."""

from collections.abc import Mapping
from typing import Any

from robots.behaviour.definitions import PushRule
from robots.behaviour.errors import ScriptError
from robots.behaviour.values import dig


def apply_rule(rule: PushRule, body: Any, kept: dict[str, Any]) -> None:
    value = body if rule.source is None else dig(body, rule.source.split("."))
    if value is None:
        # Servers leave out what did not change.
        return
    if rule.keep:
        kept[rule.keep] = value
    if rule.merge:
        # A new mapping, since the old one may also be a saved reply or a push in the inbox.
        merged = _by_key(kept.get(rule.merge) or {}, rule.key)
        for key, item in _by_key(value, rule.key).items():
            known = merged.get(key)
            updates_item = rule.key and isinstance(known, dict) and isinstance(item, dict)
            merged[key] = {**merged[key], **item} if updates_item else item
        kept[rule.merge] = merged


def _by_key(value: Any, key: str | None) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return {value[key]: value} if key and key in value else dict(value)
    if not isinstance(value, list) or key is None:
        raise ScriptError("merge needs a mapping, or a list together with `key`.")
    if not all(isinstance(item, Mapping) and key in item for item in value):
        raise ScriptError(f'an item to merge has no "{key}".')
    return {item[key]: item for item in value}
