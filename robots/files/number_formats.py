"""A workbook's numbers as text. Its reader gives 7 for a cell that shows 007, and knows no formats."""

import re
from xml.etree import ElementTree

from robots.files.unclear import Doubt, unclear

# A spreadsheet keeps 15 digits of a number, and turns the rest into zeros.
MAX_EXACT_NUMBER = 10**15 - 1
# The longest that a spreadsheet accepts.
MAX_FORMAT_CHARS = 255

# A file names these by their ids alone. Those for money and fractions matter only as not being plain.
_BUILT_IN = {
    **dict.fromkeys((5, 6, 7, 8, 42, 44), "$#,##0.00"),
    **dict.fromkeys((3, 37, 38, 41), "#,##0"),
    **dict.fromkeys((4, 39, 40, 43), "#,##0.00"),
    **{1: "0", 2: "0.00", 9: "0%", 10: "0.00%", 12: "# ?/?", 13: "# ??/??"},
}
# Quoted or escaped text; a condition, colour or currency; padding; any other character.
_TOKEN = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|General|.', re.IGNORECASE | re.DOTALL)


def formats_by_style(styles: bytes) -> dict[int, str]:
    """The number format of each cell style, but for those that show a plain number or a date."""
    root = ElementTree.fromstring(styles)
    codes = _BUILT_IN | {
        int(each.get("numFmtId", 0)): each.get("formatCode", "")[:MAX_FORMAT_CHARS]
        for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(int(style.get("numFmtId", 0)), "") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {style: code for style, code in enumerate(used) if not _is_plain_or_date(_tokens(code))}


def _tokens(code: str) -> list[str]:
    """Those that show something, for a positive number."""
    tokens = [*_TOKEN.findall(code), ";"]
    return [each for each in tokens[: tokens.index(";")] if not re.match(r"[_*]|\[(?![hms]+\]|[<>=])", each)]


def _is_plain_or_date(tokens: list[str]) -> bool:
    is_plain = re.fullmatch(r"general|@|[0#.]*e[+-]0+|", "".join(tokens), re.IGNORECASE)
    return bool(is_plain) or any(re.fullmatch(r"[ymdhs]|\[[hms]+\]", each, re.IGNORECASE) for each in tokens)


def number_text(number: float, code: str = "") -> str:
    """As it is shown if the format only adds zeros or text to a whole number. Otherwise as it is stored."""
    if abs(number) > MAX_EXACT_NUMBER:
        return unclear(f"{number:.0f}", Doubt.ROUNDED)
    stored = f"{number:.15g}"
    if not code or (code == "0" and number.is_integer()):
        return stored
    tokens = ["0" if each.lower() == "general" else each for each in _tokens(code)]
    places = [at for at, each in enumerate(tokens) if each in ("0", "#")]
    if not (places and stored.isdigit()) or any(each[0] in ".,%?/@[$¥€£" for each in tokens):
        is_as_shown = re.fullmatch(r"0\.0+", code) and f"{number:.{len(code) - 2}f}" == stored
        return stored if is_as_shown else unclear(stored, Doubt.FORMATTED)
    shown = [each[1:] if each[0] == "\\" else each.strip('"') for each in tokens]
    for at in reversed(places):
        # The first place takes all the digits that are left.
        stored, digits = ("", stored) if at == places[0] else (stored[:-1], stored[-1:])
        shown[at] = digits or tokens[at].strip("#")
    return "".join(shown).strip()
