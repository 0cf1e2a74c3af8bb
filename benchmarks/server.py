"""The embedded server under the starter's robots. Exits with 1 below the bar.

crowd  5,000 robots on the starter mix at human pace: p99 under 100 ms, and no errors.
churn  1,000 robots battle for five minutes with random disconnects, and leave nothing behind.
lane   200 live lane battles against the server's bots, in one process, without a late tick.

Latency and lateness are wall time, so the machine must be otherwise idle.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from robots.system.children import Child
from robots.system.ports import free_ports
from robots.target.prometheus import ScrapeError, scrape

LEFTOVERS = ("game_sessions", "game_battles", "game_battle_keys", "game_battle_seats", "game_connections")
SERIES = (*LEFTOVERS, "game_ticks_total", "game_late_ticks_total", "game_battles_ended_total")
GRACE_S = 15
BAR_P99_MS = 100

ONLY_PRACTICE = [
    "robots.townsfolk.weight=0",
    "robots.duelist.weight=0",
    "robots.commander.states.lane.weight=0",
    "robots.commander.states.dungeon.weight=0",
]
STORMS = "load.storms=[{at: 100s, share: 30%}, {at: 200s, share: 30%}]"
# Scenario, robots, robots a second, duration, settings.
SUBJECTS = {
    "crowd": ("starter", 5000, 100, "3m", ["pause=3s..10s", "load.grace=20s"]),
    "churn": ("starter:battles", 1000, 50, "5m", ["pause=1s..3s", f"too_long={GRACE_S + 3}s", STORMS]),
    "lane": ("starter", 200, 20, "3m", ["pause=0", *ONLY_PRACTICE]),
}


def play(subject, folder):
    """Return the run's summary, the server's readings each second, and one after the grace."""
    scenario, robots, rate, duration, settings = SUBJECTS[subject]
    (port,) = free_ports(1)
    flags = ["--port", port, "--gm", "--reconnect-grace", GRACE_S]
    server = Child([sys.executable, "-m", "server_stub", "serve", *map(str, flags)], stdout=subprocess.PIPE)
    url = f"http://127.0.0.1:{port}/metrics"
    try:
        server.popen.stdout.readline()
        load = ["--host", f"127.0.0.1:{port}", "-u", robots, "-r", rate, "-t", duration, "--out", folder]
        changes = [word for setting in settings for word in ("--set", setting)]
        readings = []
        with subprocess.Popen(
            [sys.executable, "-m", "robots", "run", scenario, *map(str, load), *changes]
        ) as run:
            while run.poll() is None:
                # An overloaded server is slow to answer, which the run itself reports.
                with suppress(ScrapeError):
                    readings.append((time.monotonic(), scrape(url, SERIES)))
                time.sleep(1)
        time.sleep(GRACE_S + 1)
        return json.loads((folder / "summary.json").read_text()), readings, scrape(url, SERIES)
    finally:
        server.stop(10)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("subject", choices=SUBJECTS)
    subject = parser.parse_args().subject
    with tempfile.TemporaryDirectory() as folder:
        summary, readings, after = play(subject, Path(folder))

    most_sessions = max(reading.gauges["game_sessions"] for _, reading in readings)
    full = [
        (at, reading) for at, reading in readings if reading.gauges["game_sessions"] >= 0.95 * most_sessions
    ]
    (first_at, first), (last_at, last) = full[0], full[-1]
    battles = sum(reading.gauges["game_battles"] for _, reading in full) / len(full)
    errors = sum(error["count"] for error in summary["errors"])
    left = {name: after.gauges[name] for name in LEFTOVERS if after.gauges[name]}
    late = after.gauges["game_late_ticks_total"]
    p99_ms = summary["total"]["p99_ms"]
    cores = (last.cpu_s - first.cpu_s) / (last_at - first_at)
    print(f"\n{subject}: {summary['verdict']}, {errors} errors, p99 {p99_ms:.1f} ms")
    print(f"at full load: {battles:.0f} battles, {cores:.0%} of a core, {last.rss_bytes / 2**20:.0f} MB")
    print(f"late ticks: {late:,.0f} of {after.gauges['game_ticks_total']:,.0f}")
    print(f"battles ended: {after.gauges['game_battles_ended_total']:,.0f}; left behind: {left or 'nothing'}")
    met = {"crowd": p99_ms < BAR_P99_MS, "churn": True, "lane": not late}[subject]
    return 0 if met and summary["verdict"] == "pass" and not errors and not left else 1


if __name__ == "__main__":
    sys.exit(main())
