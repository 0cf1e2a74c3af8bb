"""A sheet's `param` cell, and what designers write there out of habit that YAML reads another way."""

import re
from typing import Any

from robots.files import Document, InputError, Location, quote
from robots.files.simple_yaml import read_simple
from robots.files.yaml_loader import parse_document

_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_TOKEN = re.compile(rf"{_QUOTED.pattern}|\$\{{[^{{}}]*\}}|[{{}}=,]|[^{{}}=,\"'$]+|.", re.DOTALL)
# Braces around items, none of which is a `key: value`.
_LUA_TABLE = re.compile(r"(?<!\$)\{\s*+[^{}:：]++\}")


def parse_param(text: str, location: Location) -> Any:
    if text.startswith(("{", "[")) and _LUA_TABLE.search(_QUOTED.sub("text", text)):
        raise _lua_table(text, location)
    if not text:
        return None
    if (simple := read_simple(text)) is not None:
        return simple
    document = parse_document(text, location)
    refuse_leading_zeros(document)
    return document.data


def refuse_leading_zeros(document: Document, *keys: Any) -> None:
    """For values that go to the server, where `007` is more likely a code than the number 7."""
    for found, spelling in document.respelt_numbers(*keys):
        if re.fullmatch(r"0\d+", spelling):
            message = f"{spelling} is read as the number {int(spelling)}. Write that, or {quote(spelling)}."
            raise InputError.at(document.locate(*found), message)


def refuse_lua_table(param: Any, location: Location) -> None:
    """In a YAML file, `{1,2}` has been read already, as a mapping of keys with no values."""
    for part in param if isinstance(param, list) else ():
        if isinstance(part, dict) and all(isinstance(key, int | float) for key in part):
            refuse_lua_table(part, location)
    if isinstance(param, dict) and param and all(value is None for value in param.values()):
        if any(re.search("[:：]", str(key)) for key in param):
            raise InputError.at(location, "a key needs a plain colon and a space after it, as in {item: 7}.")
        raise _lua_table(f"{{{','.join(map(str, param))}}}", location)


def _lua_table(text: str, location: Location) -> InputError:
    return InputError.at(location, f"{quote(text)} is a Lua table. In YAML, write {_as_yaml(text)}")


def _as_yaml(lua: str) -> str:
    spelt: list[str] = []
    openings: list[int] = []
    for token in _TOKEN.findall(lua):
        if token == "{":
            openings.append(len(spelt))
            spelt.append("[")
        elif token == "}" and openings:
            spelt.append("}" if spelt[openings.pop()] == "{" else "]")
        elif openings and (token == "=" or (":" in token and token[0] not in "\"'")):
            spelt[openings[-1]] = "{"
            spelt.append(": " if token == "=" else token.lstrip())
        else:
            spelt.append(", " if token == "," else token.strip())
    return "".join(spelt)
