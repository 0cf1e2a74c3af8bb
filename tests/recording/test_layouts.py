"""Random protocols are recovered from their traffic, or refused. `layout_judge` says what is right."""

import random
from collections import Counter

import msgpack
import pytest

from robots.files import InputError
from robots.recording.protocol.understanding import understand
from robots.recording.traffic import Conversation, Traffic
from tests.recording.layout_judge import judge
from tests.recording.layouts import Field, frame
from tests.recording.talk import conversation, rounds, understood

SEEDS = 120
# In these a header's bytes pass for something else by chance, such as an id of 200 for a code of success.
MISLEADING_SEEDS = (408, 424, 479, 527, 957, 2089, 2296, 3088, 3355, 5386, 5465, 6141, 10131, 10653, 11046)


def test_a_random_layout_is_recovered_or_refused_and_never_wrong():
    verdicts = {seed: judge(seed) for seed in (*range(SEEDS), *MISLEADING_SEEDS)}
    assert {seed: verdict for seed, verdict in verdicts.items() if verdict.startswith("wrong")} == {}
    # One game in six has only three requests for each player.
    assert Counter(verdicts.values())["refused"] <= 0.15 * SEEDS


@pytest.mark.parametrize("scheme", ["tcp", "ws", "udp"])
@pytest.mark.parametrize("header", [[], [Field("length", "u16be"), Field("id", "u8")]])
def test_random_and_encrypted_bytes_get_no_protocol(scheme, header):
    for seed in range(4):
        chance = random.Random(seed)
        made = Conversation(f"{scheme}://game:7000", "player", 0)
        for turn in range(chance.choice([8, 60])):
            body = chance.randbytes(chance.randint(1, chance.choice([3, 80])))
            made.chunks.append(turn, turn % 2 == 0, frame(header, body, id=turn % 5))
        with pytest.raises(InputError, match="--protocol SCENARIO"):
            understand(Traffic([made]))


def numbered_arrays(opening):
    pieces = [
        (is_sent, opening + bytes([len(name), seq]) + msgpack.packb(content))
        for seq, name, request, reply in rounds()
        for is_sent, content in ((True, request), (False, reply))
    ]
    return conversation("udp://game:7000", pieces)


def test_an_array_that_may_be_a_header_is_doubted_if_both_send_the_same_bytes():
    result = understood(numbered_arrays(b"\x93"))
    assert result.settings["protocol"]["fields"]["name"] == 0
    assert "may be a header instead" in str(result.doubts)


def test_an_array_that_may_be_a_header_is_refused_if_robots_would_send_other_bytes():
    with pytest.raises(InputError, match="may be a header instead"):
        understood(numbered_arrays(b"\xdc\x00\x03"))
