"""All the files of a project that is made from recorded traffic, and what its user should know."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from robots.files import Location
from robots.files.disk import MEGABYTE, read_bytes
from robots.recording.capture.reading import read_traffic
from robots.recording.dialogue import Understood
from robots.recording.players.learning import Players, learn
from robots.recording.players.sessions import Form
from robots.recording.project.accounts import ACCOUNTS, accounts_text
from robots.recording.project.rows import RowMaker
from robots.recording.project.scenario import ACCOUNTS_FILE, TABLE_FILE, ScenarioWriter
from robots.recording.project.tables import write_table
from robots.recording.project.yaml_text import duration
from robots.recording.protocol.understanding import understand

_MOST_LISTED = 40
_MAX_COPIED_BYTES = 64 * MEGABYTE


@dataclass
class Project:
    files: dict[str, bytes]
    # Only their owner may read them.
    private: set[str]
    summary: str
    # Sentences for the user, under their titles.
    lists: dict[str, list[str]]


def project_from(captures: Sequence[Path], server: str | None, scenario: Path | None) -> Project:
    """Raises InputError."""
    traffic = read_traffic(captures)
    understood = understand(traffic, server, scenario)
    understood.left_out[:0] = [each for each in traffic.left_out if each not in understood.left_out]
    del traffic
    return project_of(understood, Location(captures[0]))


def project_of(understood: Understood, where: Location) -> Project:
    players = learn(understood, where)
    address = urlsplit(understood.dialogues[0].conversation.url).netloc
    maker = RowMaker(players, understood, address)
    table = write_table(players, maker)
    accounts = players.accounts.rows(players.sessions)
    if maker.speller.has_lost_bytes:
        players.unexplained.append(
            "Players sent bytes that a row cannot spell. Robots send text in their place."
        )
    lists = {
        "Check these": [*understood.doubts, *_doubts(players, len(accounts)), *_other_hosts(maker)],
        "Values that could not be explained": players.unexplained,
        "Left out": [*understood.left_out, *players.left_out],
    }
    lists = {title: _bounded(items) for title, items in lists.items() if items}
    summary = _summary(players)
    files = {name: read_bytes(path, _MAX_COPIED_BYTES) for name, path in understood.files.items()}
    files["scenario.yaml"] = ScenarioWriter(players, understood, maker, table).text(
        summary, lists, len(accounts)
    )
    files[TABLE_FILE] = table.text
    if accounts:
        files[ACCOUNTS_FILE] = accounts_text(accounts, players.accounts.secret)
        files[".gitignore"] = f"{ACCOUNTS_FILE}\nruns/\n".encode()
    found = [sentence for sentences in understood.evidence.values() for sentence in sentences]
    told = {"The protocol": found, "The players": _findings(players), **lists}
    return Project(files, {ACCOUNTS_FILE}, summary, {title: items for title, items in told.items() if items})


def _summary(players: Players) -> str:
    sessions = players.sessions
    steps = sum(step.kind.form in (Form.MESSAGE, Form.HTTP) for each in sessions for step in each.steps)
    played = duration(sum(max(each.ended - each.opened, 0) for each in sessions))
    count = f"{len(sessions):,} recorded session{'s' * (len(sessions) != 1)}"
    return f"Learned from {count}: {steps:,} actions in {played} of play."


def _findings(players: Players) -> list[str]:
    frame, beats = players.frame, players.beats
    named = {
        "Login": [kind.name for kind in (*frame.locate, *frame.login)],
        "Logout": [kind.name for kind in frame.logout],
        "Heartbeat": [*([beats.heartbeat.name] if beats.heartbeat else []), *beats.answers],
        "Streams": list(beats.streams),
        "States": [state.path.first.name for state in players.states],
        "Account columns": list(players.accounts.columns),
    }
    return [f"{title}: {', '.join(_bounded(names))}" for title, names in named.items() if names]


def _doubts(players: Players, accounts: int) -> list[str]:
    doubts = [
        f'{kind.name} got the error "{code}" {count:,} times. It looks like a fault, so it is not allowed.'
        for kind, action in players.actions.items()
        for code, count in action.faults.items()
    ]
    if 0 < accounts < ACCOUNTS:
        doubts.append(
            f"{ACCOUNTS_FILE} has {accounts:,} recorded accounts and {ACCOUNTS - accounts:,} made-up ones. "
            "Those work only if the server creates an account at its first login."
        )
    return doubts


def _other_hosts(maker: RowMaker) -> list[str]:
    return [
        f"Robots also put load on {url}. --host does not change that; --set {name}=URL does."
        for name, url in maker.speller.vars.items()
        if isinstance(url, str)
    ]


def _bounded(items: list[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return items if more <= 0 else [*items[:_MOST_LISTED], f"and {more:,} more"]
