"""Finds the steps with which every session begins and ends."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from robots.recording.players.bodies import last_name, leaves
from robots.recording.players.pauses import gap_before
from robots.recording.players.reading import CONNECT
from robots.recording.players.sessions import Form, Kind, Session, Step
from robots.system.secret_names import SecretNames

_LOGIN_NAME = re.compile(r"(?i)log.?[io]n|sign.?in|auth|hello|handshake|register|add.?user")
_LOGOUT_NAME = re.compile(r"(?i)log.?o(ut|ff)|sign.?out|bye|quit|exit|disconnect")
_LONGEST_LOGIN, _LONGEST_LOGOUT = 30, 5
# The share of sessions that must begin with a step, since some players' first try fails or differs.
_MOST = 0.6
_SECRET_NAMES = SecretNames()


@dataclass
class Frame:
    """What surrounds a session's play."""

    # The steps before CONNECT, CONNECT itself, and the steps of the login.
    opening: list[Kind]
    logout: list[Kind]
    # What is left of each session.
    play: list[list[Step]]

    @cached_property
    def only_opening(self) -> set[Kind]:
        """Those that players did not also use in play."""
        return set(self.opening) - {step.kind for steps in self.play for step in steps}

    @property
    def locate(self) -> list[Kind]:
        return self.opening[: self.opening.index(CONNECT)]

    @property
    def login(self) -> list[Kind]:
        return self.opening[self.opening.index(CONNECT) + 1 :]


def find_frame(sessions: list[Session], shortest_pause_s: float, left_out: list[str]) -> Frame:
    before, after = [], []
    for session in sessions:
        place = next((at for at, step in enumerate(session.steps) if step.kind == CONNECT), -1)
        before.append(tuple(dict.fromkeys(s.kind for s in session.steps[: max(place, 0)] if s.error is None)))
        after.append(session.steps[place + 1 :])
    # A player who comes back has a token already, and a robot has none.
    ways = Counter(filter(None, before))
    locate = max(ways, key=lambda way: (ways[way], len(way)), default=())
    if others := sum(bool(set(way) - set(locate)) for way in before):
        left_out.append(f"{others:,} players made other HTTP requests before connecting. Robots do not.")
    started = [steps for session, steps in zip(sessions, after, strict=True) if session.has_start]
    login = _common_start([_without_failed_tries(steps) for steps in started], shortest_pause_s)
    play = [
        _after_login(steps, login) if session.has_start else steps
        for session, steps in zip(sessions, after, strict=True)
    ]
    logout: list[Kind] = []
    while len(logout) < _LONGEST_LOGOUT and (last := _last_step(play, bool(logout))):
        logout.insert(0, last)
        play = [[step for step in steps if step.kind != last] for steps in play]
    return Frame([*locate, CONNECT, *login], logout, play)


def _without_failed_tries(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.error is None]


def _common_start(sessions: list[list[Step]], shortest_pause_s: float) -> list[Kind]:
    """The login ends with the last step that only a login would have."""
    sessions = [steps for steps in sessions if steps]
    counts = [Counter(step.kind for step in steps) for steps in sessions]
    alike, common, length, is_unbroken = sessions, list[Kind](), 0, True
    for place in range(_LONGEST_LOGIN):
        votes = Counter(steps[place].kind for steps in alike if len(steps) > place)
        kind, count = votes.most_common(1)[0] if votes else (None, 0)
        if kind is None or count < _MOST * len(sessions) or kind in common:
            break
        if kind.form not in (Form.MESSAGE, Form.HTTP) or _LOGOUT_NAME.search(kind.name):
            break
        alike = [steps for steps in alike if len(steps) > place and steps[place].kind == kind]
        common.append(kind)
        is_unbroken &= not place or all(gap_before(steps[place]) < shortest_pause_s for steps in alike)
        is_once = sum(each[kind] > 1 for each in counts) <= len(counts) // 10
        is_sure = len(sessions) >= 3 and count >= 0.9 * len(sessions)
        if (
            (is_once and (is_unbroken or is_sure or _has_credentials(alike[0][place])))
            or (is_unbroken and is_sure and length > 0)
            or _LOGIN_NAME.search(kind.name)
        ):
            length = place + 1
    return common[:length]


def _has_credentials(step: Step) -> bool:
    names = (last_name(path) for path, _ in leaves(step.body))
    return any(_SECRET_NAMES.is_secret(name) and "token" not in name.lower() for name in names)


def _after_login(steps: list[Step], login: list[Kind]) -> list[Step]:
    due, rest = set(login), []
    for step in steps:
        if step.kind not in due:
            rest.append(step)
        elif step.error is None:
            due.remove(step.kind)
    return rest


def _last_step(play: list[list[Step]], is_leaving: bool) -> Kind | None:
    """A message after which no player did anything more. `is_leaving` says that a logout follows."""
    ended = [steps[-1] for steps in play if steps]
    lasts = Counter(step.kind for step in ended)
    totals = Counter(step.kind for steps in play for step in steps)
    for kind, count in lasts.most_common():
        is_usual = count >= max(3, len(ended) / 2)
        is_named = _LOGOUT_NAME.search(kind.name) or (is_leaving and "leave" in kind.name.lower())
        if kind.form in (Form.MESSAGE, Form.HTTP) and count == totals[kind] and (is_usual or is_named):
            return kind
    return None
