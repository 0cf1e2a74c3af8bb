"""Find what else a body has around the message: constants, and a key that holds the payload."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from robots.recording.protocol.columns import Key, Path, Side
from robots.system.secrets import is_secret_name

_VERSION_WORDS = {"jsonrpc", "v", "ver", "version", "protocol", "proto"}
_PAYLOAD_WORDS = {"data", "d", "payload", "p", "params", "body", "args", "result", "content"}
# Anything longer may be a token.
_LONGEST_CONSTANT_CHARS = 8


def find_constants(sent: Side, taken: Collection[Path], names: Sequence[Any]) -> dict[str, Any]:
    """What all players send in every message. With one player, that may as well be the player's own."""
    are_several = len({frame.conversation for frame in sent.frames}) > 1 and len(set(names)) > 1
    holders = {(), *(path[:-1] for path in taken)}
    return {
        str(key.setting): key.values[0]
        for key in sent.keys.values()
        if key.path not in taken
        and key.path[:-1] in holders
        and (are_several or key.word in _VERSION_WORDS)
        and _is_constant(key)
        and len(str(key.values[0])) <= _LONGEST_CONSTANT_CHARS
        and "$" not in str(key.values[0])
        and not is_secret_name(key.path[-1])
    }


def find_payload(
    side: Side, taken: Collection[Path], names: Sequence[Any], refused: Collection[int] = ()
) -> Key | None:
    """The one key that is left beside the protocol's own. With any other, rows would lose something."""
    left: Counter[Path] = Counter()
    rows = [row for row, frame in enumerate(side.frames) if frame.body and row not in refused]
    for row in rows:
        document = side.frames[row].document
        if not isinstance(document, dict | list):
            return None
        left.update(_left_in(document, (), taken))
    paths = [
        path for path in left if side.is_sent or path not in side.keys or not _is_constant(side.keys[path])
    ]
    if len(paths) != 1 or not (key := side.keys.get(paths[0])):
        return None
    present = [row for row in rows if key.values[row] is not None]
    # Robots always send the key, so the client must have too.
    if side.is_sent and len(present) < len(rows):
        return None
    holds_messages = all(isinstance(key.values[row], dict | list) for row in present)
    is_general = len({names[row] for row in present}) > 1
    is_usual = key.word in _PAYLOAD_WORDS or type(key.path[-1]) is int
    return key if (holds_messages and is_general) or (is_usual and (holds_messages or is_general)) else None


def _left_in(value: Any, path: Path, taken: Collection[Path]) -> list[Path]:
    left: list[Path] = []
    for step, item in value.items() if type(value) is dict else enumerate(value):
        inner = (*path, step)
        if type(item) is dict and any(each[: len(inner)] == inner != each for each in taken):
            left += _left_in(item, inner, taken)
        elif inner not in taken:
            left.append(inner)
    return left


def _is_constant(key: Key) -> bool:
    first = key.values[0]
    return type(first) in (str, int, float, bool) and all(value == first for value in key.values)
