"""Files of every kind: those that real tools wrote, and bad ones."""

import gzip
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from robots.files import InputError
from robots.recording.capture import limits
from robots.recording.capture.reading import read_traffic
from robots.recording.traffic import header

# Each is Chromium playing `web_game`: it loads the page, logs in, and has three messages echoed 0.1 s apart.
KEPT = Path(__file__).parent / "captures"
NAMES = ["format-1.capture", "tcpdump.pcap", "dumpcap.pcapng", "playwright.har", "mitmproxy.har"]
SAY = '{"say":"你好 🙂"}'.encode()
CAPTURE = (KEPT / "format-1.capture").read_bytes()


def refusal(*paths):
    with pytest.raises(InputError) as caught:
        read_traffic(paths)
    return str(caught.value)


@pytest.mark.parametrize("name", NAMES)
def test_each_tools_file_gives_the_same_play(name, tmp_path):
    traffic = read_traffic([Path(shutil.copy(KEPT / name, tmp_path / "no-telling-name"))])
    (page, login), (conversation,) = traffic.http, traffic.conversations
    assert (page.method, page.status, login.url) == ("GET", 200, f"{page.url}login")
    assert (login.request_body, login.response_body) == (b'{"name":"ann"}', b'{"token": "token-of-ann"}')
    assert conversation.url == page.url.replace("http", "ws") + "play?token=token-of-ann"
    assert header(conversation.request_headers, "origin").startswith("http://127.0.0.1:")
    chunks = list(conversation.chunks)
    assert [chunk[1:] for chunk in chunks] == [
        (is_sent, data, data is SAY) for data in (SAY, b"\x00\x01\xfe\xff", SAY) for is_sent in (True, False)
    ]
    assert login.time <= login.answered <= chunks[0].time < login.time + 1
    assert 0.2 <= chunks[4].time - chunks[0].time < 1
    assert conversation.opened <= chunks[0].time and chunks[-1].time <= conversation.ended
    assert traffic.left_out == []


def test_packets_that_tcpdump_dropped_cost_only_their_connection():
    traffic = read_traffic([KEPT / "tcpdump-dropped-packets.pcap"])
    assert len(traffic.conversations[0].chunks) == 6
    assert "Left out the rest of 1 connection from a packet that the file lacks." in traffic.left_out


def test_a_file_given_twice_counts_once(tmp_path):
    copy = Path(shutil.copy(KEPT / "tcpdump.pcap", tmp_path / "copy.pcap"))
    traffic = read_traffic([KEPT / "tcpdump.pcap", KEPT / "format-1.capture", copy])
    assert len(traffic.conversations) == 2
    assert traffic.left_out == ["copy.pcap repeats an earlier file, and was read only once."]


@pytest.mark.parametrize("name", NAMES)
def test_a_file_cut_anywhere_gives_its_start_or_an_input_error(name, tmp_path):
    whole, cut = (KEPT / name).read_bytes().rstrip(), tmp_path / name
    expected = list(read_traffic([KEPT / name]).conversations[0].chunks)
    counts = set()
    for size in [*range(1, len(whole), len(whole) // 120), len(whole) - 1]:
        cut.write_bytes(whole[:size])
        try:
            traffic = read_traffic([cut])
        except InputError as error:
            assert not counts and "damaged" not in str(error)
            continue
        chunks = [chunk for conversation in traffic.conversations for chunk in conversation.chunks]
        assert chunks == expected[: len(chunks)]
        counts.add(len(chunks))
    assert len(counts) > 3
    assert traffic.left_out[0] == f"{name} is cut short, so its last record was left out."


@pytest.mark.parametrize("name", NAMES)
def test_damage_is_never_a_fault_of_ours(name, tmp_path):
    chance = random.Random(name)
    for _ in range(100):
        data = bytearray((KEPT / name).read_bytes())
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice([0, 255, 48, chance.randrange(256)])
        (tmp_path / name).write_bytes(data)
        with suppress(InputError):
            read_traffic([tmp_path / name])


@pytest.mark.parametrize("name", NAMES[:3])
def test_zeros_after_a_power_cut_count_as_a_cut(name, tmp_path):
    (tmp_path / name).write_bytes((KEPT / name).read_bytes() + bytes(4096))
    assert "cut short" in read_traffic([tmp_path / name]).left_out[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"name,password\n", "is not a capture of `sparring record`, nor a pcap"),
        (gzip.compress(CAPTURE), "is a gzip archive. Unpack it first."),
        (b'{"users": []}', "is JSON, but not a HAR file"),
        (b'{"log": {"entries": []}}', "holds no TCP, UDP, WebSocket or HTTP traffic"),
        (CAPTURE.replace(b"capture 1", b"capture 2"), "format 2, and this Sparring reads up to 1"),
        (CAPTURE.replace(b"/login", b"/lOgin"), "is damaged: the record at byte"),
        (CAPTURE.replace(b"\n", b"\r\n"), "Was it copied as text?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, words):
    (path := tmp_path / "bad").write_bytes(content)
    assert (message := refusal(path)).startswith(f"{path}: ") and words in message


def test_a_folder_and_a_missing_file(tmp_path):
    assert "is not a file" in refusal(tmp_path)
    assert "there is no such file" in refusal(tmp_path / "gone")


def test_a_huge_file_is_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    (tmp_path / "bad").write_bytes(b"?")
    (tmp_path / "huge").write_bytes(bytes(2**20 + 1))
    assert "huge: is larger than the limit of 1 MB" in refusal(tmp_path / "bad", tmp_path / "huge")


def test_reading_stops_when_memory_is_used_up(monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT_BYTES", 20_000)
    traffic = read_traffic([KEPT / name for name in NAMES])
    assert traffic.http and len(traffic.conversations) < len(NAMES)
    assert traffic.left_out[0].startswith(
        "Left out the rest of format-1.capture and the files after it, past"
    )
