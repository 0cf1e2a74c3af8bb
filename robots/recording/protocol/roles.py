"""Decide which column is the name, the sequence number, the error code and the payload."""

from dataclasses import dataclass, field
from functools import cache, partial
from itertools import pairwise
from typing import Any

from robots.recording.protocol.columns import Column, Key, Path, Reading, Side
from robots.recording.protocol.envelopes import find_constants, find_payload
from robots.recording.protocol.headers import Header, choose_headers, possible_headers
from robots.recording.protocol.naming import find_names, is_in_all, may_be_id, naming_power
from robots.recording.protocol.numbering import Numbering, find_numbering
from robots.recording.protocol.received_ids import received_ids, shares_ids
from robots.recording.protocol.refusals import ErrorField, Refusals, is_code_word
from robots.recording.protocol.wording import CannotTell

# A header's id may predict the bodies this much worse than a key of the body, and still be the name.
_NAMING_MARGIN = 0.2


@dataclass
class SideRoles:
    side: Side
    header: Header
    possible_headers: list[Header]
    # By the role's key in `fields`.
    keys: dict[str, Key] = field(default_factory=dict)
    # Keys that would name the messages nearly as well.
    other_names: list[Key] = field(default_factory=list)

    @property
    def name(self) -> Column | None:
        return self.header.roles.get("id") or self.keys.get("name")

    @property
    def names(self) -> list[Any]:
        return self.name.values if self.name else [None] * len(self.side.frames)

    @property
    def paths(self) -> list[Path]:
        return [key.path for key in self.keys.values()]


@dataclass
class Roles:
    sent: SideRoles
    received: SideRoles
    numbering: Numbering
    # The likeliest first.
    errors: list[ErrorField]
    constants: dict[str, Any]


def find_roles(sent: Side, received: Side) -> Roles:
    """Raises CannotTell."""
    numbering = find_numbering(sent, received)
    sent_keys, received_keys = _seq_keys(numbering)
    sent_names = find_names(sent, range(len(sent.frames)), _path(sent_keys.get("seq")))
    received_names = _received_names(received, numbering, sent_names, _path(received_keys.get("seq")))
    if not sent_names:
        # The client's messages may all have the same keys. Then only the replies show what a name is.
        rows = range(len(sent.frames))
        same = (sent.keys.get(key.path) for key in received_names[:1])
        sent_names = [
            key for key in same if key and is_in_all(key, rows) and len(set(map(str, key.values))) > 1
        ]
    sending, receiving = _headers(sent, received, numbering, sent_names, received_names)
    for roles, keys, names in ((sending, sent_keys, sent_names), (receiving, received_keys, received_names)):
        if names and "id" not in roles.header.roles:
            roles.keys["name"], *roles.other_names = names
        roles.keys.update(keys)
    if not (sending.name or _is_named_by_keys(sending)):
        raise CannotTell(
            "Nothing in the header or the body was seen to name the client's messages. "
            "A longer recording, with more kinds of message, may show it."
        )
    errors = (
        [receiving.header.error] if receiving.header.error else _body_errors(sending, receiving, numbering)
    )
    constants = find_constants(sent, sending.paths, sending.names) if sending.keys else {}
    fixed = [key.path for key in sent.keys.values() if str(key.setting) in constants]
    if payload := find_payload(sent, [*sending.paths, *fixed], sending.names):
        sending.keys["payload"] = payload
    _add_received_keys(receiving, errors[0] if errors else None)
    return Roles(sending, receiving, numbering, errors, constants)


def _path(key: Key | None) -> Path | None:
    return key.path if key else None


def _seq_keys(numbering: Numbering) -> list[dict[str, Key]]:
    def oddness(pair: tuple[Column, Column | None]) -> tuple[bool, int]:
        paths = [each.path if isinstance(each, Key) else () for each in pair]
        return paths[0] != paths[1], len(paths[0]) + len(paths[1])

    if numbering.choices:
        best = min(map(oddness, numbering.choices))
        numbering.choices = [pair for pair in numbering.choices if oddness(pair) == best]
    first = numbering.choices[0] if numbering.choices else (None, None)
    return [{"seq": column} if isinstance(column, Key) else {} for column in first]


def _received_names(received: Side, numbering: Numbering, sent: list[Key], seq: Path | None) -> list[Key]:
    """A numbered reply needs no name."""
    rows = range(len(received.frames))
    pushes = [row for row in rows if row not in numbering.requests and received.leaves[row]]
    if seq:
        pushes = [row for row in pushes if seq not in received.leaves[row]]
    names = find_names(received, pushes or rows, seq)
    same = received.keys.get(sent[0].path) if sent else None
    if same and is_in_all(same, pushes) and all(type(each) in (str, int, type(None)) for each in same.values):
        return [same, *(key for key in names if key is not same)]
    return names


