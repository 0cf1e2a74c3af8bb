"""The target's gates, as the robots of one process use them."""

import re
from collections.abc import Mapping
from dataclasses import replace

from robots.behaviour.definitions import MAIN, Gate, PartyRule, Playbook
from robots.behaviour.gate_choice import GateChoice
from robots.metrics.gate_meter import GatePlayer
from robots.metrics.recorder import Recorder

_PORT = re.compile(r"\$\{(\w+)\}")
_SCHEME_AND_HOST = re.compile(r"(\w+://)?(?:[^/?#]*@)?([^/?#]*)")


class Gates:
    def __init__(self, playbook: Playbook, ports: Mapping[str, int], recorder: Recorder) -> None:
        self._gates = [
            replace(gate, url=_PORT.sub(lambda found: str(ports.get(found[1], found[0])), gate.url))
            for gate in playbook.endpoints[MAIN].gates
        ]
        self._choice = _choice(playbook)
        self._meters = [recorder.gate(gate.name, _address(gate.url), gate.weight) for gate in self._gates]

    def of(self, index: int) -> Gate:
        return self._gates[self._choice.of(index)]

    def new_player(self, index: int, party: PartyRule | None) -> GatePlayer:
        return GatePlayer(self._meters[self._choice.of(index)], party.size if party else 1)


def gate_of(playbook: Playbook, index: int) -> Gate | None:
    gates = playbook.endpoints[MAIN].gates
    return gates[_choice(playbook).of(index)] if gates else None


def _choice(playbook: Playbook) -> GateChoice:
    return GateChoice([gate.weight for gate in playbook.endpoints[MAIN].gates], playbook.type_shares)


def _address(url: str) -> str:
    """For results. Credentials may be in any other part of a URL."""
    found = _SCHEME_AND_HOST.match(url)
    return (found[1] or "") + found[2] if found else ""
