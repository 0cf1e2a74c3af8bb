"""The keys of one entry in `heartbeat.answer`."""

from typing import Annotated, Any

from pydantic import Field

from robots.files import Spec
from robots.files.specs import Shorthand


class AnswerSpec(Spec):
    send: Annotated[str, Field(min_length=1), Shorthand((int,), str)]
    """The message that answers."""
    body: Any = None
    """Its body, which may hold `$message` and other `$values`."""
    same_seq: bool = False
    """Repeat the sequence number of the server's message."""


Answer = Annotated[AnswerSpec, Shorthand((str, int), lambda name: {"send": name})]
