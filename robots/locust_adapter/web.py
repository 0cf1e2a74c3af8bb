"""What Locust's web UI may be asked, and by whom.

Left alone, it answers any web site that the user has open, and a request to start a test may set any option.
With --scenario or --set that runs any program, and with another host it gives away the accounts.
"""

from typing import Any
from urllib.parse import urlsplit

from flask import Response, jsonify, request

from robots.locust_adapter import internals
from robots.system.peers import is_loopback, is_own_connection

_FORM_FIELDS = {"host", "spawn_rate", "run_time", "profile", "user_classes"}


def guard_web_ui(environment: Any) -> None:
    # As the locustfile gave them, since the UI can change these too.
    class_hosts = {each.host for each in environment.user_classes}

    def refuse() -> Response | tuple[Response, int] | None:
        if request.blueprint == "locust" and _is_from_another_site():
            return _refusal("Other web sites may not use this UI."), 403
        if request.endpoint == "locust.swarm" and (problem := _form_problem(environment, class_hosts)):
            return _refusal(problem)  # With status 200, as Locust's own: the form shows only those.
        return None

    environment.web_ui.app.before_request(refuse)


def _refusal(message: str) -> Response:
    return jsonify(success=False, message=message)


def _is_from_another_site() -> bool:
    """Browsers name the origin of every request that could change something or be read by another site."""
    if request.origin is None or request.headers.get("Sec-Fetch-Site") == "same-origin":
        return False
    return request.origin.partition("://")[2] != request.host


def _form_problem(environment: Any, class_hosts: set[str | None]) -> str | None:
    fixed = vars(environment.parsed_options).keys() - _FORM_FIELDS - internals.own_web_fields(environment)
    if asked := sorted(fixed & request.form.keys()):
        return f"Only the command line can set {', '.join(asked)}."
    if "host" not in request.form or request.form["host"] in {environment.host or "", *class_hosts}:
        return None
    if environment.web_ui.web_login or _is_from_own_user():
        return None
    return (
        "Robots give their accounts to the host, so only the user who started Locust can change it, "
        "on the same machine. Start Locust with --host, or with --web-login."
    )


def _is_from_own_user() -> bool:
    # Under any other name, the page may be a site that has pointed its own name at this machine.
    if not is_loopback(urlsplit(request.host_url).hostname or ""):
        return False
    peer_port, our_port = (int(request.environ[name]) for name in ("REMOTE_PORT", "SERVER_PORT"))
    return is_own_connection(request.remote_addr or "", peer_port, our_port)
