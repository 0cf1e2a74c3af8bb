"""`summary.json`: a run's result for programs. Keys may be added, but none changes its meaning."""

from collections.abc import Mapping
from typing import Any

import msgspec

from robots.metrics import timeline
from robots.metrics.figures import to_ms
from robots.metrics.histogram import Histogram
from robots.metrics.players import PlayerTime
from robots.metrics.run import Result, Run
from robots.metrics.slice import ErrorGroup, Slice, Tally
from robots.reports.coverage import never_reached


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
        "users": plan.users,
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
        "pushes": _counts(totals.pushes),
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
    return msgspec.json.format(msgspec.json.encode(summary(result))) + b"\n"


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


def _players(players: PlayerTime) -> dict[str, object]:
    return {
        "availability": players.availability,
        "blocked": players.blocked_robots,
        "played_s": round(players.played_ns / 1e9, 3),
        "blocked_s": {cause: round(ns / 1e9, 3) for cause, ns in sorted(players.blocked_ns.items())},
        "drops": players.drops,
    }


def _errors(totals: Slice) -> list[dict[str, object]]:
    """One entry for each kind and name, with the texts and places it stands for."""
    grouped: dict[tuple[str, str], list[ErrorGroup]] = {}
    for group in totals.commonest_errors():
        grouped.setdefault((group.kind, group.name), []).append(group)
    return [
        {
            "kind": kind,
            "name": name,
            "count": sum(group.count for group in groups),
            "message": groups[0].message,
            "where": groups[0].where,
            "details": [
                {
                    "message": group.message,
                    "where": group.where,
                    "count": group.count,
                    "examples": group.examples,
                }
                for group in groups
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
