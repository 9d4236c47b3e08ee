"""HTTP with each service's pace, timeouts and retries, and the difference between a gap and an outage."""

import logging
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import httpx
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from habcast.config.fetch import Endpoint, Fetch

T = TypeVar("T")
MAX_RETRY_AFTER = 600

# These log whole addresses and headers, which can hold the NIFS key.
logging.getLogger("httpx").setLevel(logging.WARNING)
logging.getLogger("httpcore").setLevel(logging.WARNING)


class Absent(Exception):
    """The service answered that it does not have this: a gap."""


class Outage(Exception):
    """The service gave no usable answer, so what it has is unknown. Messages never hold an address."""


class Refused(Outage):
    """An answer that asking again will not change."""


class Page(Outage):
    """A web page in place of data."""


class BadRange(Refused):
    """The bytes asked for are not what the index promised."""


class Throttled(Outage):
    def __init__(self, status: int, seconds: float) -> None:
        super().__init__(f"HTTP {status}, taken as too many requests (redirects are not followed)")
        self.seconds = seconds


class Client:
    """Shared by threads."""

    def __init__(self, settings: Fetch, http: httpx.Client) -> None:
        self.settings, self.http = settings, http
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._next_turn: dict[str, float] = defaultdict(float)

    def retried(self, action: Callable[[], T]) -> T:
        """Run a download and its checks until they pass, since a bad body is usually a passing fault."""
        return Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, Outage) and not isinstance(error, Refused)),
            stop=stop_after_attempt(self.settings.attempts),
            wait=wait_exponential(self.settings.backoff_seconds),
            sleep=self._sleep,
            reraise=True,
        )(action)

    def download(self, endpoint: Endpoint, url: str, target: Path, *, limit: int, span: str | None = None) -> bool:
        """Write a reply's body, of at most `limit` bytes, to `target`. True if it is only the byte range `span`."""
        host = urlsplit(endpoint.url).netloc
        self._sleep(self._hold(host, 60 / endpoint.requests_per_minute))
        deadline = time.monotonic() + self.settings.deadline_seconds
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={span}"} if span else {})
        try:
            with self.http.stream("GET", url, headers=headers) as reply, target.open("wb") as stream:
                self._check_status(reply, ranged=bool(span))
                for chunk in reply.iter_bytes():
                    if reply.status_code == 200 and not stream.tell() and re.match(rb"\s*<", chunk):
                        raise Page("a web page came in place of data")
                    if stream.tell() + len(chunk) > limit:
                        raise Refused(f"the reply is over the limit of {limit / 1e6:g} MB")
                    if time.monotonic() > deadline or self.stopped.is_set():
                        raise Outage("the reply took longer than fetch.deadline_seconds")
                    stream.write(chunk)
                if not stream.tell():
                    raise Outage("the reply is empty")
                return reply.status_code == 206
        except Throttled as error:
            self._hold(host, error.seconds, queue=False)
            raise
        except httpx.TimeoutException:
            raise Outage(f"no answer for {self.settings.timeout_seconds:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # A protocol error quotes what the server sent, which may echo the key.
            detail = error if isinstance(error, httpx.NetworkError) else type(error).__name__
            raise Outage(f"the connection failed or was cut off ({detail})") from None

    def _check_status(self, reply: httpx.Response, *, ranged: bool) -> None:
        status = reply.status_code
        if status == 200 or (status == 206 and ranged):
            return
        if status in (404, 410):
            raise Absent(f"not on the server (HTTP {status})")
        if status == 400 and b"does not intersect" in next(reply.iter_bytes(4096), b""):
            raise Absent("outside the times that the server holds")  # THREDDS's way to say so
        if status == 416:
            raise BadRange("HTTP 416")
        asked = re.fullmatch(r"[0-9]{1,9}", reply.headers.get("Retry-After", ""))
        if status in (302, 429) or (status == 503 and asked):
            raise Throttled(status, min(int(asked[0]), MAX_RETRY_AFTER) if asked else self.settings.throttle_seconds)
        if status >= 500 or status == 408:
            raise Outage(f"HTTP {status}")
        raise Refused(f"HTTP {status}; check the address in params.yaml")

    def _hold(self, host: str, seconds: float, *, queue: bool = True) -> float:
        """Keep later requests off a host for a while, after those already waiting if `queue`. Returns our own wait."""
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn[host])
            self._next_turn[host] = max(turn, (turn if queue else now) + seconds)
        return turn - now

    def _sleep(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise Refused("interrupted")
