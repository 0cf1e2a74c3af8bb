"""Which protobuf type a message of a given name has."""

from collections.abc import Mapping

from robots.files import quote, suggest
from robots.wire.names import Renaming
from robots.wire.proto_schema import Schema
from robots.wire.proto_values import Field, MessageType


class MessageTypes:
    """The types of one direction: the members of its envelope, or else the types with the messages' names."""

    def __init__(self, schema: Schema, rules: Mapping[str, str], members: Mapping[str, Field] | None) -> None:
        self.schema = schema
        self.rules = Renaming(rules)
        self.members = members
        # Full names by message name, where the ids came from the definitions and so tell the type too.
        self.declared: dict[str, str] = {}

    def find(self, name: str) -> MessageType:
        """Raises LookupError with a sentence for the user."""
        if self.members is None:
            renamed = self.rules.apply(name)
            return self.schema.find(self.declared.get(renamed, renamed))
        if name in self.members and (kind := self.members[name].inner):
            return kind
        raise LookupError(f"the envelope has no message {quote(name)}.{suggest(name, self.members)}")

    def has(self, name: str) -> bool:
        try:
            self.find(name)
        except LookupError:
            return False
        return True
