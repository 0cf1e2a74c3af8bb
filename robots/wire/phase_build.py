"""Check declared phases: what leads from each to the next."""

from collections.abc import Callable, Iterator, Mapping

from robots.files import quote, suggest
from robots.wire.declared import Direction
from robots.wire.message import UNNAMED
from robots.wire.phases import DeclaredPhase, Switches
from robots.wire.spec import SIDES, PhaseSpec, ProtocolSpec, SwitchSpec


def build_phases(
    spec: ProtocolSpec, directions: Mapping[str, Mapping[str, Direction]], refuse: Callable[..., None]
) -> dict[str, DeclaredPhase]:
    """`directions` are by side, then by phase. `refuse` takes a mistake and the keys that lead to it."""
    declared = {}
    for name, phase in spec.phases.items():
        sending, receiving = directions["send"][name], directions["receive"][name]
        for at, switch in enumerate(phase.switch):
            earlier = phase.switch[:at]
            if mistake := _switch_mistake(switch, earlier, name, spec, sending if switch.sent else receiving):
                refuse(mistake, "phases", name, "switch", at)
        declared[name] = DeclaredPhase(sending, receiving, _after(phase, "sent"), _after(phase, "received"))
    return declared


def unreached_phases(spec: ProtocolSpec) -> Iterator[str]:
    """Those that only a plug-in can lead to."""
    targets = {switch.to for phase in spec.phases.values() for switch in phase.switch}
    return (name for name in list(spec.phases)[1:] if name not in targets)


def _after(phase: PhaseSpec, event: str) -> Switches:
    switches: dict[str, list[SwitchSpec]] = {}
    for switch in phase.switch:
        if message := getattr(switch, event):
            switches.setdefault(message, []).append(switch)
    return switches


def _switch_mistake(
    switch: SwitchSpec, earlier: tuple[SwitchSpec, ...], phase: str, spec: ProtocolSpec, direction: Direction
) -> str:
    message, side = switch.sent or switch.received, SIDES[not switch.sent]
    if not message or (switch.sent and switch.received):
        return "a switch needs either `sent` or `received`: the message that sets it off."
    if switch.to not in spec.phases:
        return f"there is no phase {quote(switch.to)}.{suggest(switch.to, spec.phases)}"
    if switch.to == phase and switch.only == side:
        return f"this switch has no effect: that direction is in {quote(phase)} already."
    for other in earlier:
        is_same = (other.sent, other.received) == (switch.sent, switch.received)
        if is_same and {other.only, switch.only} != set(SIDES):
            return f"{quote(message)} already switches to {quote(other.to)}."
    ids, verb = direction.table.ids, "sent" if switch.sent else "received"
    if direction.has_ids and message not in ids and (direction.table.is_listed or not message.isdecimal()):
        return (
            f"{quote(message)} has no id among the messages {verb} in {quote(phase)}.{suggest(message, ids)}"
        )
    if switch.received and not direction.has_names and message != UNNAMED:
        return (
            f'{quote(message)} cannot arrive: the protocol carries no names, so all are called "{UNNAMED}".'
        )
    return ""
