"""The roles that were found as a scenario's `protocol`, with the evidence and the doubts."""

from typing import Any

from robots.recording.protocol.columns import Key, Reading
from robots.recording.protocol.documents import Format
from robots.recording.protocol.header_settings import (
    describe_header,
    doubt_lengths,
    header_fields,
    unseen_error,
)
from robots.recording.protocol.refusals import ErrorField, unseen_error_doubt, usual_error_key
from robots.recording.protocol.roles import Roles, SideRoles
from robots.recording.protocol.wording import SIDES, Notes, counted, either

_ROLES = ("name", "seq", "error", "payload")


def protocol_settings(roles: Roles, form: Format, notes: Notes) -> dict[str, Any]:
    sending, receiving = roles.sent, roles.received
    fields = [{role: key.setting for role, key in each.keys.items()} for each in (sending, receiving)]
    success = roles.errors[0].success if roles.errors else _guess_error(roles, fields[1], notes)
    _describe(roles, form, notes)
    _share_error_field(sending, receiving)
    doubt_lengths([(each.header, each.possible_headers) for each in (sending, receiving)], notes)
    for each in (sending, receiving):
        describe_header(each.header, each.possible_headers, notes)
    # A key that the server never used does no harm, and then both directions can share `fields`.
    if "name" in fields[0] and not receiving.name and sending.keys["name"].path not in receiving.side.keys:
        fields[1]["name"] = fields[0]["name"]
    if fields[0] == {role: key for role, key in fields[1].items() if role != "error"}:
        fields[0] = fields[1]
    settings: dict[str, Any] = {}
    own: dict[str, dict[str, Any]] = {"send": {}, "receive": {}}
    _place("header", header_fields(sending.header), header_fields(receiving.header), settings, own)
    settings["body"] = form.body
    sent, received = ({role: each[role] for role in _ROLES if role in each} for each in fields)
    _place("fields", sent, received, settings, own)
    if "name" in sending.keys and all(type(name) is not str for name in sending.names):
        # Without a table, robots would send the id as text.
        own["send"]["messages"] = {str(name): name for name in sorted(set(sending.names) - {None})}
    transforms = [form.transform] if form.transform else []
    more = {"constants": roles.constants, "success": success[0] if len(success) == 1 else success}
    return settings | {
        key: value for key, value in {**more, "transforms": transforms, **own}.items() if value
    }


def _place(
    key: str, sent: Any, received: Any, shared: dict[str, Any], own: dict[str, dict[str, Any]]
) -> None:
    if sent == received:
        shared.update({key: sent} if sent else {})
        return
    for side, value in (("send", sent), ("receive", received)):
        own[side].update({key: value} if value else {})


def _share_error_field(sending: SideRoles, receiving: SideRoles) -> None:
    """Requests often have the error field too, and leave it 0."""
    error, header = receiving.header.roles.get("error"), sending.header
    if error and header.places == receiving.header.places - {("error", error.start, error.end)}:
        cells = range(error.start, error.end)
        if all(at in header.rest and header.kinds[at] == "reserved" for at in cells):
            header.roles["error"] = error


def _guess_error(roles: Roles, fields: dict[str, Any], notes: Notes) -> list[Any]:
    """With no error field a run could never fail on a refusal. A wrong guess is no worse than none."""
    receiving = roles.received
    if reading := unseen_error(receiving.header):
        receiving.header.roles["error"] = reading
        notes.found("protocol.header", f"Not seen: the error code. The {reading} is a guess.")
        notes.doubt(unseen_error_doubt(f"The header's `error`, {reading},"))
        return sorted(reading.distinct, reverse=True) if any(reading.distinct) else []
    steps = [path[-1] for path in (*receiving.paths, *roles.sent.paths)]
    word = usual_error_key([step for step in steps if type(step) is str])
    path: tuple[Any, ...] = (word,)
    if any(type(each.document) is list for each in receiving.side.frames[:1]):
        holders = [key.path for key in receiving.side.keys.values() if dict in map(type, key.values)]
        path = (*holders[0], word) if holders else ()
    if not path or path in receiving.side.keys:
        notes.doubt(
            "No error code was found, so robots count refusals as successes. Set `fields.error`, "
            "or record a request that the server refuses."
        )
        return []
    fields["error"] = ".".join(map(str, path))
    notes.found("protocol.fields", f"Not seen: the error code. `{fields['error']}` is a guess.")
    notes.doubt(unseen_error_doubt(f"`error: {fields['error']}`"))
    return []


