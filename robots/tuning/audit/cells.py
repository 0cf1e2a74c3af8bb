"""What a match log's cells have in common, whatever their column."""

import unicodedata
from functools import lru_cache

# Somebody may really be called this, so the report names such players when it leaves them out.
NAMELIKE_BLANKS = {"none", "nan", "na"}
_BLANKS = {"", "null", "n/a", "\\n", *NAMELIKE_BLANKS}


def is_blank(cell: str) -> bool:
    """Database shells draw a row of dashes under the headings."""
    return cell.lower().strip("-") in _BLANKS


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Without letter case, stray spaces, full-width forms and a typesetter's minus sign."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).replace("\u2212", "-")
