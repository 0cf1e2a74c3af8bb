"""Check a found protocol with the code that robots use."""

from typing import Any

from robots.recording.protocol.documents import Format
from robots.recording.protocol.frames import READABLE_SHARE, Frame
from robots.recording.protocol.reading import Reader
from robots.recording.protocol.samples import Sample
from robots.recording.protocol.wording import CannotTell, Notes, counted
from robots.wire import EncodeError, Message, WireError
from robots.wire.bodies import as_seq
from robots.wire.declared import Direction
from robots.wire.keys import find, steps_of
from robots.wire.serializers import SERIALIZERS


def verify(reader: Reader, sample: Sample, sent: list[Frame], form: Format, notes: Notes) -> None:
    """Raises CannotTell unless the sample can be read, and the client's messages can be sent again."""
    if mistakes := reader.protocol.check_url(sample.conversations[0].url):
        raise CannotTell(f"What was found cannot be declared: {mistakes[0]}")
    if not (trial := reader.trial(sample.conversations)).fits:
        raise CannotTell(f"What was found does not read the traffic. {trial.first_fault}")
    same = sum(_is_sent_again(reader, frame, form) for frame in sent)
    if same < READABLE_SHARE * len(sent):
        differing = f"{len(sent) - same:,} of {counted(len(sent), 'message')}"
        raise CannotTell(f"With what was found, robots would send {differing} differently from the client.")
    notes.found(
        "protocol", f"Robots would send {same:,} of {counted(len(sent), 'message')} as the client did."
    )
    if empty := sum(not frame.body for frame in sent):
        notes.doubt(
            f"The client sent {counted(empty, 'message')} with no body. Robots send an empty mapping."
        )


def _is_sent_again(reader: Reader, frame: Frame, form: Format) -> bool:
    sending, plain = reader.protocol.sending, Format(form.body)
    body = SERIALIZERS[form.body].dump_any(frame.document) if form.transform and frame.body else frame.body
    messages: list[Message] = []
    try:
        values = sending.layout.read(frame.header + frame.body, 0)[0]
        reader.deliver_sent(body, values or (), messages)
        name, content, seq = messages[0].name, messages[0].body, messages[0].seq
        number = 0 if sending.layout.position("id") is None else sending.table.id_of(name)
        # With the client's own body, since spaces and the order of keys change the length.
        header = sending.layout.write(frame.body, number, seq)[: len(frame.header)]
        document = plain.parse(sending.body.encode(name, content, seq))
    except (WireError, EncodeError):
        return False
    if header != frame.header or not frame.body:
        return header == frame.header
    return bool(_comparable(document, sending) == _comparable(plain.parse(body), sending))


def _comparable(document: Any, sending: Direction) -> Any:
    """A sequence number may be text, and no number may be null, 0 or left out."""
    if path := steps_of(sending.fields.seq):
        holder = find(document, path[:-1])
        if type(holder) is dict:
            holder[path[-1]] = as_seq(holder.get(path[-1]) or 0)
        elif type(holder) is list and int(path[-1]) < len(holder):
            holder[int(path[-1])] = as_seq(holder[int(path[-1])] or 0)
    return document
