"""Decks, heroes, maps and seats: whatever makes the same player stronger or weaker."""

import hashlib
import reprlib
from collections.abc import Mapping

from robots.ladder.checks import LadderError, number

# Far beyond any game: at 20 logits, one game in 500 million goes the other way.
MAX_OFFSET = 100
# For each player. The one played longest ago makes room for a new one.
MAX_CONTEXTS = 16
# A longer name is stored as its SHA-256, which has this length.
MAX_NAME_BYTES = 64


def checked_contexts(contexts: object) -> dict[str, float]:
    if not isinstance(contexts, Mapping):
        raise LadderError(
            f'contexts should be names with logits, such as {{"first": 0.4}}, not {reprlib.repr(contexts)}.'
        )
    return {
        _checked_name(name): number(f"context {reprlib.repr(name)}", logits, -MAX_OFFSET, MAX_OFFSET)
        for name, logits in contexts.items()
    }


def stored_name(context: str | None) -> str:
    """Games with no context are stored under the empty name, which no caller can use."""
    if context is None:
        return ""
    encoded = _checked_name(context).encode(errors="surrogatepass")
    return context if len(encoded) <= MAX_NAME_BYTES else hashlib.sha256(encoded).hexdigest()


def _checked_name(context: object) -> str:
    if not isinstance(context, str) or not context:
        raise LadderError(f'a context should be a name such as "deck:rush", not {reprlib.repr(context)}.')
    return context
