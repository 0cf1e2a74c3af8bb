"""Which of the server's incidents fail a run: an exit, an outage, a refusal of everyone, or a stall."""

import math
from collections import Counter

from robots.metrics import figures
from robots.metrics.incidents import Incident
from robots.metrics.run import Finding, Run
from robots.metrics.slice import MAX_TEXT_CHARS, Slice, clip

# Incidents this close together are one event, such as a crash and the time until the server is back.
_SAME_EVENT_S = 5.0
# A silence is a stall if slow replies would hardly ever have come together like that in the whole run.
_MOST_BY_CHANCE = 0.02
# A wait is usual if this share of all for its name take half as long.
_USUAL_SHARE = 0.5
_MAX_STALLS_LISTED = 10
_MAX_NAMED = 3


class ServerFindings:
    def __init__(self, run: Run) -> None:
        incidents = sorted(run.server.incidents if run.reached else (), key=lambda each: each.at_s)
        apart_s = _SAME_EVENT_S + (run.plan.soak.sample_every_s if run.plan.soak else 0)
        events = _events([each for each in incidents if each.state != "silent"], apart_s)
        early = [event for event in events if all(each.is_cold_start(run.plan.warmup_s) for each in event)]
        allowed = [event for event in events if _end_s(event) < math.inf and event not in early][
            : run.plan.restarts
        ]
        self.allowed_restarts = len(allowed)
        self.warnings = [f"{_told(_main(event))} The scenario allows that restart." for event in allowed]
        self.warnings += [f"{_told(_main(event))} That was in the warm-up." for event in early]
        worst_first = sorted((_main(event) for event in events if event not in allowed + early), key=_rank)
        self.outages = list({each.answered: _outage(each) for each in reversed(worst_first)}.values())
        self.outages.sort(key=lambda finding: finding.kind)
        silences = [
            each
            for each in incidents
            if each.state == "silent"
            and not any(_overlap(each, event[0].at_s - _SAME_EVENT_S, _end_s(event)) for event in events)
            and _is_stall(each, run.totals)
        ]
        if cold := [each for each in silences if each.is_cold_start(run.plan.warmup_s)]:
            self.warnings.append(f"{_stall(cold, run.duration_s).message} That was in the warm-up.")
        silences = [each for each in silences if each not in cold]
        self.stall = _stall(silences, run.duration_s) if silences and "stall" not in run.plan.ignore else None

    @property
    def exit(self) -> Finding | None:
        return next((finding for finding in self.outages if finding.kind == "server_exit"), None)


def _events(incidents: list[Incident], apart_s: float) -> list[list[Incident]]:
    events: list[list[Incident]] = []
    for incident in incidents:
        if events and incident.at_s <= _end_s(events[-1]) + apart_s:
            events[-1].append(incident)
        else:
            events.append([incident])
    return events


def _end_s(event: list[Incident]) -> float:
    return max(incident.at_s + incident.length_s for incident in event)


def _overlap(incident: Incident, from_s: float, to_s: float) -> bool:
    return incident.at_s <= to_s and from_s <= incident.at_s + incident.length_s


def _rank(incident: Incident) -> tuple[bool, bool, bool, float]:
    """What says most comes first: an end for good, a process seen to go, and then a time of refusals."""
    return incident.end_s is not None, incident.state == "refusing", incident.players > 0, incident.at_s


def _main(event: list[Incident]) -> Incident:
    # A cut of every player is only a guess at a crash, so whatever followed it says more.
    return min([each for each in event if not each.players] or event, key=_rank)


def _told(incident: Incident) -> str:
    sentence = f"At {figures.clock(max(incident.at_s, 0))} the server {incident.how}"
    if incident.state != "refusing":
        return f"{sentence}."
    if incident.end_s is None:
        return f"{sentence}. That lasted to the end."
    return f"{sentence} for about {figures.clock(incident.length_s)}, and came back."


def _outage(incident: Incident) -> Finding:
    message = _told(incident)
    if incident.log_tail.strip():
        message += f" Its log ends: {clip(incident.log_tail.strip().splitlines()[-1], MAX_TEXT_CHARS)}"
    kind = "shut_out" if incident.answered else "server_exit"
    return Finding(kind, message, {"at_s": incident.at_s}, incident.log_tail)


def _is_stall(silence: Incident, totals: Slice) -> bool:
    """Slow replies leave silences too, above all with few robots. A freeze makes usually quick ones wait."""
    waits = list(silence.waits.values())
    own = Counter(name for name, _ in waits)
    tries = {name: totals.attempts(name).count for name in own}
    requests = sum(tally.count for tally in totals.requests.values())
    by_chance = float(max(requests, sum(tries.values())))
    for name, waited_s in waits:
        slow = {each: times.count_from(waited_s / 2) for each, times in totals.slow.items()}
        as_slow = slow.get(name, 0) - sum(
            other == name and other_s >= waited_s / 2 for other, other_s in waits
        )
        others = max(tries[name] - own[name], 0)
        share = (max(as_slow, 0) + 0.5) / (others + 0.5)
        # A name seen mostly in this silence, as `login` may be, has no pace of its own to go by.
        if others < own[name]:
            usual = (max(sum(slow.values()) - len(waits), 0) + 0.5) / (max(requests - len(waits), 0) + 0.5)
            share = usual if silence.thawed or usual >= _USUAL_SHARE else share
        by_chance *= share if share < _USUAL_SHARE else 1
        if len(waits) == 1:
            return share <= _MOST_BY_CHANCE
    # A stall that an earlier release stored has no waits to weigh.
    return not waits or by_chance <= _MOST_BY_CHANCE


def _stall(silences: list[Incident], duration_s: float) -> Finding:
    # Requests and pushes may both show the same one.
    stalls = [max(event, key=lambda each: each.length_s) for event in _events(silences, 0)]
    stalls.sort(key=lambda each: -each.length_s)
    at_s, length_s = stalls[0].at_s, stalls[0].length_s
    how_long = "to the end" if at_s + length_s >= duration_s else f"for {figures.clock(length_s)}"
    message = f"Stall: from about {figures.clock(max(at_s, 0))} the server answered nobody {how_long}"
    message += f", the longest of {len(stalls):,} stalls." if len(stalls) > 1 else "."
    if names := sorted({name for name, _ in stalls[0].waits.values()}):
        message += (
            f" Robots waited on {', '.join(names[:_MAX_NAMED])}{' and more' * (len(names) > _MAX_NAMED)}."
        )
    longest = [
        {"at_s": each.at_s, "length_s": each.length_s, "robots": len(each.waits)}
        for each in stalls[:_MAX_STALLS_LISTED]
    ]
    return Finding("stall", message, {"at_s": at_s, "count": len(stalls), "longest": longest})