def _describe(roles: Roles, form: Format, notes: Notes) -> None:
    sides = (roles.sent, roles.received)
    bodies = sum(bool(frame.body) for each in sides for frame in each.side.frames)
    notes.found("protocol.body", f"{counted(bodies, 'body')} of the sample can be read as {form}.")
    for each in sides:
        _describe_keys(each, notes)
    _describe_numbering(roles, notes)
    if roles.errors:
        describe_errors(roles.errors, notes)
    if roles.constants:
        count = counted(len(roles.sent.side.frames), "message")
        notes.found("protocol.constants", f"These are the same in all {count} {SIDES[True]}.")


def _describe_keys(roles: SideRoles, notes: Notes) -> None:
    side = SIDES[roles.side.is_sent]
    for role, verb in (("name", "names"), ("payload", "holds the content of")):
        if key := roles.keys.get(role):
            count = counted(sum(value is not None for value in key.values), "message")
            kinds = f", of {counted(len(set(key.values) - {None}), 'kind')}" if role == "name" else ""
            notes.found("protocol.fields", _sentence(f"{key} {verb} {count} {side}{kinds}."))
    if roles.other_names:
        others = either(map(str, roles.other_names))
        notes.doubt(f"The name {side} is written as {roles.keys['name']}. It may also be {others}.")
    if roles.name:
        return
    if roles.side.is_sent:
        notes.doubt("The client's messages carry no name, so each is named after its one key.")
        return
    rows = range(len(roles.side.frames))
    common = [
        str(key)
        for key in roles.side.keys.values()
        if key.path not in roles.paths and all(type(key.values[row]) in (str, int) for row in rows)
    ]
    advice = f" If they have one, it may be {either(common)}." if common else ""
    notes.doubt(f'No name was seen in messages {side}, so they are all called "message".{advice}')


def _describe_numbering(roles: Roles, notes: Notes) -> None:
    numbering = roles.numbering
    counter = roles.sent.header.roles.get("seq") or roles.sent.keys.get("seq")
    setting = "protocol.header" if isinstance(counter, Reading) else "protocol.fields"
    place = f"the {counter}" if isinstance(counter, Reading) else str(counter)
    if numbering.requests:
        replies = counted(len(numbering.requests), "reply")
        notes.found(setting, _sentence(f"{place} counts up in requests, and {replies} repeat it."))
    else:
        if counter:
            notes.found(setting, _sentence(f"{place} counts up in the client's messages."))
        notes.doubt("No reply was seen to repeat a number of its request, so replies are matched by name.")
    if numbering.is_gapless:
        notes.doubt("The server sent nothing but replies, in order. So its `seq` may also be its own count.")
    if isinstance(counter, Key):
        if str in map(type, counter.values):
            notes.doubt(f"The client sends {counter} as text, and robots send it as a number.")
        if others := [str(each) for each in numbering.columns(True) if each is not counter]:
            notes.doubt(f"The sequence number is written as {counter}. It may also be {either(others)}.")


def describe_errors(errors: list[ErrorField], notes: Notes) -> None:
    error, *others = errors
    is_in_header = isinstance(error.column, Reading)
    setting = "protocol.header" if is_in_header else "protocol.fields"
    place = f"the {error.column}" if is_in_header else str(error.column)
    replies = counted(error.replies, "reply")
    if error.refused:
        notes.found(setting, _sentence(f"{place} marks {len(error.refused):,} of {replies} as refusals."))
    else:
        notes.found(
            setting, _sentence(f"{place} looks like a code for success, and none of {replies} differs.")
        )
        notes.doubt(unseen_error_doubt(f"That it is in {place}"))
    if error.success:
        usual = error.replies - len(error.refused)
        notes.found("protocol.success", f"{usual:,} of {replies} have this code, or none.")
    if others:
        choices = either(str(each.column) for each in others)
        notes.doubt(f"The error code is written as {error.column}. It may also be {choices}.")


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]
