"""What a robot's history keeps, how large it is, and which messages are searched for secrets."""

from types import SimpleNamespace

import pytest

from benchmarks.history import BODIES, LIMIT_BYTES, bytes_of_a_full_history
from robots.behaviour.event_types import SAMPLES_OF_A_NAME, EventTypes, FixedMessage
from robots.behaviour.history import MAX_EVENTS, History
from robots.behaviour.history_text import HistoryText
from robots.behaviour.lifecycle import Lifecycle
from robots.client.waiter import Waiter
from robots.metrics.players import PlayerRecord
from robots.metrics.recorder import Recorder
from robots.scenario import load_scenario
from robots.system.chance import CountedStream, stream
from robots.system.secrets import learn, redact
from robots.wire.message import LazyBody
from tests.support import ROOT
from tests.wire.helpers import feed


class Notes:
    """A history on a clock that advances 10 ms with each message."""

    def __init__(self):
        recorder = Recorder()
        context = SimpleNamespace(recorder=recorder, count_robots=lambda *_: None)
        lifecycle = Lifecycle(0, context, Waiter(), PlayerRecord(recorder.players))
        lifecycle.went_online()
        self.types = EventTypes()
        self.history = History(self.types, lifecycle)
        # Milliseconds pass 32 bits within the test.
        self.now = 2**32 / 1000 - 1.0005

    def add(self, kind, name, body=None):
        self.now += 0.01
        self.history.note_message(kind, name, body, 0, self.now)

    def text(self):
        return HistoryText(self.history.copy(), self.types, SimpleNamespace(rows={}), self.now)

    def lines(self):
        return [event.text for event in self.text().whole().events(0)]


@pytest.fixture
def notes():
    return Notes()


def test_the_last_256_events_are_kept_with_their_times_and_the_newest_with_their_bodies(notes):
    for number in range(1000):
        notes.add("sent", f"m{number}", {"n": number})
    events = list(notes.text().whole().events(0))
    assert [event.text for event in events] == [
        *(f"sent m{number}" for number in range(1000 - MAX_EVENTS, 984)),
        *(f'sent m{number} {{"n":{number}}}' for number in range(984, 1000)),
    ]
    assert [event.age_s for event in events] == [back / 100 for back in reversed(range(MAX_EVENTS))]


@pytest.mark.parametrize("name", BODIES)
def test_a_full_history_is_under_4_kb(name):
    assert bytes_of_a_full_history(BODIES[name], robots=5) < LIMIT_BYTES == 4096


def test_a_body_is_kept_as_it_was_and_masked_as_is_known_later(notes):
    body = {"order": "Late4711secret", "items": [1]}
    notes.add("sent", "buy", body)
    body["items"].append(body.pop("order"))
    text = notes.text()
    learn("Late4711secret")
    assert [event.text for event in text.whole().events(0)] == ['sent buy {"order":"***","items":[1]}']


def test_a_rows_fixed_body_is_shown_each_time_and_takes_no_room(notes):
    fixed = FixedMessage("buy", {"item": 7, "token": "Fixed4711"})
    for number in range(100):
        notes.history.note_fixed(fixed, notes.now)
        notes.add("reply", "buy", number)
    assert redact("Fixed4711") == "***"
    assert notes.lines()[::2] == ['sent buy {"item":7,"token":"***"}'] * 100
    assert notes.lines()[1::2] == [*["reply buy"] * 84, *(f"reply buy {n}" for n in range(84, 100))]


def test_protobuf_and_packed_bodies_are_kept_without_being_made_plain(notes):
    for scenario, url, frame in [
        ("protobuf_pushes", "tcp://game", bytes.fromhex("00000002 0002 0000 082a")),
        ("real_time", "udp://game", bytes.fromhex("03 0000 2a000000 0100000000000000 01 0700 00000000")),
    ]:
        playbook = load_scenario(ROOT / "benchmarks/generator/scenarios" / f"{scenario}.yaml").playbook
        for _ in range(3):
            (push,) = feed(playbook.endpoints["main"].protocol.open(url, lazy=True), frame)
            assert isinstance(push.body, LazyBody)
            notes.add("push", push.name, push.body)
    assert notes.lines() == [
        *['push Snapshot {"tick":42,"entities":[]}'] * 2,
        "push Snapshot",
        *['push snapshot {"tick":42,"stamp":1,"units":"<a list>"}'] * 2,
        "push snapshot",
    ]


