"""A scenario's `websocket`, from the opening requests and the kind of frames that the client sent."""

from collections import Counter
from typing import Any

from robots.recording.protocol.samples import Sample
from robots.recording.protocol.wording import Notes, counted
from robots.recording.traffic import Conversation, header
from robots.wire import Protocol


def frame_settings(sample: Sample, protocol: Protocol, notes: Notes) -> dict[str, Any]:
    count = sum(len(flow.pieces) for flow in sample.flows[True])
    is_text = sample.sent_texts * 2 > count
    is_text_by_default = protocol.spec.body == "json" and not (
        protocol.sending.layout.slots or protocol.transforms
    )
    if is_text == is_text_by_default:
        return {}
    kind, fitting = ("text", sample.sent_texts) if is_text else ("binary", count - sample.sent_texts)
    notes.found("websocket.frames", f"The client sent {fitting:,} of {counted(count, 'message')} as {kind}.")
    return {"frames": kind}


def opening_settings(conversations: list[Conversation], notes: Notes) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    total = counted(len(conversations), "connection")
    # Only the server's choice, since clients also pass tokens among their offers.
    chosen = Counter(header(each.response_headers, "sec-websocket-protocol") for each in conversations)
    name, count = chosen.most_common(1)[0]
    if name and len(chosen.keys() - {""}) == 1 and _is_name(name):
        settings["subprotocols"] = [name]
        notes.found("websocket.subprotocols", f"The server chose this in {count:,} of {total}.")
    offers = {header(each.request_headers, "sec-websocket-protocol") for each in conversations}
    if offers - {"", *settings.get("subprotocols", ())}:
        notes.doubt("The client offered subprotocols that are not written, since they may be tokens.")
    extensions = [header(each.request_headers, "sec-websocket-extensions") for each in conversations]
    count = sum("permessage-deflate" in each for each in extensions)
    if count * 2 > len(conversations):
        settings["compression"] = True
        notes.found(
            "websocket.compression", f"The client offered permessage-deflate in {count:,} of {total}."
        )
    return settings


def _is_name(subprotocol: str) -> bool:
    """A token is long, or has many digits."""
    return len(subprotocol) <= 40 and sum(map(str.isdigit, subprotocol)) <= 4 and "$" not in subprotocol
