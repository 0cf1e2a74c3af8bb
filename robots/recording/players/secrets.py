"""Which recorded values are secrets, so that they stay out of the files that go into version control."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from robots.recording.players.accounts import IDENTITY, Accounts
from robots.recording.players.bodies import Path, can_be_named, last_name, leaves
from robots.recording.players.carrying import Use
from robots.recording.players.sessions import Kind, Origin, Session
from robots.recording.players.values import BuiltIn, Carried, InText
from robots.system.secret_names import SecretNames
from robots.system.secret_search import Search

NAMES = SecretNames()
# Elsewhere these are ordinary names.
_SECRET_IN_A_LOGIN = re.compile(r"(?i).*(key|code|hash|proof|digest|word)")
_TOKEN = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w.~+/=-]{12,}|[\w+/=-]{24,}", re.ASCII)
_SHORTEST = 4
_MOST_TOKENS = 20


class Secrets:
    def __init__(self, sessions: list[Session], opening: set[Kind], accounts: Accounts) -> None:
        self._opening, self._accounts = opening, accounts
        # Fields that the scenario must list under `secrets`, since their names do not tell.
        self.names: set[str] = set()
        self._named: set[str] = set()
        self._tokens: dict[Session, dict[str, Carried | None]] = defaultdict(dict)
        search = Search(NAMES, self._named.add, takes_words=True)
        for step in (step for session in sessions for step in session.steps):
            search.under("", step.body)
            if step.kind in opening and step.reply:
                search.under("", step.reply.body)
                self._note_tokens(step.session, Origin("reply", step.kind), step.reply.body)

    def _note_tokens(self, session: Session, origin: Origin, body: Any) -> None:
        tokens = self._tokens[session]
        for path, value in leaves(body):
            is_token = isinstance(value, str) and (
                NAMES.is_secret(last_name(path)) or _TOKEN.fullmatch(value)
            )
            if is_token and len(value) >= _SHORTEST and len(tokens) < _MOST_TOKENS and len(path) <= 3:
                tokens.setdefault(value, Carried(origin, path) if can_be_named(path) else None)

    def is_field(self, kind: Kind, path: Path, uses: Sequence[Use]) -> bool:
        """Whether a field is a secret as a whole, by its name, its place or its looks."""
        found = [(last_name((*path, *at)), value) for use in uses[:500] for at, value in leaves(use.value)]
        if any(NAMES.is_secret(name) and value not in ("", None, True, False) for name, value in found):
            return True
        name = last_name(path)
        texts = [value for _, value in found if isinstance(value, str) and len(value) >= _SHORTEST]
        if not texts or IDENTITY.fullmatch(name) or is_an_address_or_version(path):
            return False
        if kind in self._opening:
            # The first value with no telling name is the player's name.
            is_second = is_unnamed(path) and bool(self._accounts.columns)
            is_private = bool(self._accounts.columns) and len(set(texts)) == len(texts) > 2
            return (
                is_second
                or is_private
                or bool(_SECRET_IN_A_LOGIN.fullmatch(name) or _TOKEN.fullmatch(texts[0]))
            )
        # One long value for each player, whose source was not recorded.
        own = {(use.step.session, repr(use.value)) for use in uses}
        is_own = len(own) == len({session for session, _ in own}) == len({value for _, value in own})
        return is_own and all(map(_TOKEN.fullmatch, texts))

    def note_source(self, path: Path, source: Carried, uses: Sequence[Use]) -> None:
        """A token must be masked from where it comes, also if only its use shows what it is."""
        name = last_name(source.path)
        is_token = (
            source.origin.of in self._opening and str(uses[0].value) in self._tokens[uses[0].step.session]
        )
        if name and not NAMES.is_secret(name) and not name.lower().endswith("id") and name != "args":
            self.names.update([name] if is_token or NAMES.is_secret(last_name(path)) else [])

    def without(self, use: Use) -> Any:
        """The value, with its secret as a `$value`. None if it has a secret that cannot be so written."""
        known = dict[str, Carried | BuiltIn | None](self._tokens[use.step.session])
        for column in self._accounts.secret:
            if len(text := str(self._accounts.columns[column].get(use.step.session, ""))) >= _SHORTEST:
                known[text] = BuiltIn(f"account.{column}")

        def has_one(value: Any) -> bool:
            text = str(value)
            pieces = (each for each in (text, *re.split(r"""[\s=&;:/"',]""", text)) if len(each) >= _SHORTEST)
            return any(each in self._named for each in pieces) or any(each in text for each in known)

        if not any(has_one(value) for _, value in leaves(use.value)):
            return use.value
        for text, source in known.items() if isinstance(use.value, str) else ():
            before, found, after = use.value.partition(text)
            if found and source and not has_one(before) and not has_one(after):
                return InText(before, source, after)
        return None


def is_unnamed(path: Path) -> bool:
    return len(last_name(path)) <= 2 or isinstance(path[-1], int)


def is_an_address_or_version(path: Path) -> bool:
    return path[:1] in (("host",), ("path",)) or last_name(path).lower() in ("v", "os")