def test_a_long_body_is_kept_in_outline_with_no_text_cut_in_half(notes):
    notes.add("reply", "bag", {"items": [{"id": n} for n in range(500)], "blob": "x" * 999, "gold": 5})
    assert notes.lines() == ['reply bag {"items":[{"id":0},"<499 more>"],"blob":"<999 characters>","gold":5}']


def test_the_reply_that_failed_is_shown_and_searched_beyond_its_outline(notes):
    for _ in range(SAMPLES_OF_A_NAME):
        notes.add("reply", "bag", {"why": "", "ticket_of": {}})
    reply = {"why": "no Deep4711ticket " + "x " * 250, "ticket_of": {"ticket": "Deep4711ticket"}}
    notes.add("reply", "bag", reply)
    text = notes.text()
    assert text.recent("bag", reply)[-1].startswith('reply bag {"why":"no *** x x')
    assert list(text.whole().events(0))[-1].text.endswith('x x ","ticket_of":{"ticket":"***"}}')


def test_a_body_that_cannot_be_packed_is_no_fault(notes):
    circle = []
    circle.append(circle)
    for body in ({"at": object()}, 2**70, "\ud800", circle):
        notes.add("sent", "odd", body)
    assert notes.lines() == [
        'sent odd {"at":"<object>"}',
        "sent odd <not kept>",
        "sent odd <not kept>",
        'sent odd [[[["<a list>"]]]]',
    ]


@pytest.mark.parametrize("before", [0, 13, MAX_EVENTS - 3, MAX_EVENTS - 2])
def test_a_stream_takes_three_places(notes, before):
    for _ in range(before):
        notes.add("sent", "look")
    for tick in range(1000):
        notes.history.note_repeated("push", "snapshot", tick, 0, notes.now)
    notes.add("sent", "leave")
    assert notes.lines() == [
        *["sent look"] * min(before, MAX_EVENTS - 4),
        "push snapshot 0",
        "push snapshot 1",
        "and 998 more streamed messages",
        "sent leave",
    ]


def test_a_server_that_invents_names_cannot_fill_the_table_of_types(notes):
    for number in range(10_100):
        notes.add("push", f"room.{number}")
    assert len(notes.types.by_number) < 10_020
    assert notes.lines()[-1] == "push (other)"


def test_a_counted_stream_gives_the_usual_numbers_and_finds_any_place_again():
    def draw(source):
        return source.random(), source.randint(1, 6), source.getrandbits(128), source.choice("abc")

    counted, usual = CountedStream.of(7, "robot", 3), stream(7, "robot", 3)
    places = [(counted.draws, draw(counted)) for _ in range(200)]
    assert [drawn for _, drawn in places] == [draw(usual) for _ in range(200)]
    for draws, drawn in (places[150], places[3], places[199]):
        counted.seek(draws)
        assert draw(counted) == drawn


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        ({"state": "waiting"}, {"state": "matched", "room": {"ticket": "T-4711"}}),
        ({"ticket": ""}, {"ticket": "T-4711"}),
        ({"ticket": None}, {"ticket": "T-4711"}),
        ({"me": {"token": "T-0001"}}, {"me": {"token": "T-4711"}}),
        ([{"token": "T-0001"}], [{"token": "T-4711"}]),
    ],
)
def test_a_late_secret_is_found(notes, usual, late):
    for _ in range(2 * SAMPLES_OF_A_NAME):
        notes.add("reply", "poll", usual)
    notes.add("reply", "poll", late)
    assert redact("bad T-4711") == "bad ***"


def test_a_message_named_like_a_credential_may_be_the_bare_token(notes):
    for name, body in [("get_token", "T-0004711"), ("auth", "denied"), ("buy", "order-0000000000017")]:
        notes.add("reply", name, body)
    assert redact("T-0004711 denied order-0000000000017") == "*** denied order-0000000000017"


def test_one_that_no_sample_foretold_is_found_before_an_error_is_kept(notes):
    for _ in range(SAMPLES_OF_A_NAME):
        notes.add("push", "news", {"data": {}})
    notes.add("push", "news", {"data": {"ticket": "T-4711"}})
    assert redact("bad T-4711") == "bad T-4711"
    notes.text().recent("", None)
    assert redact("bad T-4711") == "bad ***"
