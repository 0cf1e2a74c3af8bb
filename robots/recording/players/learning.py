"""From the messages of recorded players to a model that robots can play."""

from collections import defaultdict
from dataclasses import dataclass

from robots.files import InputError, Location
from robots.recording.dialogue import Dialogue, Understood
from robots.recording.players.accounts import Accounts
from robots.recording.players.actions import Action, make_action
from robots.recording.players.beats import Beats, find_beats
from robots.recording.players.explaining import Explainer
from robots.recording.players.login import Frame, find_frame
from robots.recording.players.pairing import Pairs, pair_by_name, pair_by_number
from robots.recording.players.paths import cut, merge
from robots.recording.players.pauses import even_range, gap_before, shortest_pause
from robots.recording.players.reading import read_sessions
from robots.recording.players.sessions import Form, Kind, Origin, Session, Step, spread
from robots.recording.players.states import State, find_states
from robots.recording.players.stock import Stock, find_stock
from robots.recording.players.successes import Success, find_successes
from robots.recording.players.timelines import read_timelines
from robots.recording.players.values import Carried
from robots.recording.players.web import assign_requests

MAX_PLAYERS = 500


@dataclass
class Players:
    sessions: list[Session]
    pairs: Pairs
    beats: Beats
    frame: Frame
    actions: dict[Kind, Action]
    stock: Stock | None
    states: list[State]
    start: Kind | None
    interval_s: tuple[float, float]
    accounts: Accounts
    secret_names: set[str]
    copies: dict[Origin, list[Carried]]
    unexplained: list[str]
    left_out: list[str]
    # Only where the error field is a guess.
    successes: dict[Kind, Success]


def learn(understood: Understood, where: Location) -> Players:
    """Raises InputError if no player sent anything."""
    left_out: list[str] = []
    # Whole sessions first, since the limits may leave some out.
    dialogues = sorted(
        spread(understood.dialogues, MAX_PLAYERS), key=lambda it: not it.conversation.has_start
    )
    pairs, beats = _exchanges(dialogues)
    requests = assign_requests(understood.http, understood.dialogues, left_out)
    sessions = read_sessions(dialogues, requests, pairs, beats, left_out)
    if len(sessions) < len(understood.dialogues):
        left_out.append(
            f"{len(sessions):,} of {len(understood.dialogues):,} sessions were enough to learn from."
        )
    sessions = [
        each for each in sessions if each.beats or any(s.kind.form is not Form.CONNECT for s in each.steps)
    ]
    if not sessions:
        raise InputError.at(where, "no client sent a message, so there is nothing to learn from.")
    if not any(session.has_start for session in sessions):
        left_out.append(
            "No session was recorded from its start, so the login is missing. Add it, or record again."
        )

    pause_s = shortest_pause([gap_before(step) for each in sessions for step in each.steps if step.before])
    frame = find_frame(sessions, pause_s, left_out)
    steps = _steps_by_kind(sessions, frame)
    explainer, stock = _explain(sessions, frame, steps)
    actions = {
        kind: make_action(kind, alike, explainer.plans, stock, beats.steady_pushes)
        for kind, alike in steps.items()
    }
    pieces = cut(frame.play, actions, pause_s)
    states, start = find_states(merge(pieces, actions, stock), pieces, actions, stock)
    interval_s = even_range([gap_before(piece[0]) for each in pieces for piece in each[1:]])
    stock = stock if any(action.cost for action in actions.values()) else None
    return Players(
        sessions, pairs, beats, frame, actions, stock, states, start, interval_s,
        explainer.accounts, explainer.accounts.secret | explainer.secrets.names, explainer.copies.sources,
        explainer.unexplained, left_out, find_successes(actions) if understood.guesses_error else {},
    )  # fmt: skip


def _explain(
    sessions: list[Session], frame: Frame, steps: dict[Kind, list[Step]]
) -> tuple[Explainer, Stock | None]:
    """A push has one rule. If it is both the stock and a source, values are explained again without it."""
    barred: list[Origin] = []
    while True:
        explainer = Explainer(sessions, frame, barred)
        for kind, alike in steps.items():
            explainer.explain(kind, alike)
        stock = find_stock(sessions, steps, explainer.plans)
        if stock is None or not explainer.copies.is_read(push := Origin("push", stock.form.push)):
            return explainer, stock
        barred.append(push)


def _exchanges(dialogues: list[Dialogue]) -> tuple[Pairs, Beats]:
    """What is answered is no stream, and what comes on a beat is no answer. So each is found twice."""
    timelines = read_timelines(dialogues)
    pairs, players = pair_by_number(timelines.players)
    rough = find_beats(timelines, players, pairs)
    # A client that polls gets its answers on a beat, but under the name of its request.
    timed = rough.streams.keys() - rough.steady_pushes.keys()
    timed |= {answer.name for answer in rough.answers.values()}
    unasked = {*rough.answers, *(rough.steady_pushes.keys() - rough.streams.keys())}
    pair_by_name(
        pairs, [[t for t in ticks if not (t.is_sent and t.name in timed)] for ticks in players], unasked
    )
    return pairs, find_beats(timelines, players, pairs)


def _steps_by_kind(sessions: list[Session], frame: Frame) -> dict[Kind, list[Step]]:
    """The opening first, and then in the order in which players first used them."""
    played = {step.kind for steps in frame.play for step in steps}
    steps: dict[Kind, list[Step]] = defaultdict(list)
    for step in (step for session in sessions for step in (*session.steps, *session.beats)):
        if step.kind in played or step.kind.form is Form.BEAT or step.kind in (*frame.opening, *frame.logout):
            steps[step.kind].append(step)

    def place(kind: Kind) -> tuple[int, bool, int]:
        in_opening = frame.opening.index(kind) if kind in frame.opening else len(frame.opening)
        return in_opening, kind.form is Form.BEAT, min(step.order for step in steps[kind])

    return {kind: steps[kind] for kind in sorted(steps, key=place)}
