"""Amounts and rates of bytes, as users write them in limits."""

import re

from robots.files import quote

_SIZE = re.compile(
    r"(\d{1,15}(?:\.\d*)?|\.\d+) ?([kmg]?)(i?)(bytes?|bits?|b) ?(/ ?s|/ ?sec|ps)?", re.IGNORECASE
)


def parse_bytes(text: str) -> tuple[float, bool]:
    """The number of bytes, and whether that is for each second. Raises ValueError.

    Bytes go in steps of 1,024, as they do in every report; bits in steps of 1,000, as on every network.
    """
    if not (match := _SIZE.fullmatch(text)):
        raise ValueError(f"{quote(text)} is not a number of bytes. Write it like 5MB, 20KB/s or 160kbit/s.")
    digits, prefix, binary, unit, per_second = match.groups("")
    if unit == "b" and per_second.lower() != "ps":
        amount, rate = digits + prefix.upper(), "/s" * bool(per_second)
        raise ValueError(
            f"{quote(text)} could mean bytes or bits. Write {amount}B{rate} or {amount}bit{rate}."
        )
    is_bits = unit == "b" or unit.lower().startswith("bit")
    step = 1000 if is_bits and not binary else 1024
    scale = step ** " kmg".index(prefix.lower() or " ")
    return float(digits) * scale / (8 if is_bits else 1), bool(per_second)
