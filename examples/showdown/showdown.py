"""Pokémon Showdown's text protocol, and a player that makes random legal choices."""

import json
from collections.abc import Iterator
from typing import Any

from robots import Codec, Frame, Message, Robot, codec, op

# The other lines narrate the battle for people.
LINES_OF_INTEREST = {"challstr", "init", "deinit", "turn", "win", "tie", "error", "popup", "queryresponse"}


@codec
class Showdown(Codec):
    """A message named `search` is the command `/search`. A frame is a room and many `|kind|text` lines."""

    def encode(self, name: str, body: Any, seq: int) -> str:
        body = body or {}
        return f"{body.get('room', '')}|/{name} {body.get('text', '')}"

    def decode(self, frame: Frame) -> Iterator[Message]:
        lines = frame.text.split("\n")
        room = lines[0][1:] if lines[0].startswith(">") else ""
        for line in lines:
            kind, _, text = line[1:].partition("|") if line.startswith("|") else ("", "", "")
            if kind == "request" and text:
                request = json.loads(text)
                if not request.get("wait"):
                    yield Message("request", {"room": room, **request})
            elif kind == "updateuser" and text.split("|")[1] == "1":
                yield Message("named")
            elif kind == "nametaken":
                yield Message("named", error="name_taken")
            elif kind in LINES_OF_INTEREST:
                yield Message(kind, {"room": room, "text": text})


@op
def choose(robot: Robot, request: Any) -> None:
    """Answer the server's request with any legal move, or with a switch when it demands one."""
    if request.get("forceSwitch"):
        team = request["side"]["pokemon"]
        # Revival Blessing asks for a fainted team-mate; everything else for a healthy one.
        reviving = bool(team[0].get("reviving"))
        choices = [
            f"switch {slot}"
            for slot, member in enumerate(team, 1)
            if not member["active"] and member["condition"].endswith(" fnt") == reviving
        ]
    else:
        moves = request["active"][0]["moves"]
        choices = [f"move {slot}" for slot, move in enumerate(moves, 1) if not move.get("disabled")]
    robot.send("choose", room=request["room"], text=f"{robot.random.choice(choices)}|{request['rqid']}")