def _headers(
    sent: Side, received: Side, numbering: Numbering, sent_names: list[Key], received_names: list[Key]
) -> tuple[SideRoles, SideRoles]:
    every = possible_headers(sent, numbering, partial(may_be_id, sent))
    sending = [each for each in every if all(kind != "unknown" for kind, _ in each.runs())]
    if sent_names:
        least = naming_power(sent_names[0].values, sent.shapes) - _NAMING_MARGIN
        sending = [
            each
            for each in sending
            if "id" not in each.roles or naming_power(each.roles["id"].values, sent.shapes) >= least
        ]
    if not sending:
        raise CannotTell(
            "The client's header has bytes that change, and are not a length, an id or a sequence number. "
            "They may be flags, a checksum, a time or a session's id, which robots could not send."
        )
    taken = [key.path for key in numbering.columns(False) if isinstance(key, Key)]
    has_ids = any("id" in each.roles for each in sending) or not received_names
    taken += [] if has_ids else [received_names[0].path]
    refusals = Refusals(received, list(numbering.requests) or _after_requests(sent, received), taken)
    sent_ids = {each.roles["id"].distinct for each in sending if "id" in each.roles}
    ids = received_ids(received, sent_ids, refusals.is_bare) if has_ids else set()
    shared = [each for each in ids if any(shares_ids(own, each.distinct) for own in sent_ids)]

    @cache
    def find_error(reading: Reading, id_: Reading | None) -> ErrorField | None:
        if shared and all(reading.cells & each.cells for each in shared):
            return None
        named = id_ or (received_names[0] if received_names else None)
        return refusals.in_header(reading, named.values) if named else None

    if not (receiving := possible_headers(received, numbering, ids.__contains__, find_error)):
        raise CannotTell("The length and the sequence number of the server's header cannot be told apart.")
    one, other = choose_headers(sending, receiving, numbering)
    return SideRoles(sent, one, sending), SideRoles(received, other, receiving)


def _after_requests(sent: Side, received: Side) -> list[int]:
    """With no numbers, the server's first message after one of the client's is likely to be a reply."""
    events = sorted(
        (frame.conversation, frame.turn, side.is_sent, row)
        for side in (sent, received)
        for row, frame in enumerate(side.frames)
    )
    return [
        row
        for (before, _, was_sent, _), (conversation, _, is_sent, row) in pairwise(events)
        if was_sent and not is_sent and before == conversation
    ]


def _body_errors(sending: SideRoles, receiving: SideRoles, numbering: Numbering) -> list[ErrorField]:
    requests, sent_names = list(receiving.names), sending.names if sending.name else sending.side.shapes
    for reply, request in numbering.requests.items():
        requests[reply] = sent_names[request]
    known = set(sent_names)
    replies = (
        list(numbering.requests)
        or [row for row, name in enumerate(requests) if name in known]
        or _after_requests(sending.side, receiving.side)
    )
    found = Refusals(receiving.side, replies, receiving.paths).in_body(requests)
    if found or numbering.requests:
        return found
    # Pushes may come before every reply. Then a code is all that tells a reply from them.
    coded = {
        name
        for name, leaves in zip(requests, receiving.side.leaves, strict=True)
        if any(len(path) == 1 and is_code_word(path[0]) for path in leaves)
    }
    replies = [row for row, name in enumerate(requests) if name in coded]
    return Refusals(receiving.side, replies, receiving.paths).in_body(requests) if len(coded) > 1 else []


def _is_named_by_keys(sending: SideRoles) -> bool:
    """Whether each body has one key of its own, which says what the message is."""
    own = [[path for path in leaves if len(path) == 1] for leaves in sending.side.leaves]
    own = [[path for path in paths if path not in sending.paths] for paths in own]
    return all(len(paths) == 1 for paths in own) and len({paths[0] for paths in own}) > 1


def _add_received_keys(receiving: SideRoles, error: ErrorField | None) -> None:
    taken = receiving.paths
    if error and isinstance(error.column, Key):
        receiving.keys["error"] = error.column
        taken += [error.column.path] if len(error.column.path) == 1 else []
    if payload := find_payload(receiving.side, taken, receiving.names, set(error.refused) if error else ()):
        receiving.keys["payload"] = payload
