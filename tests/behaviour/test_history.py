"""Which messages are searched for secrets, once their name has been sampled."""

from types import SimpleNamespace

import pytest

from robots.behaviour.history import DIRECTIONS, SAMPLES_OF_A_NAME, History
from robots.behaviour.lifecycle import Lifecycle
from robots.client.waiter import Waiter
from robots.metrics.players import PlayerRecord
from robots.metrics.recorder import Recorder
from robots.system.secrets import redact


@pytest.fixture
def history():
    recorder = Recorder()
    context = SimpleNamespace(recorder=recorder, count_robots=lambda *_: None)
    lifecycle = Lifecycle(0, context, Waiter(), PlayerRecord(recorder.players))
    lifecycle.went_online()
    return History({direction: {} for direction in DIRECTIONS}, lifecycle)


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
def test_a_late_secret_is_found(history, usual, late):
    for _ in range(2 * SAMPLES_OF_A_NAME):
        history.append(("reply", "poll", usual))
    history.append(("reply", "poll", late))
    assert redact("bad T-4711") == "bad ***"


def test_a_message_named_like_a_credential_may_be_the_bare_token(history):
    for name, body in [("get_token", "T-0004711"), ("auth", "denied"), ("buy", "order-0000000000017")]:
        history.append(("reply", name, body))
    assert redact("T-0004711 denied order-0000000000017") == "*** denied order-0000000000017"


def test_one_that_no_sample_foretold_is_found_before_an_error_is_kept(history):
    for _ in range(SAMPLES_OF_A_NAME):
        history.append(("push", "news", {"data": {}}))
    history.append(("push", "news", {"data": {"ticket": "T-4711"}}))
    assert redact("bad T-4711") == "bad T-4711"
    history.learn_secrets()
    assert redact("bad T-4711") == "bad ***"
