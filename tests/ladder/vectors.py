"""The published test vectors. After a deliberate change to the rule: python -m tests.ladder.vectors"""

import json
from pathlib import Path

from robots.ladder import Ladder

PATH = Path(__file__).parents[2] / "docs" / "ladder-vectors.json"
EVENTS = {"W": "win", "L": "loss", "D": "draw", "V": "void", "i": "idle"}
SETTINGS = "levels target spacing rule start_level idle_variance mercy_after difficulties contexts"
IDLE_DAYS = 30
UNEVEN = {"levels": 10, "difficulties": (0, 0.05, 0.4, 0.4, 0.4, 0.4, 0.4, 1.4, 1.5, 3.6)}
SEATS = {"contexts": {"first": 0.37, "second": -0.37}}
LONG_NAME = "deck:" + "é" * 30
# Each case has its settings and events. "rush=WL" is a win and a loss in the context "rush".
CASES = {
    "an ordinary career": ({}, "WWLWLWWDWLLWWVWLWWWLWLWWLWWLWLWW"),
    "to the top and back": ({}, "W" * 16 + "L" * 6),
    "to the bottom and back": ({}, "L" * 8 + "W" * 6),
    "idle days": ({}, "iWLWWLWWLWWiLWWL"),
    "fixed step": ({"rule": "fixed", "start_level": 19}, "WWWWWWWLLiWL"),
    "mercy": ({"rule": "fixed", "mercy_after": 3}, "LLDLLWLLL"),
    "mercy at the very top": ({"rule": "fixed", "start_level": 20, "mercy_after": 1}, "WWWLL"),
    "another ladder": ({"levels": 5, "target": 0.4, "spacing": 0.6, "start_level": 1}, "LWWLWWWWLL"),
    "even steps, rounded": ({"levels": 4, "spacing": 1 / 3, "difficulties": (0, 0.333, 0.667, 1)}, "WLW"),
    "three presets": ({"levels": 3, "difficulties": (0, 1.2, 2.9)}, "WLWWWWLLLLL"),
    "two levels that are one bot": ({"levels": 2, "difficulties": (0, 0)}, "WLWW"),
    "uneven steps and a plateau": (UNEVEN, "L" * 8 + "W" * 16 + "LL"),
    "uneven steps, fixed step": (UNEVEN | {"rule": "fixed", "start_level": 2}, "WWWWWWLLL"),
    "decks, and games with no context": ({}, "WL rush=WWD wall=VLL rush=Wi LW wall=W"),
    "seats from the table": (UNEVEN | SEATS, "first=DWL second=DLW first=W"),
    "a deck at the top": ({"start_level": 17}, "wall=L rush=" + "W" * 16 + " wall=LW rush=LL"),
    "decks, fixed step": ({"rule": "fixed", "start_level": 20}, "wall=L rush=WWWW wall=LW rush=L"),
    "decks and mercy": ({"rule": "fixed", "mercy_after": 2}, "rush=L wall=LW rush=L"),
    "a long name": ({"contexts": {LONG_NAME: 0.5}}, f"{LONG_NAME}=WL"),
    "a 17th context": ({}, "a=W b=L a=W " + " ".join(f"{name}=W" for name in "cdefghijklmnopq") + " b=L"),
}


def events(script):
    yield "new", None
    for word in script.split():
        context, _, letters = word.rpartition("=")
        yield from ((EVENTS[letter], context or None) for letter in letters)


def render(scripts=CASES):
    cases = []
    for name, (settings, script) in scripts.items():
        ladder = Ladder(**settings)
        player, steps = ladder.new_player(), []
        for event, context in events(script):
            step = {"event": event} | ({"context": context} if context else {})
            if event == "idle":
                player, step["days"] = ladder.after_idle(player, IDLE_DAYS), IDLE_DAYS
            elif event != "new":
                player = ladder.record(player, event, context)
            state = json.loads(player.to_json(), parse_float=lambda text: round(float(text), 12))
            del state["format"]
            steps.append(json.dumps(step | {"level": ladder.level(player, context)} | state))
        full = json.dumps({key: getattr(ladder, key) for key in SETTINGS.split()})
        cases.append(
            f'{{"name": "{name}",\n "ladder": {full},\n "steps": [\n  ' + ",\n  ".join(steps) + "\n]}"
        )
    return '{"format": 2, "tolerance": 1e-9, "cases": [\n' + ",\n".join(cases) + "\n]}\n"


if __name__ == "__main__":
    PATH.write_text(render())
