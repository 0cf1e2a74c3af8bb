import random
import subprocess
import sys

import pytest
from msgspec import msgpack

from robots.metrics.counts import MAX_NAMES, OTHER
from robots.metrics.recorder import Recorder
from robots.metrics.slice import MAX_ERROR_TEXTS, MAX_EXAMPLES, Slice


def sent(measured):
    """As it arrives from a worker."""
    return msgpack.decode(msgpack.encode(measured), type=Slice)


def test_count_includes_failures_and_refusals_but_not_sends_heartbeats_or_script_faults():
    recorder = Recorder()
    recorder.request("buy", 0.01)
    recorder.allowed("buy", 404)
    recorder.request("buy", 0.02)
    recorder.sent("buy")
    recorder.failure("timeout", "buy", "no reply", latency_s=5.0)
    recorder.failure("disconnect", "buy", "closed")
    recorder.failure("script", "buy", "KeyError", request=False)
    recorder.heartbeat("ping", 0.001)
    recorder.heartbeat("ping", None)
    recorder.connected(0.001)
    drained = recorder.drain()
    pooled = drained.pooled()
    assert (pooled.count, pooled.failures, pooled.allowed, pooled.latency.count) == (4, 2, {"404": 1}, 3)
    assert (pooled.latency.max_s, drained.sends) == (5.0, {"buy": 1})
    assert drained.heartbeats["ping"].count == 2
    assert recorder.drain() == Slice()


def test_the_listener_hears_each_request_once():
    recorder, heard = Recorder(), []
    recorder.listener = lambda *request: heard.append(request)
    recorder.request("a", 0.1)
    recorder.allowed("b", "full")
    recorder.request("b", 0.2)
    recorder.failure("timeout", "c", "no reply", latency_s=0.3)
    recorder.failure("script", "d", "oops", request=False)
    assert heard == [("a", 0.1, None), ("b", 0.2, None), ("c", 0.3, "timeout: no reply")]


def test_workers_slices_add_up_to_what_one_process_would_have_recorded():
    rng, alone, workers, merged = random.Random(1), Recorder(), [Recorder(), Recorder()], Slice()
    for step in range(3000):
        name, latency_s = rng.choice("abc"), rng.randrange(1, 512) / 512  # Sums of these are exact.
        worker = rng.choice(workers)
        for recorder in (alone, worker):
            recorder.request(name, latency_s)
            recorder.failure("game_error", name, "sold_out", latency_s=latency_s)
            recorder.push(name)
            recorder.timer(name, latency_s)
            recorder.waited(name, latency_s)
            recorder.counter(name, 2)
            recorder.rate(name, step % 2)
            recorder.state("shopper", name)
            recorder.path_ended(None)
            recorder.edges[name, "0"] += 1
        if step % 100 == 0:
            merged.merge(sent(worker.drain()))
    for worker in workers:
        merged.merge(sent(worker.drain()))
    assert merged == alone.drain()
    assert (merged.pooled().count, sum(merged.counters.values())) == (6000, 6000)


def test_merging_leaves_the_merged_slice_alone():
    recorder, totals = Recorder(), Slice()
    recorder.failure("timeout", "buy", "late", latency_s=1.0, example=dict)
    drained = recorder.drain()
    before = msgpack.encode(drained)
    totals.merge(drained)
    totals.merge(drained)
    assert msgpack.encode(drained) == before


def test_texts_that_differ_in_ids_are_one_error_but_codes_are_not():
    recorder = Recorder()
    for number in range(50):
        recorder.failure("script", "buy", f"no order {number} for room {number:x}deadbeef")
        recorder.failure("game_error", "buy", f"refused: {500 + number % 2}")
    assert [group.count for group in recorder.drain().commonest_errors()] == [50, 25, 25]


def test_examples_are_built_only_while_they_are_wanted():
    recorder, built = Recorder(), []
    for _ in range(20):
        recorder.failure("timeout", "buy", "late", example=lambda: built.append(1) or {"robot": 0})
        recorder.drain()
    assert len(built) == MAX_EXAMPLES


def test_endless_names_and_texts_are_pooled_and_still_counted():
    recorder, totals = Recorder(), Slice()
    for number in range(6000):
        word = str(number).translate(str.maketrans("0123456789", "ghijklmnop"))
        recorder.failure("game_error", f"call.{word}", word * 500)
        recorder.push(word)
        if number % 700 == 0:
            totals.merge(recorder.drain())
    totals.merge(recorder.drain())
    assert len(totals.requests) == len(totals.pushes) == MAX_NAMES + 1
    assert len(totals.errors) <= MAX_ERROR_TEXTS + MAX_NAMES + 1
    assert totals.pooled().failures == totals.failures_of("game_error") == sum(totals.pushes.values()) == 6000
    assert totals.pushes[OTHER] == 6000 - MAX_NAMES


def test_text_that_is_not_valid_unicode_still_travels():
    recorder = Recorder()
    recorder.request("a\ud800", 0.1)
    recorder.failure("decode", "b\udc80", "\ud800", example=lambda: {"recent": ["\ud800"]})
    assert set(sent(recorder.drain()).requests) == {"a\\ud800", "b\\udc80"}


def test_a_counter_refuses_what_would_poison_its_sum():
    with pytest.raises(ValueError, match="cannot add nan"):
        Recorder().counter("gold", float("nan"))


def test_a_load_worker_imports_nothing_heavy():
    code = (
        "import sys, robots.runs.conclusion; print({'numpy', 'scipy', 'pygal', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
