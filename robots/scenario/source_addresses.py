"""`target.source_addresses`: addresses, ranges and CIDR blocks."""

import os
import re
from collections.abc import Mapping, Sequence
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any, cast

from robots.client.sources import AddressRange, SourceList
from robots.files import quote
from robots.scenario.filling import fill_text, references_at, why_unknown
from robots.scenario.source import Source

# Each load process tries every one as it starts.
MAX_SOURCE_ADDRESSES = 65536
_KEYS = ("target", "source_addresses")
_FORMS = "Write 10.0.0.5, 10.0.0.5-10.0.0.20 or 10.0.0.0/28."
_AROUND_A_DASH = re.compile(r"\s*-\s*")


def build_sources(entries: Sequence[str], variables: Mapping[str, Any], source: Source) -> SourceList | None:
    if not entries:
        return None
    ranges: list[AddressRange] = []
    unreadable = ""
    for place, entry in enumerate(entries):
        keys = (*_KEYS, place)
        with source.problems.collecting():
            found = references_at(source.locate(*keys), entry)
            if unset := [each for each in found if each[0] == "env" and each[1] not in os.environ]:
                unreadable = why_unknown(unset[0], variables) or ""
                source.warn(keys, f"{unreadable} Each machine that plays robots needs it.")
                continue
            filled = fill_text(entry, source.locate(*keys), variables)
            text = " ".join(map(str, filled)) if isinstance(filled, list) else str(filled)
            for word in _AROUND_A_DASH.sub("-", text).replace(",", " ").split():
                try:
                    ranges.append(_parse(word))
                except ValueError as error:
                    source.error(keys, f"source_addresses: {quote(word)} {error}")
    if (count := sum(int(last) - int(first) + 1 for first, last in ranges)) > MAX_SOURCE_ADDRESSES:
        source.error(
            _KEYS, f"source_addresses may hold at most {MAX_SOURCE_ADDRESSES:,} addresses, not {count:,}."
        )
    return SourceList(tuple(ranges), source.locate(*_KEYS), unreadable)


def _parse(word: str) -> AddressRange:
    """Raises ValueError, with the rest of a sentence about the word."""
    try:
        first, last = _block(word) if "/" in word else map(ip_address, (word.split("-", 1) * 2)[:2])
    except ValueError:
        raise ValueError(f"is not an address, a range or a block. {_FORMS}") from None
    if first.version != last.version or int(first) > int(last):
        raise ValueError("must go from a lower address to a higher one of the same family.")
    for end in (first, last):
        is_ipv6_special = isinstance(end, IPv6Address) and (
            end.is_link_local or end.ipv4_mapped or end.scope_id
        )
        if end.is_unspecified or end.is_multicast or is_ipv6_special:
            raise ValueError("cannot be a source: use ordinary addresses of a network interface.")
    return cast(AddressRange, (first, last))


def _block(word: str) -> tuple[Any, Any]:
    """Without the addresses that name the network itself and its broadcast."""
    block = ip_network(word, strict=False)
    if block.num_addresses <= 2:
        return block[0], block[-1]
    return block[1], block[-2 if block.version == 4 else -1]
