"""The published test vectors. After a deliberate change to the rule: python -m tests.ladder.vectors"""

import json
from dataclasses import asdict
from pathlib import Path

from robots.ladder import Ladder

PATH = Path(__file__).parents[2] / "docs" / "ladder-vectors.json"
EVENTS = {"W": "win", "L": "loss", "D": "draw", "V": "void", "i": "idle", "k": "deck"}
SETTINGS = "levels target spacing rule start_level idle_variance deck_variance mercy_after"
IDLE_DAYS = 30
CASES = {
    "an ordinary career": ({}, "WWLWLWWDWLLWWVWLWWWLWLWWLWWLWLWW"),
    "to the top and back": ({}, "W" * 16 + "L" * 6),
    "to the bottom and back": ({}, "L" * 8 + "W" * 6),
    "idle days and a new deck": ({}, "iWLWWLWWLWWiLWkWLkkkL"),
    "fixed step": ({"rule": "fixed", "start_level": 19}, "WWWWWWWLLiWLk"),
    "mercy": ({"rule": "fixed", "mercy_after": 3}, "LLDLLWLLL"),
    "mercy at the very top": ({"rule": "fixed", "start_level": 20, "mercy_after": 1}, "WWWLL"),
    "another ladder": ({"levels": 5, "target": 0.4, "spacing": 0.6, "start_level": 1}, "LWWLWWWWLL"),
}


def render():
    cases = []
    for name, (settings, letters) in CASES.items():
        ladder = Ladder(**settings)
        player, steps = ladder.new_player(), []
        for event in ["new", *map(EVENTS.get, letters)]:
            if event == "idle":
                player = ladder.after_idle(player, IDLE_DAYS)
            elif event == "deck":
                player = ladder.after_deck_change(player)
            elif event != "new":
                player = ladder.record(player, event)
            state = {key: round(value, 12) for key, value in asdict(player).items() if key != "format"}
            days = {"days": IDLE_DAYS} if event == "idle" else {}
            steps.append(json.dumps({"event": event, **days, "level": ladder.level(player), **state}))
        full = json.dumps({key: getattr(ladder, key) for key in SETTINGS.split()})
        cases.append(
            f'{{"name": "{name}",\n "ladder": {full},\n "steps": [\n  ' + ",\n  ".join(steps) + "\n]}"
        )
    return '{"format": 1, "tolerance": 1e-9, "cases": [\n' + ",\n".join(cases) + "\n]}\n"


if __name__ == "__main__":
    PATH.write_text(render())
