"""What counts as recovering a random protocol."""

import re

from robots.files import InputError
from robots.recording.protocol.understanding import understand
from tests.recording.layouts import Field, frame, make_game, pack

SIDES = {True: "from the client", False: "from the server"}


def judge(seed):
    """One of "exact", "doubted" (it differs only as its doubts say), "refused", or what is wrong."""
    game = make_game(seed)
    try:
        understood = understand(game.traffic)
    except InputError:
        return "refused"
    differences = [*_header_differences(game, understood), *_message_differences(game, understood)]
    for difference, *words in differences:
        # What is said of only the other direction excuses nothing.
        other = SIDES[SIDES[True] not in difference]
        doubts = [re.sub(rf"only {other}, .*?(?=only from|$)", "", each) for each in understood.doubts]
        if not any(all(re.search(word, doubt) for word in words) for doubt in doubts) or not words:
            return f"wrong: {difference}"
    return "doubted" if differences else "exact"


def _setting(protocol, is_sent, key, default):
    return protocol.get("send" if is_sent else "receive", {}).get(key, protocol.get(key, default))


def _places(fields):
    """By role: the type, the byte with a varint counted as one, and what a length counts."""
    at, places = 0, {}
    for number, (role, kind, counts) in enumerate(fields):
        counts = "body" if role != "length" or (counts == "rest" and number == len(fields) - 1) else counts
        places[role] = (kind, at, counts)
        at += len(pack(kind.replace("i", "u", kind[0] == "i"), 0))
    return places


def _header_differences(game, understood):
    """Each with the patterns that one doubt must have."""
    protocol = understood.settings["protocol"]
    for is_sent, fields in game.headers.items():
        true = _places([(each.role, each.type, each.counts) for each in fields])
        header = _setting(protocol, is_sent, "header", [])
        found = _places([(each["field"], each["type"], each.get("counts")) for each in header])
        is_seen = "Not seen: the error code" not in str(understood.evidence)
        for role in ("length", "id", "seq", "error"):
            if true.get(role) == found.get(role) or (role == "error" and is_sent):
                continue
            what = f"{role} {SIDES[is_sent]} is {true.get(role)}, not {found.get(role)}"
            if role == "error" and not (is_seen and role in found and role in true):
                yield what, "error code"
            elif role in true and role in found:
                kind, at, _ = true[role]
                # Places are named in bytes, so a varint of several moves those after it.
                is_moved = any(
                    "varint" in each[0] and each[1] < at for each in (*true.values(), *found.values())
                )
                if is_moved and true[role][::2] == found[role][::2]:
                    continue
                place = "" if is_moved else f"{at}[;.]"
                yield (
                    what,
                    f"`{role}` ({SIDES[is_sent]}|in both directions)",
                    rf" {kind}\b[^;.]* at byte {place}",
                )
            elif role in true:
                yield what, *{"id": ["No name was seen"], "seq": ["matched by name"]}.get(role, [])
            else:
                yield (what,)


def _message_differences(game, understood):
    said = [each for session in game.sessions for each in session]
    heard = [each for dialogue in understood.dialogues for each in dialogue.read()]
    if [(each.is_sent, len(each.frame)) for each in said] != [(each.is_sent, each.size) for each in heard]:
        yield ("frames",)
        return
    protocol = understood.settings["protocol"]
    if not all(_has_same_header(game, protocol, a, b) for a, b in zip(said, heard, strict=True) if a.is_sent):
        yield ("the bytes of a sent header",)
    for is_sent in SIDES:
        names = {(str(a.name), b.name) for a, b in zip(said, heard, strict=True) if a.is_sent == is_sent}
        if all(true == found for true, found in names):
            continue
        if "name" in game.keys:
            yield (
                f"names {SIDES[is_sent]}",
                "name",
                f"{SIDES[is_sent]}|in both directions",
                f"`{game.keys['name']}`",
            )
        elif {found for _, found in names} == {"message"}:
            yield f"names {SIDES[is_sent]}", "No name was seen"
        elif not len(names) == len(dict(names)) == len({found for _, found in names}):
            yield (f"ids {SIDES[is_sent]} do not map one to one",)
    if [each.seq for each in said] != [each.seq for each in heard]:
        if not any(each.seq for each in heard):
            yield "no pairing", "matched by name"
        elif _pairing(said) != _pairing(heard):
            yield ("pairing",)
    if [bool(each.error) for each in said] != [each.error is not None for each in heard]:
        if any(each.error is not None for each in heard):
            yield ("errors",)
        else:
            yield "refusals are missed", "error code"
    elif _setting(protocol, False, "fields", {}).get("error") != game.keys.get("error"):
        yield "the error key", "error code"


def _has_same_header(game, protocol, said, heard):
    fields = [
        Field(each["field"], each["type"], each.get("counts"), each.get("value", each.get("default", 0)))
        for each in _setting(protocol, True, "header", [])
    ]
    number = int(heard.name) if heard.name.isdecimal() else 0
    return said.frame == frame(fields, said.body, id=number, seq=heard.seq or said.seq)


def _pairing(messages):
    """For each reply, how far back its request is."""
    asked, distances = {}, []
    for at, each in enumerate(messages):
        if each.is_sent:
            asked[each.seq] = at
        else:
            distances.append(at - asked.get(each.seq, -1) if each.seq else 0)
    return distances
