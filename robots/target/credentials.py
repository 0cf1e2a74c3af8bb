"""A scenario's `target.metrics` as an endpoint, with its credentials turned into headers."""

import re
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from robots.scenario.load_spec import URL_CREDENTIALS, MetricsSpec
from robots.system import secrets
from robots.target.blanks import fill
from robots.target.prometheus import MetricsEndpoint

_ESCAPES = re.compile(r"(?:%[0-9a-fA-F]{2})+")


def metrics_endpoint(spec: MetricsSpec, values: Mapping[str, Any], folder: Path) -> MetricsEndpoint:
    url, username, password = spec.url, spec.username, spec.password
    # Before it is filled, so that a password from the environment may hold `/`, `@` or `%`.
    if found := URL_CREDENTIALS.match(url):
        username, password = (
            fill(_unescaped(part or ""), values) for part in found.group("name", "password")
        )
        url = found["scheme"] + url[found.end() :]
    url = fill(url, values)
    if found := URL_CREDENTIALS.match(url):
        username, password = (unquote(part or "") for part in found.group("name", "password"))
        url = found["scheme"] + url[found.end() :]
    headers = dict(spec.headers)
    if username is not None:
        headers["Authorization"] = "Basic " + b64encode(f"{username}:{password or ''}".encode()).decode()
        # A name with no password is an API key.
        secrets.remember(password or username)
    elif spec.token:
        headers["Authorization"] = f"Bearer {spec.token}"
    for name, value in headers.items():
        if name.lower() == "authorization":
            secrets.remember(value.rpartition(" ")[2])
        elif re.search("auth|key|token|secret|cookie|pass", name, re.IGNORECASE):
            secrets.remember(value)
    return MetricsEndpoint(url, headers, spec.tls, folder)


def _unescaped(text: str) -> str:
    return _ESCAPES.sub(lambda found: unquote(found[0]).replace("$", "$$"), text)
