"""Handlers by message name. A handler's signature is its message's schema."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec

from server_stub.rules.battle import Body, Refused

Handler = TypeVar("Handler", bound=Callable[..., Body | Awaitable[Body]])

# Printable, and long enough for an e-mail address or a UUID with a prefix.
Name = Annotated[str, msgspec.Meta(min_length=1, max_length=128, pattern=r"\A[^\x00-\x1f]*\Z")]
Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
Index = Annotated[int, msgspec.Meta(ge=0, le=1_000_000_000)]


@dataclass(frozen=True, slots=True)
class Route:
    handler: Callable[..., Any]
    request: type[msgspec.Struct]

    def __call__(self, context: object, body: Body) -> Any:
        try:
            request = msgspec.convert(body, self.request)
        except msgspec.ValidationError as error:
            raise Refused("bad_request", str(error)) from error
        return self.handler(context, *msgspec.structs.astuple(request))


class Routes(dict[str, Route]):
    def on(self, name: str) -> Callable[[Handler], Handler]:
        """Register a handler. Its first parameter is the context; the others are the body's fields."""

        def register(handler: Handler) -> Handler:
            _, *parameters = inspect.signature(handler).parameters.values()
            fields: list[Any] = [
                (p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default)
                for p in parameters
            ]
            self[name] = Route(handler, msgspec.defstruct(handler.__name__, fields))
            return handler

        return register


# Each takes a Visit. The modules of this package fill it.
LOBBY_ROUTES = Routes()
