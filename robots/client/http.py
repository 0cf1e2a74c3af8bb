"""A robot's HTTP requests, on Locust's own client. Cookies last for the robot's life."""

from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import gevent
import msgspec

from robots.client.connect import connect_failure
from robots.client.errors import Disconnected, Timeout, Undecodable
from robots.client.loop import time_limit
from robots.client.requests import Request
from robots.locust_adapter.http import new_session
from robots.metrics.recorder import Recorder

# Far above a login's or a matchmaker's answer.
MAX_BODY_BYTES = 16 * 1024 * 1024
_CHUNK_BYTES = 65536
_FIRST_ERROR_STATUS = 400


class HttpClient:
    def __init__(self, recorder: Recorder, verify: str | bool) -> None:
        self._recorder = recorder
        self._verify = verify
        self._session = new_session()

    def fetch(self, request: Request, method: str, url: str, parts: dict[str, Any]) -> None:
        """Fill in the request's `reply` and `code`, or raise a RowError."""
        # The HTTP libraries let this one through, where they would wrap an Exception.
        limit, pauses = gevent.Timeout(), self._recorder.pauses
        try:
            with time_limit(
                lambda: pauses.deadline(request.sent_at, request.timeout_s, perf_counter()), limit
            ):
                status, data, is_json = self._download(method, url, parts)
            request.reply = msgspec.json.decode(data) if is_json and data else data.decode(errors="replace")
            request.code = status if status >= _FIRST_ERROR_STATUS else None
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
            raise connect_failure(self._recorder, cause, urlsplit(url).netloc.rpartition("@")[2]) from None

    def close(self) -> None:
        """Closes its sockets; the next request opens new ones."""
        self._session.close()

    def _download(self, method: str, url: str, parts: dict[str, Any]) -> tuple[int, bytes, bool]:
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError(f'"{url}" must start with http:// or https://.')
        response = self._session.request(method, url, stream=True, verify=self._verify, **parts)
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
