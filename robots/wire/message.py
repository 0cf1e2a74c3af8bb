"""The values that cross the wire: a decoded message and the frame that carries it."""

from typing import Any

import msgspec

# The name of an incoming message when the wire carries none.
UNNAMED = "message"
# In checks at load, the body of a row that has none. There, None is a `$value`.
NO_BODY = object()


class Message(msgspec.Struct, gc=False, eq=False):
    """One game message. A `seq` of 0 means none, and an `error` of None means success."""

    name: str
    body: Any = None
    seq: int = 0
    error: Any = None
    known: bool = True
    # The bytes of its frame, which the framer fills in.
    size: int = 0

    def __eq__(self, other: object) -> bool:
        """The same message, however it was framed."""
        return type(other) is type(self) and all(
            getattr(self, name) == getattr(other, name) for name in self.__struct_fields__ if name != "size"
        )


class Unreadable(Message, gc=False):
    """Stands for a message whose body cannot be read. `name` is empty and `seq` is 0 unless known."""

    reason: str = ""


class BareText(Message, gc=False):
    """A heartbeat that is only its name, outside the protocol's body format."""

    # False if it was a whole WebSocket message, with no header and no transforms.
    is_framed: bool = True


class AckRequest(Message, gc=False):
    """A message whose sender waits for an acknowledgement."""

    # A call has taken it, so it is no push.
    is_reply: bool = False


class LikelyStray(Message, gc=False):
    """It looks like a reply that was copied or came late. It is a push only if the scenario reads those."""

    label: str = ""


class LazyBody(msgspec.Struct, gc=False):
    """A body that is parsed, and is turned into plain values only where a row looks."""

    def plain(self) -> dict[str, Any]:
        raise NotImplementedError

    def narrowed(self, key: str) -> dict[str, Any]:
        """A mapping in which `key` means what it does in the plain one. Its value may be lazy too."""
        raise NotImplementedError


def plain(value: Any) -> Any:
    return value.plain() if isinstance(value, LazyBody) else value


class Frame(msgspec.Struct):
    """One frame as plug-ins see it: the body's bytes, and the header's values by field name."""

    body: bytes = b""
    header: dict[str, int] = {}

    @property
    def text(self) -> str:
        return self.body.decode()
