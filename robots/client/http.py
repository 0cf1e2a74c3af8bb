"""A robot's HTTP requests, on Locust's own client. Cookies last for the robot's life."""

from __future__ import annotations

from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import gevent
import msgspec
from locust.clients import HttpSession
from locust.event import EventHook

from robots.behaviour.accounting import Request, account, begin
from robots.behaviour.definitions import Endpoint
from robots.behaviour.errors import Disconnected, Dropped, Retire, RowError, Timeout, Undecodable
from robots.behaviour.ports import Call
from robots.behaviour.runtime import Runtime
from robots.client.connect import connect_failure
from robots.client.timers import time_limit

# Far above a login's or a matchmaker's answer.
MAX_BODY_BYTES = 16 * 1024 * 1024
_CHUNK_BYTES = 65536
_FIRST_ERROR_STATUS = 400


class HttpClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # An event of its own, since the recorder is what reports to Locust.
        self._session = HttpSession("", EventHook(), None)  # type: ignore[no-untyped-call]

    def request(self, runtime: Runtime, call: Call, method: str, url: str, parts: dict[str, Any]) -> Any:
        request = begin(runtime, call, call.timeout_s or self._endpoint.timeout_s)
        if runtime.stopping:
            raise Retire
        runtime.recent.append(("sent", call.name, parts["json"] or parts["data"]))
        runtime.in_flight = request
        try:
            status, request.reply = self._exchange(runtime, request, method, url, parts)
        except RowError as error:
            account(runtime, request, perf_counter(), error)
            raise
        except Retire:
            account(runtime, request, perf_counter(), Dropped())
            raise
        finally:
            runtime.in_flight = None
        runtime.recent.append(("reply", call.name, request.reply))
        account(runtime, request, perf_counter(), code=status if status >= _FIRST_ERROR_STATUS else None)
        if request.error is not None:
            raise request.error
        return request.reply

    def _exchange(
        self, runtime: Runtime, request: Request, method: str, url: str, parts: dict[str, Any]
    ) -> tuple[int, Any]:
        # The HTTP libraries let this one through, where they would wrap an Exception.
        limit = gevent.Timeout()
        try:
            with time_limit(lambda: runtime.deadline(request.sent_at, request.timeout_s), limit):
                status, content, is_json = self._fetch(method, url, parts)
            return status, msgspec.json.decode(content) if is_json and content else content.decode(
                errors="replace"
            )
        except gevent.Timeout as expired:
            if expired is not limit:
                raise
            raise Timeout(f"no reply within {request.timeout_s:g} s") from None
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise Undecodable(str(error)) from None
        except OSError as error:
            if isinstance(error, ValueError):
                # A malformed address or header, which is the row's mistake.
                raise
            cause = _root_cause(error)
            if isinstance(cause, ConnectionResetError | BrokenPipeError):
                raise Disconnected(str(cause)) from None
            raise connect_failure(runtime, cause, urlsplit(url).netloc.rpartition("@")[2]) from None

    def close(self) -> None:
        """Closes its sockets; the next request opens new ones."""
        self._session.close()

    def _fetch(self, method: str, url: str, parts: dict[str, Any]) -> tuple[int, bytes, bool]:
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError(f'"{url}" must start with http:// or https://.')
        response = self._session.request(method, url, stream=True, verify=self._endpoint.http_verify, **parts)
        if not response.status_code:
            response.raise_for_status()
        content = bytearray()
        try:
            for chunk in response.iter_content(_CHUNK_BYTES):
                content += chunk
                if len(content) > MAX_BODY_BYTES:
                    raise Undecodable(f"the reply is longer than {MAX_BODY_BYTES >> 20} MB")
        finally:
            response.close()
        return response.status_code, bytes(content), "json" in response.headers.get("content-type", "")


def _root_cause(error: OSError) -> OSError:
    """The system's own error, which the HTTP libraries wrap in texts that differ for every request."""
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, OSError):
            error = link
        link = link.__cause__ or link.__context__
    return error
