"""Socket.IO's packets (its protocol 5, used by versions 3 and 4), as Engine.IO messages.

A packet is `4`, its type, `ATTACHMENTS-` if it has some, `/namespace,` unless that is `/`, an
acknowledgement's number if it has one, and JSON. Each attachment follows in a binary frame of its own.
"""

import re
from typing import Any, NamedTuple

from robots.wire.errors import EncodeError, WireError
from robots.wire.serializers import DUMP_FAULTS, PARSE_FAULTS, describe_fault, read_json, write_json

CONNECT, DISCONNECT, EVENT, ACK, CONNECT_ERROR, BINARY_EVENT, BINARY_ACK = range(7)
MAIN_NAMESPACE = "/"

_WITH_ATTACHMENTS = {EVENT: BINARY_EVENT, ACK: BINARY_ACK}
_HEAD = re.compile(rb"4(?:([0-4])|([56])(\d{1,9})-)(?:(/[^,]*),?)?(\d{0,18})")
_BYTES = (bytes, bytearray)


class Packet(NamedTuple):
    # EVENT or ACK, with or without attachments.
    kind: int
    attachments: int
    namespace: str
    number: int | None
    json: bytes


def read_packet(data: bytes) -> Packet:
    """Raises WireError. The data is UTF-8."""
    if not (head := _HEAD.match(data)):
        raise WireError("the message is not a Socket.IO packet")
    kind, binary_kind, attachments, namespace, number = head.groups()
    return Packet(
        int(kind) if kind else EVENT if int(binary_kind) == BINARY_EVENT else ACK,
        int(attachments) if attachments else 0,
        namespace.decode() if namespace else MAIN_NAMESPACE,
        int(number) if number else None,
        data[head.end() :],
    )


def read_content(packet: Packet, attachments: list[bytes]) -> Any:
    """Raises WireError."""
    try:
        content = read_json(packet.json) if packet.json else None
        return _with_attachments(content, attachments) if attachments else content
    except PARSE_FAULTS as error:
        raise WireError(f"the body is not JSON ({describe_fault(error)})") from None


def write_packet(kind: int, namespace: str, number: int | None, content: Any) -> tuple[bytes, list[bytes]]:
    """The text frame, and the binary ones that follow it. Raises EncodeError."""
    attachments: list[bytes] = []
    try:
        if kind in _WITH_ATTACHMENTS and _holds_bytes(content):
            content = _with_placeholders(content, attachments)
        json = b"" if content is None else write_json(content)
    except DUMP_FAULTS as error:
        raise EncodeError(f"the body cannot be written as JSON: {error}") from None
    head = f"4{_WITH_ATTACHMENTS[kind]}{len(attachments)}-" if attachments else f"4{kind}"
    if namespace != MAIN_NAMESPACE:
        head += f"{namespace},"
    return (head if number is None else f"{head}{number}").encode() + json, attachments


def _holds_bytes(value: Any) -> bool:
    for item in value.values() if isinstance(value, dict) else value:
        if type(item) is str or type(item) is int:
            continue
        if isinstance(item, _BYTES) or (isinstance(item, (dict, list, tuple)) and _holds_bytes(item)):
            return True
    return False


def _with_placeholders(value: Any, attachments: list[bytes]) -> Any:
    if isinstance(value, _BYTES):
        attachments.append(bytes(value))
        return {"_placeholder": True, "num": len(attachments) - 1}
    if isinstance(value, dict):
        return {key: _with_placeholders(item, attachments) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_placeholders(item, attachments) for item in value]
    return value


def _with_attachments(value: Any, attachments: list[bytes]) -> Any:
    if isinstance(value, list):
        return [_with_attachments(item, attachments) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("_placeholder") is not True:
        return {key: _with_attachments(item, attachments) for key, item in value.items()}
    if type(at := value.get("num")) is not int or not 0 <= at < len(attachments):
        raise WireError("a placeholder names an attachment that was not sent")
    return attachments[at]
