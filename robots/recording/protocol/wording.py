"""Words that the findings share. None of them may quote a body, which can hold a secret."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from robots.files import InputError, Location

SIDES = {True: "from the client", False: "from the server"}
BOTH_SIDES = "in both directions"
NAME_A_SCENARIO = "Describe the protocol in a scenario's `target`, and name it with `--protocol SCENARIO`."


class CannotTell(Exception):
    """The bytes do not show the protocol. The arguments are sentences: what was found, and what was not."""


@dataclass
class Notes:
    evidence: dict[str, list[str]] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)

    def found(self, setting: str, sentence: str) -> None:
        if sentence not in self.evidence.setdefault(setting, []):
            self.evidence[setting].append(sentence)

    def doubt(self, sentence: str) -> None:
        """One that holds for both directions is said once."""
        twin, both = (sentence.replace(SIDES[False], words) for words in (SIDES[True], BOTH_SIDES))
        if twin != sentence and twin in self.doubts:
            self.doubts[self.doubts.index(twin)] = both
        elif sentence not in self.doubts:
            self.doubts.append(sentence)


class LeftOut:
    """One sentence for each reason, however often and in whatever order the connections are read."""

    def __init__(self, sentences: list[str]) -> None:
        self.sentences = sentences
        self._amounts: dict[str, dict[object, int]] = {}
        self._totals: dict[str, int] = {}
        self._places: dict[str, int] = {}

    def note(self, connection: object, amount: int, unit: str, reason: str) -> None:
        amounts = self._amounts.setdefault(reason, {})
        if (more := amount - amounts.get(connection, 0)) <= 0:
            return
        amounts[connection] = amount
        total = self._totals[reason] = self._totals.get(reason, 0) + more
        sentence = f"Left out {counted(total, unit)} of {counted(len(amounts), 'connection')}: {reason}."
        at = self._places.setdefault(reason, len(self.sentences))
        self.sentences[at : at + 1] = [sentence]


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith(("ly", "dy")) else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def either(choices: Iterable[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def refusal(*sentences: str) -> InputError:
    return InputError.at(Location("the recording"), " ".join(sentences))
