"""`summary.json`: a run's result for programs. Keys may be added, but none changes its meaning."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from robots.metrics import push_figures, timeline
from robots.metrics.feel import Feel
from robots.metrics.figures import to_ms
from robots.metrics.histogram import Histogram
from robots.metrics.plan import PushPlan
from robots.metrics.players import PlayerTime
from robots.metrics.run import Result, Run
from robots.metrics.slice import ErrorGroup, Slice, Tally
from robots.metrics.traffic import Flow
from robots.reports.coverage import never_reached
from robots.verdict.arrivals import dropped_arrivals
from robots.verdict.gates import statuses
from robots.verdict.readings import player_rate

# JSON allows these as they are, but people print the file.
_DRIVES_TERMINALS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def summary(result: Result) -> dict[str, Any]:
    run, judgement = result.run, result.judgement
    plan, totals = run.plan, run.totals
    rows, branches = never_reached(plan.outline, totals)
    content: dict[str, Any] = {
        "format": run.format,
        "verdict": judgement.verdict,
        "reasons": judgement.reasons,
        "warnings": judgement.warnings,
        "seed": plan.seed,
        "duration_s": round(run.duration_s, 3),
        "scenario": plan.scenario,
        "host": plan.host,
        "started_at": run.started_at,
        "users": run.players if plan.arrivals else plan.users,
        "complete": run.complete,
        "kind": plan.kind,
        "fingerprint": plan.fingerprint,
        "total": _tally(totals.pooled(), run),
        "requests": {name: _tally(tally, run) for name, tally in sorted(totals.requests.items())},
        "sends": {
            name: {"count": count, "rps": round(run.per_second(count), 3)}
            for name, count in sorted(totals.sends.items())
        },
        "players": _players(totals.players),
        "gates": _gates(run),
        "arrivals": _arrivals(run),
        "after_warmup": _after_warmup(run),
        "aborted": run.aborted,
        "pushes": _pushes(run),
        "traffic": _traffic(run),
        "errors": _errors(totals),
        "states": totals.states,
        "findings": judgement.findings,
        "checks": {name: check.status for name, check in judgement.checks.items()},
        "thresholds": judgement.thresholds,
        "connects": _times(totals.connects),
        "heartbeats": {name: _tally(tally, run) for name, tally in sorted(totals.heartbeats.items())},
        "unknown": _counts(totals.unknown),
        "timers": {name: _times(times) for name, times in sorted(totals.timers.items())},
        "waits": {name: _times(times) for name, times in sorted(totals.waits.items())},
        "counters": _counts(totals.counters),
        "rates": {
            name: {"count": rate.count, "hits": rate.hits, "rate": rate.hits / rate.count}
            for name, rate in sorted(totals.rates.items())
        },
        "paths": totals.paths,
        "never_reached": {
            "rows": [row.id for row in rows],
            "branches": [[row.id, target] for row, target in branches],
        },
        "storms": run.recoveries,
        "generator": _generator(result),
        "server": {
            "rss_peak_bytes": run.timeline.peak(timeline.SERVER_RSS),
            "state": run.server.state if run.format > 1 else None,
            "descriptors_peak": run.timeline.peak(timeline.SERVER_DESCRIPTORS),
        },
        "comparison": judgement.comparison,
    }
    plain: dict[str, Any] = msgspec.to_builtins(content | run.extras)
    return plain


def summary_json(result: Result) -> bytes:
    text = msgspec.json.format(msgspec.json.encode(summary(result))).decode()
    return (_DRIVES_TERMINALS.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n").encode()


def _counts(counts: Mapping[str, float]) -> dict[str, dict[str, float]]:
    return {name: {"count": int(n) if n % 1 == 0 else n} for name, n in sorted(counts.items())}


def _times(times: Histogram) -> dict[str, float | None]:
    return {
        "count": times.count,
        **{f"p{percent}_ms": to_ms(times.percentile(percent)) for percent in (50, 95, 99)},
        "max_ms": to_ms(times.percentile(100)),
        "mean_ms": to_ms(times.mean_s),
    }


def _tally(tally: Tally, run: Run) -> dict[str, object]:
    counts = {"count": tally.count, "failures": tally.failures}
    more = {"rps": round(run.per_second(tally.count), 3), "sent": tally.sent, "allowed": tally.allowed}
    return {**counts, **_times(tally.latency), **counts, **more}


def _arrivals(run: Run) -> dict[str, object] | None:
    if run.plan.arrivals is None:
        return None
    counts = run.totals.arrivals
    return {
        "due": counts.due,
        "started": counts.started,
        "returning": counts.returning,
        "dropped": counts.dropped,
        "dropped_by": dropped_arrivals(run).counts,
        "max_users": run.plan.arrivals.max_users,
    }


def _after_warmup(run: Run) -> dict[str, object] | None:
    if not run.plan.warmup_s:
        return None
    judged = run.judged()
    totals = judged.totals
    return {
        "from_s": run.plan.warmup_s,
        "duration_s": round(judged.duration_s, 3),
        "availability": totals.players.availability,
        "total": _tally(totals.pooled(), judged),
        "requests": {name: _tally(tally, judged) for name, tally in sorted(totals.requests.items())},
        "timers": {name: _times(times) for name, times in sorted(totals.timers.items())},
    }


def _pushes(run: Run) -> dict[str, dict[str, object]]:
    totals, measured = run.totals, run.measured_pushes
    return {
        name: {"count": totals.pushes.get(name, 0)}
        | (_feel(measured[name], totals.feel.get(name, Feel())) if name in measured else {})
        for name in sorted({*totals.pushes, *measured})
    }


def _feel(plan: PushPlan, feel: Feel) -> dict[str, object]:
    counts = {"lost": max(feel.lost, 0), "reordered": feel.reordered, "duplicated": feel.duplicated}
    doubts = {
        "untimed": feel.untimed,
        "clock_error_ms": to_ms(feel.clock_error_s) if feel.delay.count else None,
    }
    return {
        "every_ms": to_ms(plan.every_s),
        **(counts if feel.numbered else dict.fromkeys(counts)),
        "loss": push_figures.loss(feel),
        "gap": _times(feel.gap) if plan.every_s or feel.gap.count else None,
        "delay": _times(feel.delay) | doubts if plan.has_delay else None,
    }


def _traffic(run: Run) -> dict[str, object]:
    traffic = run.totals.traffic
    sent, received = traffic.sent.by_name, traffic.received.by_name
    figures = {
        "sent_bytes": traffic.sent.total,
        "received_bytes": traffic.received.total,
        "sent_bytes_per_s": round(run.per_second(traffic.sent.total), 3),
        "received_bytes_per_s": round(run.per_second(traffic.received.total), 3),
        "messages": {
            name: {"sent_bytes": sent.get(name, 0), "received_bytes": received.get(name, 0)}
            for name in sorted({*sent, *received})
        },
        "player": {
            "sent_bytes_per_s": _player_rates(traffic.sent),
            "received_bytes_per_s": _player_rates(traffic.received),
        },
        "datagrams": traffic.datagrams,
        "own_drops": traffic.own_drops,
    }
    return figures if run.has_traffic else dict.fromkeys(figures)


def _player_rates(flow: Flow) -> dict[str, float | None]:
    rates = {statistic: player_rate(flow, statistic) for statistic in ("p50", "p95", "p99", "max", "mean")}
    return {statistic: rate and round(rate, 3) for statistic, rate in rates.items()}


def _players(players: PlayerTime) -> dict[str, object]:
    return {
        "availability": players.availability,
        "blocked": players.blocked_robots,
        "played_s": round(players.played_ns / 1e9, 3),
        "blocked_s": {cause: round(ns / 1e9, 3) for cause, ns in sorted(players.blocked_ns.items())},
        "drops": players.drops,
    }


def _gates(run: Run) -> dict[str, dict[str, object]]:
    status = statuses(run)
    return {
        name: {
            "address": gate.address,
            "weight": gate.weight,
            "status": status[name],
            "players": gate.robots,
            "connects": gate.connects,
            "failed_connects": gate.unreached.count,
            "requests": gate.request_count,
            "failures": gate.failure_count,
            "latency": _times(gate.latency),
            "availability": gate.availability,
            "played_s": round(gate.played_ns / 1e9, 3),
            "blocked_s": round(sum(gate.blocked_ns.values()) / 1e9, 3),
            "drops": gate.drops.count,
        }
        for name, gate in run.totals.gates.items()
    }


def _errors(totals: Slice) -> list[dict[str, object]]:
    """One entry for each kind and name, with the texts and places it stands for."""
    grouped: dict[tuple[str, str], list[tuple[int, ErrorGroup]]] = {}
    for number, group in enumerate(totals.commonest_errors(), 1):
        grouped.setdefault((group.kind, group.name), []).append((number, group))
    return [
        {
            "kind": kind,
            "name": name,
            "count": sum(group.count for _, group in groups),
            "message": groups[0][1].message,
            "where": groups[0][1].where,
            "details": [
                {
                    "number": number,
                    "message": group.message,
                    "where": group.where,
                    "count": group.count,
                    "examples": group.examples,
                }
                for number, group in groups
            ],
        }
        for (kind, name), groups in grouped.items()
    ]


def _generator(result: Result) -> dict[str, object]:
    healths = result.run.generators.values()
    return {
        "limited": result.judgement.generator_limited,
        "processes": len(healths),
        "cpu_s": round(sum(health.cpu_s for health in healths), 3),
        "lag_max_ms": to_ms(max((health.lag_max_s for health in healths), default=None)),
        "overloaded_s": round(max((health.overloaded_s for health in healths), default=0.0), 3),
        "starved_s": round(max((health.starved_s for health in healths), default=0.0), 3),
        "paused_s": round(max((health.paused_s for health in healths), default=0.0), 3),
        "rss_peak_bytes": sum(health.rss_peak_bytes for health in healths),
    }
