"""A connection's `heartbeat`, and the other answers that robots give without a row."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from robots.behaviour.definitions import Facts
from robots.behaviour.values import body_at_load, doubts, getter
from robots.client.requests import Answer, Heartbeat
from robots.scenario.answer_spec import AnswerSpec
from robots.scenario.filling import references_at
from robots.scenario.links import Links
from robots.scenario.spec import HeartbeatSpec
from robots.wire import Protocol

# In an answer's body, the server's own message.
MESSAGE = "message"


def build_heartbeat(connection: str, spec: HeartbeatSpec, keys: tuple[Any, ...], links: Links) -> Heartbeat:
    location = links.source.locate(*keys)
    facts = Facts(connections=[connection])
    with links.source.problems.collecting():
        facts.reads = references_at(location, spec.body)
        sent = [(each.send, each.body) for each in _framed_answers(spec).values()]
        sent += [(spec.send, spec.body)] if spec.send and not spec.bare else []
        facts.messages = [(connection, name, _known(body)) for name, body in sent]
    links.uses.append((location, facts))
    answers = {
        name: Answer(each.send, answer_body(each.body, (*keys, "answer", name), links), each.same_seq)
        for name, each in spec.answer.items()
    }
    return Heartbeat(spec.send, spec.body, spec.every, spec.reply, answers, spec.silence, spec.bare)


def _framed_answers(spec: HeartbeatSpec) -> dict[str, AnswerSpec]:
    """Those that must be messages of the protocol. Bare text has no body."""
    return {name: each for name, each in spec.answer.items() if not spec.bare or each.body is not None}


def _known(body: Any) -> Any:
    try:
        return body_at_load(body)
    except ValueError:
        # It is reported where its `$values` are read.
        return None


def answer_body(body: Any, keys: tuple[Any, ...], links: Links) -> Callable[[Any, Any], Any] | None:
    """A function of a robot and the body of the message that it answers."""
    if body is None:
        return None
    location = links.source.locate(*keys)
    with links.source.problems.collecting():
        reads = [each for each in references_at(location, body) if each[0] != MESSAGE]
        links.uses.append((location, Facts(reads=reads, doubts=doubts(body))))
        read = getter(body)

        def fill(robot: Any, message: Any) -> Any:
            saved = robot.saved
            robot.saved = {**saved, MESSAGE: message}
            try:
                return read(robot)
            finally:
                robot.saved = saved

        return fill
    return None


def with_heartbeat(protocol: Protocol, spec: HeartbeatSpec, keys: tuple[Any, ...], links: Links) -> Protocol:
    """The protocol, told which of the server's messages the heartbeat needs."""
    refuse = links.source.error
    if spec.bare and not protocol.carries_bare_text:
        refuse((*keys, "bare"), "`bare` has no effect with a codec or Socket.IO, which write all the text.")
    for name in (*_framed_answers(spec), *([spec.reply] if spec.reply and not spec.bare else [])):
        for mistake in protocol.check_incoming(name):
            refuse(keys, mistake + " If it is bare text, add `bare: true`." * protocol.carries_bare_text)
    for name, answer in spec.answer.items():
        if answer.same_seq and not protocol.carries_server_seq:
            refuse((*keys, "answer", name), "`same_seq` needs a `seq` in the protocol, in both directions.")
    texts = [*spec.answer, spec.reply or (spec.send if spec.bare else None)]
    return replace(
        protocol,
        bare_texts=frozenset(text.encode() for text in texts if text and protocol.carries_bare_text),
        always_read=frozenset(name for name, answer in spec.answer.items() if answer.body is not None),
    )
