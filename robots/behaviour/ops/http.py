"""The op that makes an HTTP request."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from robots.behaviour.definitions import Step

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


def http(
    binder: Binder,
    url: str,
    method: str | None = None,
    name: str | None = None,
    json: Any = None,
    form: dict[str, Any] | None = None,
    headers: dict[str, Any] | None = None,
    save: str | None = None,
    keep: str | None = None,
    allow: Any = None,
    timeout: Any = None,
    response: str | None = None,
) -> Step:
    verb = (method or ("GET" if json is None and form is None else "POST")).upper()
    if verb not in _METHODS:
        raise ValueError(f'"{method}" is not one of {", ".join(_METHODS)}.')
    if not url.lower().startswith(("http://", "https://", "/", "$")):
        raise ValueError(
            f'"{url}" must start with http:// or https://, or with / for the target\'s own host.'
        )
    if json is not None and form is not None:
        raise ValueError("give json or form, not both.")
    if response is not None and response in (save, keep):
        raise ValueError(f'"{response}" names both the body and the whole response. Use two names.')
    # Named as written, so that ids and tickets in the address do not each get a line in the results.
    title = name or f"{verb} {urlsplit(url).path or '/'}"
    binder.facts.requests.append(title)
    binder.facts.urls.append(url)
    read_url, read_timeout, store = binder.url(url), binder.timeout(timeout), binder.store(save, keep)
    read_parts = binder.value({"json": json, "form": form, "headers": headers})
    # For its checks of the name: the robot itself keeps the response, since a row that fails has one too.
    binder.store(None, response)

    def fetch(robot: Robot) -> None:
        body = robot.http(
            verb,
            read_url(robot),
            name=title,
            allow=allow,
            timeout=read_timeout(robot),
            response=response,
            **read_parts(robot),
        )
        if store:
            store(robot, body)

    return fetch
