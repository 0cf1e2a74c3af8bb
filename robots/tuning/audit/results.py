"""How a game ended, from a result column."""

import re
from collections.abc import Mapping

from robots.files import InputError, TableRow, quote
from robots.tuning.audit.cells import is_blank

SPELLINGS = {
    "win": "win wins won w victory true t yes y 1 1.0 胜 勝 胜利 勝利 赢 贏",
    "loss": "loss lose lost l defeat false f no n 0 0.0 -1 -1.0 负 負 败 敗 失败 失敗 输 輸",
    "draw": "draw drawn d tie tied 0.5 0,5 平 平局",
    "void": "void aborted cancelled canceled",
}
_RESULTS = {word: result for result, words in SPELLINGS.items() for word in words.split()}
_CODE = re.compile(r"-?\d+")


class Results:
    def __init__(self, key: str, meanings: Mapping[str, str]) -> None:
        """`key` is the column's, and `meanings` are those of the game's own words."""
        self._key = key
        self._own = {word.casefold(): result for word, result in meanings.items()}
        # The number that stands for each outcome, as the user says or as first met.
        self._codes = {result: word for word, result in self._own.items() if _CODE.fullmatch(word)}

    def outcome(self, row: TableRow) -> str | None:
        """None for an empty cell. Raises InputError."""
        text = row.cells[self._key]
        word = text.casefold()
        if is_blank(text):
            return None
        if word in self._own:
            return self._own[word]
        if word not in _RESULTS:
            message = f"{quote(text)} is not a result. Say what it means, as in --result 2=loss."
            raise InputError.at(row.locate(self._key), message)
        outcome, code = _RESULTS[word], word.removesuffix(".0")
        if (
            _CODE.fullmatch(code)
            and (other := self._codes.setdefault(outcome, code).removesuffix(".0")) != code
        ):
            # Where two numbers seem to mean the same, one is usually the draw.
            doubted = "0" if outcome == "loss" and "0" not in self._own and other == "0" else text
            message = (
                f"results of both {other} and {code} leave open which is a {outcome}. "
                f"Add, say, --result {doubted}=draw or --result {doubted}={outcome}."
            )
            raise InputError.at(row.locate(self._key), message)
        return outcome
