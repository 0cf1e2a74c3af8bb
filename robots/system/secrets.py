"""Values taken from the environment, which must never reach a trace or a report."""

import json
import re
import reprlib
from urllib.parse import quote, quote_plus

MASK = "***"
# A shorter value is masked only where it stands alone, or "1" would be masked in every number.
_DISTINCTIVE_LENGTH = 4

_patterns: dict[str, str] = {}


def remember(value: str) -> None:
    """Mask `value` from now on, however a message, a URL or an error spells it."""
    spellings = {
        value,
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        repr(value.encode(errors="replace"))[2:-1],
        quote(value, safe="", errors="replace"),
        quote(value, errors="replace"),
        quote_plus(value, errors="replace"),
    }
    for spelling in spellings - {""}:
        pattern = re.escape(spelling)
        if len(spelling) < _DISTINCTIVE_LENGTH:
            pattern = rf"(?<!\w){pattern}(?!\w)"
        _patterns[spelling] = pattern
    if len(value) >= _DISTINCTIVE_LENGTH:
        # A decode error quotes the bytes that it received.
        for separator in ("", " "):
            raw = value.encode(errors="replace")
            spelling = raw.hex(separator) if separator else raw.hex()
            _patterns[spelling] = spelling


def redact(text: str) -> str:
    return re.sub(_any_secret(), MASK, text) if _patterns else text


def shorten(text: str, limit: int) -> str:
    """Masks before it cuts, since half a secret would no longer be recognised."""
    return text if len(text) <= limit else redact(text)[:limit]


class _Abridger(reprlib.Repr):
    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(redact(x), level)

    def repr_bytes(self, x: bytes, level: int) -> str:
        return self.repr_instance(redact_bytes(x), level)


# A short `repr` of any value, masked before it is cut.
abridge = _Abridger().repr


def redact_bytes(data: bytes) -> bytes:
    """Masks in place, so that the offsets in a hex dump stay true."""
    if not _patterns:
        return data
    return re.sub(_any_secret().encode(errors="replace"), lambda found: b"*" * len(found[0]), data)


def _any_secret() -> str:
    # Longest first, so that a secret which contains another is masked whole.
    return "|".join(_patterns[spelling] for spelling in sorted(_patterns, key=len, reverse=True))
