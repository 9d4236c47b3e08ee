"""HTTP with each service's pace, time-outs and retries."""

import logging
import math
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import httpx
from rich.filesize import decimal
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from habcast.config.fetch import Endpoint, Fetch
from habcast.sources.download.failures import Absent, BadRange, Empty, Outage, Page, Refused, Spent, Throttled

Enough = Callable[[bytes], bool]  # is shown each chunk of a reply, and says whether the rest can be left unread
MAX_RETRY_AFTER = 600
CONNECT_SECONDS = 30  # a slow service is slow to answer, not to pick up
QUOTED_CHARACTERS = 200

# These log whole addresses and headers, which can hold the NIFS key.
logging.getLogger("httpx").setLevel(logging.WARNING)
logging.getLogger("httpcore").setLevel(logging.WARNING)


class Client:
    """Shared by threads."""

    def __init__(self, settings: Fetch, http: httpx.Client) -> None:
        self.settings, self.http = settings, http
        self.stopped = threading.Event()
        self.received = 0  # bytes
        self._lock = threading.Lock()
        self._next_turn: dict[str, float] = defaultdict(float)
        self.allow_bytes(math.inf)
        self.allow_seconds(math.inf)

    def allow_bytes(self, size: float) -> None:
        """Download no more than this from now on."""
        self._allowed, self._last_byte = size, self.received + size

    def allow_seconds(self, seconds: float) -> None:
        """Ask for nothing once this long has passed."""
        self._closing_time = time.monotonic() + seconds

    def retried[T](self, action: Callable[[], T]) -> T:
        """Run a download and its checks until they pass, since a bad body is usually a passing fault."""
        return Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, Outage) and not isinstance(error, Refused)),
            stop=stop_after_attempt(self.settings.attempts),
            wait=wait_exponential(self.settings.backoff_seconds),
            sleep=self._sleep,
            reraise=True,
        )(action)

    def download(
        self, endpoint: Endpoint, url: str, target: Path, *, limit: int, span: str = "", enough: Enough | None = None
    ) -> bool:
        """Write a reply's body, of at most `limit` bytes, to `target`. True if it is only the byte range `span`."""
        host = urlsplit(endpoint.url).netloc
        self._check_allowance()
        self._sleep(self._hold(host, 60 / endpoint.requests_per_minute))
        self._check_allowance()
        patience = endpoint.timeout_seconds or self.settings.timeout_seconds
        patience = min(patience, max(1, self._closing_time - time.monotonic()))
        try:
            with (
                self.http.stream(
                    "GET",
                    url,
                    headers={"Accept-Encoding": "identity"} | ({"Range": f"bytes={span}"} if span else {}),
                    timeout=httpx.Timeout(patience, connect=min(patience, CONNECT_SECONDS)),
                    follow_redirects=endpoint.follows_redirects,
                ) as reply,
                target.open("wb") as stream,
            ):
                if reply.status_code != 200 and not (span and reply.status_code == 206):
                    raise self._failure(reply, endpoint)
                self._copy(reply, stream, limit, enough)
                return reply.status_code == 206
        except Throttled as error:
            self._hold(host, error.seconds, queue=False)
            raise
        except httpx.ConnectTimeout:
            raise Outage("the server cannot be reached; check the network and any proxy") from None
        except httpx.TimeoutException:
            raise Outage(f"no answer for {patience:.0f} s; try later, or raise timeout_seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # A protocol error quotes what the server sent, which may echo the key.
            detail = error if isinstance(error, httpx.NetworkError) else type(error).__name__
            raise Outage(f"the connection failed or was cut off ({detail}); check the host and the network") from None

    def _copy(self, reply: httpx.Response, stream: BinaryIO, limit: int, enough: Enough | None) -> None:
        whole, deadline = reply.status_code == 200, time.monotonic() + self.settings.deadline_seconds
        for chunk in reply.iter_bytes():
            if whole and not stream.tell() and re.match(rb"\s*<", chunk):
                raise Page("a web page came in place of data")
            if stream.tell() + len(chunk) > limit:
                raise Refused(f"the reply is over the limit of {limit / 1e6:g} MB")
            if time.monotonic() > deadline or self.stopped.is_set():
                raise Outage("the reply took longer than fetch.deadline_seconds")
            self._check_allowance()
            stream.write(chunk)
            with self._lock:
                self.received += len(chunk)
            if whole and enough and enough(chunk):
                return
        if not stream.tell():
            raise Empty("the reply is empty")

    def _check_allowance(self) -> None:
        if self.received > self._last_byte:
            raise Spent(
                f"stopped at {decimal(int(self._allowed))}, far over its measured size; see fetch.ask_above_gigabytes"
            )
        if time.monotonic() > self._closing_time:
            raise Spent("not asked, because this service has used up fetch.issue_day_minutes")

    def _failure(self, reply: httpx.Response, endpoint: Endpoint) -> Absent | Outage:
        status = reply.status_code
        if status in (404, 410):
            return Absent(f"not on the server (HTTP {status})")
        if status == 416:
            return BadRange("HTTP 416")
        asked = re.fullmatch(r"[0-9]{1,9}", reply.headers.get("Retry-After", ""))
        if status in (302, 429) or (status == 503 and asked):
            return Throttled(status, min(int(asked[0]), MAX_RETRY_AFTER) if asked else self.settings.throttle_seconds)
        if status >= 500 or status == 408:
            return Outage(f"HTTP {status}, a fault of the server; try later")
        words = "" if endpoint.has_secret else next(reply.iter_bytes(4096), b"").decode(errors="replace")
        # THREDDS answers 400 for what it lacks.
        if status == 400 and "does not intersect" in words:
            return Absent("outside the times that the server holds")
        if status == 400 and (lacking := re.search(r"Variable: ([\w-]{1,99}) is not contained", words)):
            return Absent(f"the server's file has no {lacking[1]}")
        said = f" ({quoted(words)})" if words.strip() and not words.lstrip().startswith("<") else ""
        return Refused(f"HTTP {status}{said}; check the address in params.yaml")

    def _hold(self, host: str, seconds: float, *, queue: bool = True) -> float:
        """Keep later requests off a host for a while, after those already waiting if `queue`. Returns our own wait."""
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn[host])
            self._next_turn[host] = max(turn, (turn if queue else now) + seconds)
        return turn - now

    def _sleep(self, seconds: float) -> None:
        if self.stopped.wait(max(0, min(seconds, self._closing_time - time.monotonic()))):
            raise Refused("interrupted")


def quoted(words: str) -> str:
    """A server's words as one short, printable line."""
    return "".join(filter(str.isprintable, " ".join(words.split())))[:QUOTED_CHARACTERS]
