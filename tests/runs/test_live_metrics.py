"""`--prometheus-port` in real processes, and with the real Prometheus."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import typer

from robots.cli import build_app
from robots.files import InputError
from robots.runs.outputs.prometheus.endpoint import open_endpoint
from tests.ai.manual import blocks, page
from tests.results.test_live_outputs import ODD_NAMES, everything, samples
from tests.runs.helpers import counts, finish, looking_by, write_scenario
from tests.runs.test_plain_locust import OURS, listening
from tests.support import SPARRING, free_port, sparring, wait_until

GUIDE = "guides/live-metrics.md"
PLAY = looking_by(
    {"op": "timer_start", "param": ["visit"]},
    {"op": "call", "param": ["look"]},
    {"op": "call", "param": [ODD_NAMES[0]]},
    {"op": "timer_stop", "param": ["visit"]},
    {"op": "count", "param": ["gold", -2]},
    {"op": "rate", "param": ["won", True]},
    {"op": "call", "param": ["bad"]},
)


def program(name):
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip("needs Prometheus")
    return name


def fetch(port, path="/metrics", form=None, **headers):
    """None while nothing answers."""
    request = Request(f"http://127.0.0.1:{port}{path}", form and urlencode(form).encode(), headers)
    with suppress(OSError), build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return response.read().decode()


def requests_in(text):
    return {key[1]: count for key, count in samples(text).items() if key[0] == "requests_total"}


def scrape_to_the_end(process, port):
    pages = []
    wait_until(lambda: pages.append(fetch(port)) or process.poll() is not None)
    return [each for each in pages if each]


@pytest.mark.external
def test_promtool_finds_nothing_wrong():
    command = [program("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=everything()[0].output.page, capture_output=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")


@pytest.mark.slow
@pytest.mark.external
def test_prometheus_has_the_totals_of_the_summary(tmp_path, game, out, start):
    port, web_port = free_port(), free_port()
    (config := tmp_path / "prometheus.yml").write_text(blocks(GUIDE, "yaml")[0].replace("9646", str(port)))
    # Debian's build would otherwise use the machine's own configuration and data.
    files = (f"--config.file={config}", f"--storage.tsdb.path={tmp_path / 'data'}")
    start(program("prometheus"), *files, f"--web.listen-address=127.0.0.1:{web_port}", "--log.level=error")

    def query(text, **more):
        answer = fetch(web_port, "/api/v1/query", {"query": text} | more)
        return json.loads(answer)["data"]["result"] if answer else []

    def last(series, *labels):
        found = query(f"last_over_time(sparring_{series}[1h])")
        return {
            " ".join(each["metric"][label] for label in labels): float(each["value"][1]) for each in found
        }

    (target,) = wait_until(lambda: query("up"))
    assert target["metric"]["instance"] == f"127.0.0.1:{port}"
    flags = ("-u", 6, "-t", "3s", "--processes", 2, "--prometheus-port", port, "--out", out)
    run = start(*SPARRING, "run", write_scenario(tmp_path, game, rows=PLAY), *flags)
    done = finish(run, out)
    summary = done.summary
    wait_until(lambda: query("up == 0"))

    last_scrape_at = query("max_over_time(timestamp(sparring_run_active)[1m:100ms])")[0]["value"][1]
    guides = re.findall(r"\| `(.*)` \|$", page(GUIDE), re.M)
    assert guides and [text for text in guides if not query(text, time=last_scrape_at)] == []
    requests, traffic = summary["requests"], summary["traffic"]
    assert summary["generator"]["processes"] == 2
    assert last("requests_total", "name") == counts(summary) == game.counts
    assert last("request_duration_seconds_count", "name") == counts(summary)
    assert last("request_failures_total", "name") == {
        name: each["failures"] for name, each in requests.items()
    }
    assert last("errors_total", "kind", "name") == {"game_error bad": summary["errors"][0]["count"]}
    mean_ms = last("request_duration_seconds_sum", "name")["look"] / requests["look"]["count"] * 1000
    assert mean_ms == pytest.approx(requests["look"]["mean_ms"], abs=0.001)
    assert last("timer_duration_seconds_count", "name") == {"visit": summary["timers"]["visit"]["count"]}
    assert last("scenario_counters", "name") == {"gold": summary["counters"]["gold"]["count"]}
    assert last("rate_hits_total", "name") == {"won": summary["rates"]["won"]["hits"]}
    for series, value in {
        "sent_bytes_total": traffic["sent_bytes"],
        "received_bytes_total": traffic["received_bytes"],
        "connects_total": summary["connects"]["count"],
        "players_started_total": 6,
        "played_seconds_total": summary["players"]["played_s"],
        "availability_ratio": summary["players"]["availability"],
        "generator_cpu_seconds_total": summary["generator"]["cpu_s"],
        "run_elapsed_seconds": summary["duration_s"],
        "run_active": 0,
    }.items():
        assert last(series) == {"": pytest.approx(value, abs=0.001)}, series


@pytest.mark.long
def test_a_capacity_search_adds_up_its_steps(tmp_path, game, out, start):
    port = free_port()
    flags = ("-u", 1, "--max-users", 2, "-t", "0.4s", "--prometheus-port", port, "--out", out)
    pages = scrape_to_the_end(start(*SPARRING, "capacity", write_scenario(tmp_path, game), *flags), port)
    steps = [Counter(counts(json.loads(file.read_text()))) for file in out.glob("users-*/summary.json")]
    assert requests_in(pages[-1]) == sum(steps, Counter())
    assert samples(pages[-1])["runs_total",] == len(steps) == 2


@pytest.mark.long
def test_locusts_master_serves_its_forked_workers_figures(tmp_path, game, out, start):
    port, scenario = free_port(), write_scenario(tmp_path, game, robot={"rounds": 5}, load={"users": 4})
    workers = ("--processes", 2, "--master-bind-port", (number := free_port()), "--master-port", number)
    locust = start(
        *OURS, "--headless", "--scenario", scenario, "--out", out, "--prometheus-port", port, *workers
    )
    pages = scrape_to_the_end(locust, port)
    assert requests_in(pages[-1]) == counts(finish(locust, out).summary) == {"login": 4, "look": 20}


@pytest.mark.long
def test_the_web_ui_has_one_endpoint_for_all_its_tests(tmp_path, game, out, start):
    port, web_port, scenario = free_port(), free_port(), write_scenario(tmp_path, game, robot={"rounds": 2})
    start(*OURS, "--web-port", web_port, "--scenario", scenario, "--out", out, "--prometheus-port", port)
    for tests in (1, 2):
        wait_until(lambda: re.search('"state": ?"(ready|stopped)"', fetch(web_port, "/stats/requests") or ""))
        fetch(web_port, "/swarm", {"user_count": 3, "spawn_rate": 100})
        wait_until((out.with_name("out-2" if tests == 2 else "out") / "summary.json").exists)
        assert requests_in(fetch(port)) == {"login": 3 * tests, "look": 6 * tests}


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_verdict_comes_before_the_wait_and_ctrl_c_skips_it(tmp_path, game, out, start):
    port = free_port()
    flags = ("-u", 2, "-t", "1s", "--prometheus-port", port, "--out", out)
    run = start(*SPARRING, "run", write_scenario(tmp_path, game), *flags)
    wait_until(lambda: game.connections)
    assert listening(run) == {("127.0.0.1", port)}
    with socket.create_connection(("127.0.0.1", port)) as prometheus:
        prometheus.sendall(b"GET /metrics HTTP/1.1\r\nX-Prometheus-Scrape-Timeout-Seconds: 10\r\n\r\n")
        with pytest.raises(HTTPError, match="404"):
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/")
        assert run.stdout.readline().startswith("PASS")
        assert any(line.startswith("Waiting up to") for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert run.wait(timeout=30) == 0


@pytest.mark.slow
def test_scrapers_that_never_read_hold_up_nobody(tmp_path, game, out, start):
    port = free_port()
    flags = ("-u", 2, "--prometheus-port", port, "--out", out)
    run = start(*SPARRING, "run", write_scenario(tmp_path, game, robot={"rounds": 40}), *flags)
    wait_until(lambda: game.connections)
    with ExitStack() as held:
        scrapers = [held.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(40)]
        # Far more pages than the sockets' buffers hold.
        scrapers[-1].sendall(b"GET /metrics HTTP/1.1\r\n\r\n" * 2000)
        scrapers[-2].sendall(b"GET /met")
        assert scrapers[0].recv(1) == b""
        pages = scrape_to_the_end(run, port)
    assert requests_in(pages[-1]) == counts(finish(run, out).summary) == {"login": 2, "look": 80}


@pytest.mark.parametrize(
    "command",
    [[*SPARRING, "soak"], pytest.param([*OURS, "--headless", "--scenario"], marks=pytest.mark.long)],
    ids=["sparring", "locust"],
)
def test_a_taken_port_is_refused_before_anything_starts(tmp_path, game, out, start, command):
    done = finish(
        start(*command, write_scenario(tmp_path, game), "--prometheus-port", game.port, "--out", out), out
    )
    assert (done.code, out.exists(), game.connections) == (2, False, 0)
    assert (
        f"--prometheus-port: cannot listen on port {game.port} of 127.0.0.1: another program" in done.stderr
    )


@pytest.mark.parametrize(
    ("host", "port", "message"),
    [("127.0.0.1", None, "needs --prometheus-port"), ("", 9646, "is not an address of this machine")],
)
def test_a_host_that_cannot_work_is_refused(host, port, message):
    with pytest.raises(InputError, match=f"--prometheus-host: .*{message}"):
        open_endpoint(host, port)


def test_a_worker_refuses_the_flag():
    done = sparring("run", "--worker", "--master-port", free_port(), "--prometheus-port", 9646)
    assert done.code == 2 and "Give --prometheus-port to its master" in done.stderr


@pytest.mark.long
def test_a_locust_worker_refuses_the_flag_before_it_joins(start, out):
    done = finish(start(*OURS, "--worker", "--master-port", free_port(), "--prometheus-port", 9646), out)
    assert done.code == 2 and "a worker serves no metrics" in done.stderr


def test_the_guides_command_parses():
    _, name, *arguments = shlex.split(blocks(GUIDE, "sh")[0])
    command = typer.main.get_command(build_app(name)).commands[name]
    assert command.make_context(name, arguments).params["prometheus_port"] == 9646
