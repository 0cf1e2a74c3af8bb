"""Bytes into text: UTF-8, what a byte order mark says, or the encoding that the user names. Never a guess."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import webencodings

from robots.files.disk import MEGABYTE
from robots.files.problems import InputError, Location, quote, suggest

# Keeps a streamed file that has no line ends from filling memory.
MAX_LINE_CHARS = 4 * MEGABYTE

USUAL_ENCODINGS = {
    "gbk": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "shift_jis": "Japanese",
    "euc-kr": "Korean",
    "windows-1251": "Cyrillic",
    "windows-1252": "Western European",
}
# What Windows and Python call some encodings that the web knows by other names.
_OTHER_NAMES = {
    "cp936": "gbk",
    "cp950": "big5",
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "cp874": "windows-874",
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
}
_CHOICES = ", ".join(f"{name} ({script})" for name, script in USUAL_ENCODINGS.items())


def find_encoding(name: str) -> webencodings.Encoding:
    """Raises ValueError."""
    found = webencodings.lookup(_OTHER_NAMES.get(name.lower(), name)) if name.isascii() else None
    # Those two stand for no real text.
    if found is None or found.name in ("replacement", "x-user-defined"):
        advice = suggest(name, [*USUAL_ENCODINGS, "utf-8", "utf-16le"]) or f" The usual ones are {_CHOICES}."
        raise ValueError(f"{quote(name)} is not an encoding that Sparring knows.{advice}")
    # The standard reads GBK as its superset, which has the rarer characters of people's names.
    return find_encoding("gb18030") if found.name == "gbk" else found


def checked_encoding(name: str) -> str:
    find_encoding(name)
    return name


@dataclass
class Encoding:
    """What the user says of one file's encoding, if anything, and how they would say it."""

    name: str | None = None
    # With NAME for the encoding's name. None for a format that must be Unicode.
    setting: str | None = 'encoding="NAME"'
    # One name for many files need not apply to each.
    is_shared: bool = False
    is_used: bool = False

    def spelt(self, name: str | None) -> str:
        return str(name).join(str(self.setting).rsplit("NAME", 1))

    def overrule(self, path: Path, reason: str) -> None:
        if self.name is not None and not self.is_shared:
            message = f"{reason}, so the encoding {quote(self.name)} has no effect. Remove that setting."
            raise InputError.at(Location(path), message)


def decode_lines(chunks: Iterable[bytes], path: Path, encoding: Encoding) -> Iterator[str]:
    """Lines with their ends. Raises InputError."""
    return chain.from_iterable(_lines_by_chunk(chunks, path, encoding))


def _lines_by_chunk(chunks: Iterable[bytes], path: Path, encoding: Encoding) -> Iterator[list[str]]:
    try:
        named = find_encoding("utf-8" if encoding.name is None else encoding.name)
    except ValueError as error:
        raise InputError.at(Location(path), str(error)) from None
    count, rest = 0, ""
    try:
        texts, used = webencodings.iter_decode(chunks, named, errors="strict")
        # `utf-16` names both byte orders.
        encoding.is_used = used.name.startswith("utf-16" if "utf-16" in named.name else named.name)
        if not encoding.is_used:
            encoding.overrule(path, f"the file's byte order mark says that it is {used.name}")
        for text in texts:
            *lines, rest = io.StringIO(rest + text, newline="").readlines()
            if "\0" in text:
                at = next(at for at, line in enumerate([*lines, rest], 1) if "\0" in line)
                raise _undecodable(Location(path, count + at), encoding, has_zeros=True)
            count += len(lines)
            yield lines
            if len(rest) > MAX_LINE_CHARS:
                message = f"this line is longer than the limit of {MAX_LINE_CHARS // MEGABYTE} MB."
                raise InputError.at(Location(path, count + 1), message)
    except UnicodeDecodeError as error:
        before = rest.encode() + error.object[: error.start].replace(b"\0", b"")
        location = Location(path, count + len((before + b".").splitlines()))
        raise _undecodable(location, encoding, has_zeros=b"\0" in error.object) from None
    if rest:
        yield [rest]


def _undecodable(location: Location, encoding: Encoding, has_zeros: bool) -> InputError:
    fault = f"this is not {encoding.name or 'UTF-8'} text{': it has zero bytes' * has_zeros}."
    if encoding.setting is None:
        cure = "Save the file as UTF-8."
    elif has_zeros and "16" not in str(encoding.name):
        cure = f'If it is UTF-16, add `{encoding.spelt("utf-16le")}`. Otherwise save it as "CSV UTF-8".'
    elif encoding.name is None:
        cure = f'Save it as "CSV UTF-8", or add `{encoding.spelt("gbk")}` with its encoding: {_CHOICES}.'
    else:
        cure = f"Put its real encoding in `{encoding.spelt('NAME')}`, such as utf-8 or {_CHOICES}."
    return InputError.at(location, f"{fault} {cure}")
